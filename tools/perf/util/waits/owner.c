// SPDX-License-Identifier: GPL-2.0
/*
 * From what a lock in memory says of its owner to a thread.
 *
 * A lock has its owner's id in the owner's own pid namespace, and nothing to say which
 * that is. Processes in several namespaces can share one lock.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/string.h>

#include "resolve.h"
#include "util/event.h"

/* No two threads' descriptors are closer than this. */
#define DESCRIPTOR_BLOCK	2048

static bool has_exited(u32 tid)
{
	return !tid || (getpgid(tid) < 0 && errno == ESRCH) || waits_proc__is_zombie(tid);
}

static void say_exited(struct waits_query *query)
{
	waits_query__say(query, "%s, owner exited", query->thread->waits_for);
	query->thread->flags |= WAITS_OWNER_EXITED;
}

static void find_in_process(struct waits_query *query)
{
	u32 tid = waits_query__outer_id(query, query->facts.owner);
	struct waits_thread *thread = query->thread, *owner;

	if (tid == (u32)-1)
		return;

	owner = waits__lookup(&query->live->waits->by_tid, tid);
	if (owner && owner->process == thread->process)
		waits_query__add_holder(query, tid);
	else if (!owner && has_exited(tid))
		say_exited(query);
	else
		waits_query__say(query,
				 "%s, which no thread of this process holds; a fork may have copied it locked",
				 thread->waits_for);
}

/* One process of each pid namespace. */
static const struct waits_array *namespaces(struct waits_live *live)
{
	struct waits_listed *listed;
	struct hashmap *known;
	u64 ino;

	if (live->namespaces.nr)
		return &live->namespaces;

	known = waits__new_index(live->waits);
	waits_array__for_each(waits_live__everyone(live), listed) {
		ino = waits_proc__namespace(listed->pid, "pid");
		if (ino && !waits__lookup(known, ino)) {
			waits__index(known, ino, listed);
			waits__append(live->waits, &live->namespaces, listed);
		}
	}

	return &live->namespaces;
}

/* Our ids of the threads that know themselves as @id. */
static const struct waits_array *namesakes(struct waits_live *live, u32 id)
{
	struct waits_array *tids = waits__lookup(live->namesakes, id);
	struct waits_listed *member;

	if (tids)
		return tids;

	tids = waits__zalloc(live->waits, sizeof(*tids));
	waits__index(live->namesakes, id, tids);
	waits_array__for_each(namespaces(live), member) {
		long tid = (int)waits_proc__outer_id(member->pid, id);

		if (tid > 0 && !has_exited(tid) &&
		    waits_proc__namespace(tid, "pid") == waits_proc__namespace(member->pid, "pid"))
			waits__append(live->waits, tids, (void *)tid);
	}

	/* A kernel without pid namespaces. */
	if (!live->namespaces.nr && !has_exited(id))
		waits__append(live->waits, tids, (void *)(long)id);
	return tids;
}

static bool shares_lock(struct waits_query *query, const struct perf_record_mmap2 *ours, u32 tid)
{
	u64 offset = query->facts.lock - ours->start + ours->pgoff;
	const struct perf_record_mmap2 *theirs;

	waits_array__for_each(waits_live__maps_of(query->live, tid), theirs) {
		if (theirs->flags & MAP_SHARED && theirs->ino == ours->ino &&
		    theirs->maj == ours->maj && theirs->min == ours->min &&
		    offset - theirs->pgoff < theirs->len)
			return true;
	}

	return false;
}

/* Could a namespace that perf does not know of have this memory? */
static bool may_reach_further(struct waits_query *query, const struct perf_record_mmap2 *map)
{
	struct waits_live *live = query->live;

	/* Anonymous memory comes only from a parent, and so through the first process. */
	if (live->holders_outside)
		return !strstarts(map->filename, "/dev/zero") || !query->wait->ppid ||
		       shares_lock(query, map, 1);

	return live->holders_hidden && query->wait->flags & PERF_WAIT_NESTED;
}

static void find_among_sharers(struct waits_query *query, const struct perf_record_mmap2 *map)
{
	u32 id = query->facts.owner, found = 0, nr = 0, here;
	void *tid;

	waits_array__for_each(namesakes(query->live, id), tid) {
		if (shares_lock(query, map, (long)tid)) {
			found = (long)tid;
			nr++;
		}
	}

	if (nr > 1 || may_reach_further(query, map)) {
		waits_query__say(query, "%s, whose owner has the id %u in an unknown pid namespace",
				 query->thread->waits_for, id);
		return;
	}

	here = waits_query__outer_id(query, id);
	if (nr && waits_live__thread(query->live, found))
		waits_query__add_holder(query, found);
	else if (!nr && here != (u32)-1 && has_exited(here))
		say_exited(query);
}

/* For a lock that has its owner's id. Adds to the words that the thread has. */
void waits_query__find_owner(struct waits_query *query)
{
	const struct perf_record_mmap2 *map;
	size_t index;

	map = waits_maps__find(waits_live__data_maps(query->live, query->thread->process),
			       query->facts.lock, &index);
	if (!query->facts.shared || (map && !(map->flags & MAP_SHARED)))
		find_in_process(query);
	else if (map)
		find_among_sharers(query, map);
}

/*
 * The one thread of this process whose exit clears a word in this range, which is shorter
 * than a block. musl gives all threads the same word, which then proves nothing.
 */
struct waits_thread *waits_query__thread_at(struct waits_query *query, u64 from, u64 size)
{
	struct waits_process *process = query->thread->process;
	struct waits_thread *thread, *found = NULL;
	struct waits *waits = query->live->waits;
	u64 last = (from + size) / DESCRIPTOR_BLOCK;

	if (!process->by_descriptor) {
		process->by_descriptor = waits__new_index(waits);
		waits_array__for_each(&process->threads, thread)
			waits__file(waits, process->by_descriptor,
				    thread->wait->clear_child_tid / DESCRIPTOR_BLOCK, thread);
	}

	for (u64 block = from / DESCRIPTOR_BLOCK; block && block <= last; block++) {
		waits_array__for_each(waits__filed(process->by_descriptor, block), thread) {
			if (thread->wait->clear_child_tid - from >= size)
				continue;
			if (found)
				return NULL;
			found = thread;
		}
	}

	return found;
}

/* Does @id wait for this thread by PI mutexes alone, or is it this thread? */
static bool leads_back(struct waits_query *query, u32 id)
{
	struct waits_thread *thread;
	struct wait_facts facts;

	for (size_t left = query->thread->process->threads.nr; left; left--) {
		thread = waits__lookup(&query->live->waits->by_tid,
				       waits_query__outer_id(query, id));
		if (!thread || thread == query->thread)
			return thread;

		wait__classify(thread->wait, &facts);
		if (!facts.inherits_priority)
			break;
		id = facts.owner;
	}

	return false;
}

/*
 * The kernel refuses a PI mutex that would close a cycle, or whose owner is gone. glibc
 * then sleeps for good, on a word of its own.
 */
void waits_query__find_refused_lock(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	u8 bytes[WAIT_MUTEX_SIZE];
	u32 owner;

	if (!query->facts.lock || !wait->refused ||
	    waits_proc__peek(wait->tid, wait->refused, bytes, sizeof(bytes)) != sizeof(bytes))
		return;

	owner = wait__pi_mutex_owner(bytes);
	if (!owner ||
	    (!leads_back(query, owner) && !has_exited(waits_query__outer_id(query, owner))))
		return;

	query->facts.kind = WAIT_MUTEX;
	query->facts.lock = wait->refused;
	query->facts.owner = owner;
	query->facts.inherits_priority = true;
}
