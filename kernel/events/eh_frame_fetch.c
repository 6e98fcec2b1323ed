// SPDX-License-Identifier: GPL-2.0
/*
 * Reading in the background what a walk has found missing, for the walks that follow.
 *
 * Neither the task nor the profiler does that, as the file system may never answer.
 * One such file system, or one user who mounts them, can take up only a few of the requests.
 */
#include <linux/blkdev.h>
#include <linux/cred.h>
#include <linux/fadvise.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "eh_frame.h"

#define NR_REQUESTS		32
#define MAX_PER_FILE_SYSTEM	4
#define MAX_PER_USER		8
/* A table is searched from its middle, and the entries follow it. */
#define READ_BEFORE		SZ_512K
#define READ_AFTER		SZ_2M
/* One call reads no more than the device's window for readahead. */
#define READ_AT_ONCE		SZ_128K
/* Nobody waits for a request that is older. */
#define PATIENCE		(HZ / 2)

static struct fetch {
	struct irq_work irq_work;
	struct work_struct work;
	atomic_t busy;
	/* The rest is void unless it is busy. Neither the file nor its file system is pinned. */
	const void *file_system;
	uid_t user;
	u64 id, offset;
	struct mm_struct *mm;
	unsigned long addr, since;
	u16 machine;
	bool needs_index;
} requests[NR_REQUESTS];

static DECLARE_WAIT_QUEUE_HEAD(request_done);

/* The mapping's own lock, which waits for nobody. */
static struct file *get_mapped_file(struct fetch *request)
{
	struct vm_area_struct *vma;
	struct file *file = NULL;

	if (!mmget_not_zero(request->mm))
		return NULL;

	vma = lock_vma_under_rcu(request->mm, request->addr);
	if (vma) {
		if (vma->vm_file && eh_frame_id(file_inode(vma->vm_file)) == request->id)
			file = get_file(vma->vm_file);
		vma_end_read(vma);
	}

	mmput_async(request->mm);
	return file;
}

/* The plug has the pieces go to the disk as one request. */
static void ask_for(struct file *source, u64 start, u64 end)
{
	struct blk_plug plug;

	blk_start_plug(&plug);
	for (u64 at = start; at < end; at += READ_AT_ONCE)
		vfs_fadvise(source, at, min_t(u64, end - at, READ_AT_ONCE), POSIX_FADV_WILLNEED);
	blk_finish_plug(&plug);
}

/* Returns once the byte at @offset is there, and what is around it has been asked for. */
static void read_around(struct file *source, u64 offset)
{
	struct eh_frame_pages pages = {
		.file.size	= i_size_read(file_inode(source)),
		.mapping	= source->f_mapping,
		.source		= source,
	};
	u8 byte;

	/* Nothing of use is near the header. What the walk lacks goes to the disk first. */
	if (offset >= PAGE_SIZE) {
		ask_for(source, offset, min(offset + READ_AFTER, pages.file.size));
		ask_for(source, offset - min_t(u64, offset, READ_BEFORE), offset);
	}

	eh_frame_copy(&pages.file, offset, &byte, 1);
	eh_frame_pages_release(&pages);
}

/* As whoever has opened the file, and at the expense of the process's memory cgroup. */
static void read_for(struct fetch *request, struct file *source)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(request->mm);
	struct mem_cgroup *own_memcg = set_active_memcg(memcg);
	const struct cred *own_cred = override_creds(source->f_cred);

	if (request->needs_index)
		eh_frame_index_build(source, request->machine);
	else
		read_around(source, request->offset);

	revert_creds(own_cred);
	set_active_memcg(own_memcg);
	mem_cgroup_put(memcg);
}

static void serve(struct work_struct *work)
{
	struct fetch *request = container_of(work, struct fetch, work);
	struct file *source = get_mapped_file(request);

	if (source) {
		read_for(request, source);
		/* A kernel thread's fput() would keep the file system busy for longer. */
		__fput_sync(source);
	}

	mmdrop(request->mm);
	WRITE_ONCE(request->id, 0);
	atomic_set_release(&request->busy, 0);
	wake_up_all(&request_done);
}

static void hand_over(struct irq_work *irq_work)
{
	queue_work(system_long_wq, &container_of(irq_work, struct fetch, irq_work)->work);
}

/* Two CPUs may ask for the same at once, which only costs time. */
void eh_frame_fetch(struct eh_frame_walk *walk, const struct inode *inode, unsigned long addr,
		    const struct eh_frame_file *file)
{
	uid_t user = __kuid_val(task_uid(walk->task));
	unsigned int same_place = 0, same_user = 0;
	struct fetch *request = NULL;

	walk->awaits = walk->code->id;
	for (struct fetch *other = requests; other < requests + NR_REQUESTS; other++) {
		if (!atomic_read(&other->busy)) {
			request = request ?: other;
			continue;
		}

		if (READ_ONCE(other->id) == walk->code->id)
			return;

		same_place += READ_ONCE(other->file_system) == inode->i_sb;
		same_user += READ_ONCE(other->user) == user;
	}

	if (!request || same_place >= MAX_PER_FILE_SYSTEM || same_user >= MAX_PER_USER ||
	    atomic_xchg(&request->busy, 1))
		return;

	mmgrab(walk->mm);
	request->mm = walk->mm;
	request->addr = addr;
	request->offset = file->at;
	request->machine = file->machine;
	request->needs_index = file->needs_index;
	WRITE_ONCE(request->since, jiffies);
	WRITE_ONCE(request->file_system, inode->i_sb);
	WRITE_ONCE(request->user, user);
	WRITE_ONCE(request->id, walk->code->id);
	irq_work_queue(&request->irq_work);
}

/* Returns whether it is worth walking again what has ended for want of the file @id. */
bool eh_frame_fetch_wait(u64 id, unsigned long deadline)
{
	for (struct fetch *request = requests; request < requests + NR_REQUESTS; request++) {
		long left = min_t(long, deadline - jiffies,
				  READ_ONCE(request->since) + PATIENCE - jiffies);

		if (READ_ONCE(request->id) == id)
			return left > 0 &&
			       wait_event_killable_timeout(request_done,
							   READ_ONCE(request->id) != id, left) > 0;
	}

	return time_before(jiffies, deadline);
}

static int __init eh_frame_fetch_init(void)
{
	for (struct fetch *request = requests; request < requests + NR_REQUESTS; request++) {
		init_irq_work(&request->irq_work, hand_over);
		INIT_WORK(&request->work, serve);
	}

	return 0;
}
core_initcall(eh_frame_fetch_init);
