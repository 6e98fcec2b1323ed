// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a futex: a mutex, an rwlock, the end of a thread, or something without an owner.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "resolve.h"
#include "util/event.h"

/* Frames of the C library are the first few; a runtime's come soon after. */
#define NEAR_FRAMES	8

static bool is_called_from(const struct waits_stack *stack, const char *text)
{
	u32 seen = 0;

	for (u32 i = 0; i < stack->nr && seen < NEAR_FRAMES; i++) {
		const struct waits_frame *frame = stack->frames[i];

		seen += !frame->kernel;
		if (!frame->kernel && (strstr(frame->name, text) || strstr(frame->file, text)))
			return true;
	}

	return false;
}

/*
 * The bytes may be a likeness by chance. glibc makes the system call in one of its
 * own functions, where any other runtime goes through syscall() or its own code.
 */
static bool may_be_in_glibc(const struct waits_stack *stack)
{
	for (u32 i = 0; i < stack->nr; i++) {
		const struct waits_frame *frame = stack->frames[i];

		if (frame->kernel)
			continue;

		/* A frame without a symbol has no file, only a name that starts with it. */
		return !frame->file[0] || strstr(frame->name, "lll_") ||
		       strstr(frame->name, "__futex_") || strstr(frame->name, "pthread_") ||
		       strstr(frame->name, "syscall_cancel");
	}

	return true;
}

static const char *lock_words(struct waits_query *query, const char *kind)
{
	struct waits_live *live = query->live;
	u64 address = query->facts.lock;
	const char *name = waits_live__variable(live, query->thread->process, address);

	return name ? waits__text(live->waits, "%s %s (%#" PRIx64 ")", kind, name, address) :
		      waits__text(live->waits, "%s at %#" PRIx64, kind, address);
}

static bool shares_lock(struct waits_query *query, struct waits_process *other)
{
	const struct waits_array *maps = waits_live__data_maps(query->live, query->thread->process);
	const struct perf_record_mmap2 *ours, *theirs;
	size_t index;
	u64 offset;

	ours = waits_maps__find(maps, query->facts.lock, &index);
	if (!ours || !(ours->flags & MAP_SHARED))
		return false;

	offset = query->facts.lock - ours->start + ours->pgoff;
	maps = waits_live__data_maps(query->live, other);
	waits_array__for_each(maps, theirs) {
		if (theirs->flags & MAP_SHARED && theirs->ino == ours->ino &&
		    theirs->maj == ours->maj && theirs->min == ours->min &&
		    offset - theirs->pgoff < theirs->len)
			return true;
	}

	return false;
}

static bool has_exited(u32 tid)
{
	return !tid || (getpgid(tid) < 0 && errno == ESRCH) || waits_proc__is_zombie(tid);
}

static void find_owner(struct waits_query *query)
{
	struct waits_thread *thread = query->thread, *owner;
	u32 tid = waits_query__outer_id(query, query->facts.owner);

	if (tid == (u32)-1)
		return;

	owner = waits__lookup(&query->live->waits->by_tid, tid);
	if (!owner && tid && query->facts.shared)
		owner = waits_live__thread(query->live, tid);

	if (owner && (owner->process == thread->process ||
		      (query->facts.shared && shares_lock(query, owner->process)))) {
		waits_query__add_holder(query, tid);
	} else if (!owner && has_exited(tid)) {
		waits_query__say(query, "%s, owner exited", thread->waits_for);
		thread->flags |= WAITS_OWNER_EXITED;
	} else if (!query->facts.shared) {
		waits_query__say(query,
				 "%s, which no thread of this process holds; a fork may have copied it locked",
				 thread->waits_for);
	}
}

/* musl gives all threads the same word, which then proves nothing. */
static struct waits_thread *joined_thread(struct waits_query *query)
{
	struct waits_process *process = query->thread->process;
	struct waits_thread *thread, *found = NULL;

	/* The kernel wakes that word as a shared one, which spares most waits this search. */
	if (!query->facts.shared || !query->facts.lock)
		return NULL;

	waits_array__for_each(&process->threads, thread) {
		if (thread->wait->clear_child_tid != query->facts.lock)
			continue;
		if (found || thread == query->thread)
			return NULL;
		found = thread;
	}

	return found;
}

static void describe_ownerless(struct waits_query *query)
{
	static const struct {
		const char *caller, *kind, *remark;
	} signs[] = {
		{ "PyThread_acquire_lock", "Python lock",
		  "; Python keeps its owner, if any, to itself" },
		{ "libjvm.so", "Java monitor or condition",
		  "; the JVM keeps its owner, if any, to itself: see jcmd PID Thread.print" },
		{ "pthread_cond_", "condition variable", "" },
		{ "sem_wait", "semaphore", "" },
		{ "sem_timedwait", "semaphore", "" },
		{ "sem_clockwait", "semaphore", "" },
		{ "pthread_barrier_wait", "barrier", "" },
		{ "pthread_rwlock_", "rwlock", "" },
	};
	const char *kind = query->facts.like_semaphore ? "semaphore" : "futex", *remark = "";

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (is_called_from(query->thread->stack, signs[i].caller)) {
			kind = signs[i].kind;
			remark = signs[i].remark;
			break;
		}
	}

	if (query->facts.lock)
		waits_query__say(query, "%s%s", lock_words(query, kind), remark);
	else
		query->thread->waits_for = "a futex";
}

void waits__resolve_futex(struct waits_query *query)
{
	struct wait_facts *facts = &query->facts;
	struct waits_thread *joined = facts->kind == WAIT_FUTEX ? joined_thread(query) : NULL;

	query->by_thread = true;
	if (joined) {
		waits_query__say(query, "thread %u to end, in a join", joined->tid);
		waits_query__add_holder(query, joined->tid);
	} else if (facts->kind == WAIT_FUTEX ||
		   (!facts->inherits_priority && !may_be_in_glibc(query->thread->stack))) {
		facts->like_semaphore &= may_be_in_glibc(query->thread->stack);
		describe_ownerless(query);
	} else if (facts->kind == WAIT_RWLOCK && !facts->owner) {
		waits_query__say(query, "%s, held by readers, whom it does not record",
				 lock_words(query, "rwlock"));
	} else {
		query->thread->waits_for = lock_words(query, facts->inherits_priority ? "PI mutex" :
							     wait_kind__name(facts->kind));
		if (facts->owner)
			find_owner(query);
	}
}
