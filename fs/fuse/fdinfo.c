// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/<pid>/fdinfo of /dev/fuse: which file system this descriptor serves, and
 * which threads are waiting for it. Nothing else leads from a hung thread to the
 * daemon that it hangs on.
 */
#include <linux/cleanup.h>
#include <linux/pid_namespace.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "dev_uring_i.h"
#include "fuse_dev_i.h"
#include "fuse_i.h"

/* Requests and waiters that are looked at, as that happens under spinlocks. */
#define FUSE_FDINFO_MAX	4096

struct fuse_listing {
	struct seq_file *seq;
	struct pid_namespace *ns;
	unsigned int left;
};

static void fuse_list_thread(struct fuse_listing *listing, const char *key, struct pid *pid)
{
	pid_t tid = pid_nr_ns(pid, listing->ns);

	if (tid)
		seq_printf(listing->seq, "%s:\t%d\n", key, tid);
}

/* A task cannot leave the queue, and so cannot exit, while its lock is held. */
static void fuse_list_waiters(struct fuse_listing *listing, struct wait_queue_head *queue)
{
	struct wait_queue_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	list_for_each_entry(entry, &queue->head, entry) {
		if (!listing->left)
			break;

		listing->left--;
		fuse_list_thread(listing, "fuse_waiter", task_pid(entry->private));
	}
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void fuse_list_request(struct fuse_listing *listing, struct fuse_conn *fc,
			      struct fuse_req *req)
{
	lockdep_assert_in_rcu_read_lock();

	fuse_list_waiters(listing, &req->waitq);

	/* Whoever started a readahead waits, if at all, for a page. */
	if (test_bit(FR_BACKGROUND, &req->flags) && req->in.h.opcode == FUSE_READ)
		fuse_list_thread(listing, "fuse_reader", find_pid_ns(req->in.h.pid, fc->pid_ns));
}

static void fuse_list_requests(struct fuse_listing *listing, struct fuse_conn *fc,
			       struct list_head *requests, spinlock_t *lock)
{
	struct fuse_req *req;

	lockdep_assert_held(lock);

	list_for_each_entry(req, requests, list) {
		if (!listing->left)
			return;

		listing->left--;
		fuse_list_request(listing, fc, req);
	}
}

#ifdef CONFIG_FUSE_IO_URING
static void fuse_list_entries(struct fuse_listing *listing, struct fuse_conn *fc,
			      struct list_head *entries)
{
	struct fuse_ring_ent *ent;

	list_for_each_entry(ent, entries, list) {
		lockdep_assert_held(&ent->queue->lock);
		if (!listing->left)
			return;

		listing->left--;
		if (ent->fuse_req)
			fuse_list_request(listing, fc, ent->fuse_req);
	}
}

/* The ring and its queues last as long as the channel. */
static void fuse_list_ring(struct fuse_listing *listing, struct fuse_chan *chan)
{
	struct fuse_ring *ring = READ_ONCE(chan->ring);

	for (size_t qid = 0; ring && qid < ring->nr_queues; qid++) {
		struct fuse_ring_queue *queue = READ_ONCE(ring->queues[qid]);

		if (!queue)
			continue;

		spin_lock(&queue->lock);
		fuse_list_entries(listing, chan->conn, &queue->ent_commit_queue);
		fuse_list_entries(listing, chan->conn, &queue->ent_in_userspace);
		fuse_list_entries(listing, chan->conn, &queue->ent_w_req_queue);
		fuse_list_requests(listing, chan->conn, &queue->fuse_req_queue, &queue->lock);
		fuse_list_requests(listing, chan->conn, &queue->fuse_req_bg_queue, &queue->lock);
		spin_unlock(&queue->lock);
	}
}
#else
static void fuse_list_ring(struct fuse_listing *listing, struct fuse_chan *chan) { }
#endif

void fuse_dev_show_waiters(struct seq_file *seq, struct fuse_dev *fud)
{
	struct fuse_chan *chan = fuse_dev_chan_get(fud);
	struct fuse_listing listing = {
		.seq	= seq,
		.ns	= proc_pid_ns(file_inode(seq->file)->i_sb),
		.left	= FUSE_FDINFO_MAX,
	};

	guard(rcu)();
	/* These have no request yet, as when the daemon has never answered FUSE_INIT. */
	fuse_list_waiters(&listing, &chan->blocked_waitq);

	spin_lock(&chan->iq.lock);
	fuse_list_requests(&listing, chan->conn, &chan->iq.pending, &chan->iq.lock);
	spin_unlock(&chan->iq.lock);

	spin_lock(&fud->pq.lock);
	for (unsigned int i = 0; fud->pq.processing && i < FUSE_PQ_HASH_SIZE; i++)
		fuse_list_requests(&listing, chan->conn, &fud->pq.processing[i], &fud->pq.lock);
	spin_unlock(&fud->pq.lock);

	fuse_list_ring(&listing, chan);
}
