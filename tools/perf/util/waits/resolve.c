// SPDX-License-Identifier: GPL-2.0
/*
 * Saying what each thread waits for, and handing it to the resolver that can find its holders.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "resolve.h"

/* What was found for the first thread that waits on a file in one way. */
struct waits_answer {
	struct waits_query first;
	const char *waits_for;
	u32 nr_holders, *holders;
	bool open_ended;
};

void waits_query__add_holder(struct waits_query *query, u32 id)
{
	waits__append(query->live->waits, &query->holders, (void *)(unsigned long)id);
}

/* Returns true if another thread's answer serves. If not, this one's will be kept. */
bool waits_query__recall(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	struct waits_live *live = query->live;
	struct waits_answer *answer;

	waits_array__for_each(waits__filed(live->answers, wait->ino), answer) {
		const struct waits_query *first = &answer->first;

		if (first->wait->dev_major != wait->dev_major ||
		    first->wait->dev_minor != wait->dev_minor ||
		    first->facts.kind != query->facts.kind ||
		    first->facts.reads != query->facts.reads ||
		    first->facts.writes != query->facts.writes)
			continue;

		query->thread->waits_for = answer->waits_for;
		query->thread->nr_holders = answer->nr_holders;
		query->thread->holders = answer->holders;
		query->open_ended = answer->open_ended;
		return true;
	}

	query->answer = waits__zalloc(live->waits, sizeof(*answer));
	query->answer->first = *query;
	waits__file(live->waits, live->answers, wait->ino, query->answer);
	return false;
}

static int compare_ids(const void *a, const void *b)
{
	return (*(unsigned long *)a > *(unsigned long *)b) -
	       (*(unsigned long *)a < *(unsigned long *)b);
}

/* Gives the thread its holders. They join the snapshot, so that their waits are resolved too. */
void waits_query__settle(struct waits_query *query)
{
	struct waits_thread *thread = query->thread;
	struct waits_array *ids = &query->holders;

	if (ids->nr) {
		qsort(ids->items, ids->nr, sizeof(*ids->items), compare_ids);
		thread->holders = waits__zalloc(query->live->waits, ids->nr * sizeof(u32));
	}

	for (size_t i = 0; i < ids->nr; i++) {
		if (i && ids->items[i] == ids->items[i - 1])
			continue;

		thread->holders[thread->nr_holders++] = (unsigned long)ids->items[i];
		if (!query->by_thread)
			waits_live__process(query->live, (unsigned long)ids->items[i]);
	}
	ids->nr = 0;

	if (query->answer)
		*query->answer = (struct waits_answer){ query->answer->first, thread->waits_for,
			thread->nr_holders, thread->holders, query->open_ended };
	query->answer = NULL;
}

struct waits_descriptors *waits_query__descriptors(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_live__descriptors(query->live);

	query->open_ended |= descriptors->incomplete;
	return descriptors;
}

/* Of the one file that the call waits on. */
const char *waits_query__path(struct waits_query *query)
{
	if (!query->wait->ino)
		return waits__text(query->live->waits,
				   "behind descriptor %d, which may have been closed since",
				   query->wait->fd);

	return waits_live__path(query->live, query->wait->tid, query->wait->fd);
}

/* Ids in a thread's memory and arguments are those of its namespace. As waits_proc__outer_id(). */
u32 waits_query__outer_id(struct waits_query *query, u32 id)
{
	return query->wait->flags & PERF_WAIT_NESTED ? waits_proc__outer_id(query->wait->tid, id) :
						       id;
}

static const char *why_not_running(const struct perf_record_wait *wait)
{
	if (wait->flags & PERF_WAIT_FROZEN)
		return "its frozen cgroup to be thawed";
	if (wait->flags & PERF_WAIT_THROTTLED)
		return "more CPU time, as its cgroup is throttled";
	if (!wait->state)
		return wait->flags & PERF_WAIT_ON_CPU ? "" : "a CPU";

	return "";
}

/* Any of these may be a request to a FUSE daemon. */
static void resolve_in_kernel(struct waits_query *query)
{
	const char *what = query->facts.kind == WAIT_IO ? "I/O" :
			   query->facts.kind == WAIT_FAULT ? "a page fault" : "the kernel";

	if (!(query->wait->flags & PERF_WAIT_KERNEL_THREAD) && waits__resolve_fuse(query))
		return;

	if (query->wait->fd < 0 && query->facts.kind == WAIT_FILE)
		waits__resolve_open(query);
	else if (query->wait->fd < 0)
		query->thread->waits_for = what;
	else if (query->facts.kind == WAIT_IO)
		waits_query__say(query, "I/O on %s", waits_query__path(query));
	else
		waits_query__say(query, "file %s", waits_query__path(query));
}

static void resolve_kernel_lock(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;

	query->by_thread = true;
	query->thread->waits_for = wait->flags & PERF_WAIT_KERNEL_MUTEX ? "a kernel mutex" :
									  "a kernel rwsem";
	if (wait->lock_owner && waits_live__thread(query->live, wait->lock_owner))
		waits_query__add_holder(query, wait->lock_owner);

	/* A signal ends such a wait, and the kernel does not say whether a timer will send one. */
	query->open_ended = wait->state == WAIT_STATE_INTERRUPTIBLE;
}

static void resolve_kind(struct waits_query *query)
{
	static const char * const words[WAIT_KINDS] = {
		[WAIT_POLL]	= "any of several descriptors, in a poll",
		[WAIT_EPOLL]	= "events of an epoll",
		[WAIT_SLEEP]	= "the end of a sleep",
		[WAIT_SIGNAL]	= "a signal",
		[WAIT_STOPPED]	= "a signal or its debugger, as it is stopped",
		[WAIT_IPC]	= "a System V semaphore or a message queue",
	};
	enum wait_kind kind = query->facts.kind;

	if (kind == WAIT_UNKNOWN)
		query->thread->waits_for = why_not_running(query->wait);
	else if (query->wait->flags & WAIT_KERNEL_LOCKS)
		resolve_kernel_lock(query);
	else if (query->wait->fd >= 0 && !query->wait->ino && kind != WAIT_FILE && kind != WAIT_IO)
		waits_query__say(query, "file %s", waits_query__path(query));
	else if (kind == WAIT_MUTEX || kind == WAIT_RWLOCK || kind == WAIT_FUTEX)
		waits__resolve_futex(query);
	else if (kind == WAIT_FILE_LOCK)
		waits__resolve_file_lock(query);
	else if (kind == WAIT_PIPE)
		waits__resolve_pipe(query);
	else if (kind == WAIT_SOCKET || kind == WAIT_ACCEPT)
		waits__resolve_socket(query);
	else if (kind == WAIT_CHILD)
		waits__resolve_child(query);
	else if (kind == WAIT_POLL && query->wait->fd >= 0)
		waits_query__say(query, "file %s", waits_query__path(query));
	else if (words[kind])
		query->thread->waits_for = words[kind];
	else
		resolve_in_kernel(query);
}

static void keep_holders(struct waits_query *query)
{
	struct waits_thread *thread = query->thread;

	if (!query->by_thread)
		thread->flags |= WAITS_HELD_BY_PROCESS;
	if (!query->open_ended && !query->facts.timed)
		thread->flags |= WAITS_ONLY_HOLDERS;
}

static void resolve_thread(struct waits_live *live, struct waits_thread *thread)
{
	struct waits_query query = { .live = live, .thread = thread, .wait = thread->wait };

	waits_live__name_stack(live, thread);
	wait__classify(query.wait, &query.facts);
	if (query.facts.call)
		thread->call = query.facts.call;
	else if (query.wait->nr >= 0)
		thread->call = waits__text(live->waits, "%ssystem call %d",
					   query.wait->flags & PERF_WAIT_COMPAT ? "32-bit " : "",
					   query.wait->nr);

	resolve_kind(&query);
	waits_query__settle(&query);
	if (query.facts.timed && query.facts.kind != WAIT_SLEEP)
		waits_query__say(&query, "%s, with a time-out", thread->waits_for);
	if (thread->nr_holders)
		keep_holders(&query);
}

void waits_live__resolve(struct waits_live *live)
{
	struct waits_thread *thread;

	waits_array__for_each(&live->waits->threads, thread)
		resolve_thread(live, thread);
}
