// SPDX-License-Identifier: GPL-2.0
/*
 * Saying what each thread waits for, and handing it to the resolver that can find its holders.
 */
#include <limits.h>
#include <unistd.h>

#include "resolve.h"
#include "runtime.h"

static const char *why_not_running(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	char cgroup[PATH_MAX];

	if (wait->flags & PERF_WAIT_FROZEN)
		return "its frozen cgroup to be thawed";
	if (wait->flags & PERF_WAIT_THROTTLED)
		return waits__text(query->live->waits,
				   "more CPU time, as its cgroup %s is throttled",
				   proc_cgroup(wait->tid, "cpu", cgroup, sizeof(cgroup)));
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

static void resolve_by_sign(struct waits_query *query, const struct waits_sign *sign)
{
	waits_query__say(query, "%s%s", sign->kind, sign->remark ?: "");
	query->thread->rank = sign->rank;
	query->facts.timed = false;
}

static void resolve_kind(struct waits_query *query)
{
	static const char * const words[WAIT_KINDS] = {
		[WAIT_SLEEP]	= "the end of a sleep",
		[WAIT_SIGNAL]	= "a signal",
		[WAIT_STOPPED]	= "a signal or its debugger, as it is stopped",
		[WAIT_IPC]	= "a System V semaphore or a message queue",
	};
	const struct waits_sign *sign = waits_stack__sign(query->thread->stack, false);
	const char *stall = waits_stack__stall(query->thread->stack);
	enum wait_kind kind = query->facts.kind;

	if (kind == WAIT_UNKNOWN)
		query->thread->waits_for = why_not_running(query);
	else if (stall && !(query->wait->flags & WAIT_KERNEL_LOCKS))
		query->thread->waits_for = stall;
	else if (sign->caller && query->wait->state == WAIT_STATE_INTERRUPTIBLE)
		resolve_by_sign(query, sign);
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
	else if (kind == WAIT_POLL || kind == WAIT_EPOLL)
		waits__resolve_poll(query);
	else if (words[kind])
		query->thread->waits_for = words[kind];
	else
		resolve_in_kernel(query);
}

static enum waits_rank rank_of_socket(const struct waits_query *query)
{
	if (query->facts.writes || query->facts.connects || query->role == ROLE_ASKS)
		return RANK_BLOCKED;
	if (query->role == ROLE_SERVES)
		return RANK_CLIENT;

	return query->thread->nr_holders ? RANK_FOLLOWS : RANK_IDLE;
}

/* For the waits whose resolvers have not said. */
static enum waits_rank rank_of(const struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	bool held = query->thread->nr_holders;

	if (wait->pid == (u32)getpid())
		return RANK_IDLE;
	if (wait->flags & (PERF_WAIT_FROZEN | PERF_WAIT_THROTTLED))
		return RANK_BLOCKED;
	if (!wait->state)
		return RANK_BUSY;
	if (query->facts.kind == WAIT_CHILD)
		return RANK_FOLLOWS;
	if (wait->state != WAIT_STATE_INTERRUPTIBLE)
		return wait->state < WAIT_STATE_PARKED ? RANK_BLOCKED : RANK_IDLE;

	switch ((int)query->facts.kind) {
	case WAIT_FILE_LOCK:
	case WAIT_FAULT:
		return RANK_BLOCKED;
	case WAIT_SOCKET:
		return rank_of_socket(query);
	case WAIT_PIPE:
		return query->facts.writes ? RANK_BLOCKED : held ? RANK_FOLLOWS : RANK_IDLE;
	case WAIT_SLEEP:
		return RANK_ASLEEP;
	case WAIT_IPC:
	case WAIT_UNKNOWN:
		return RANK_UNSURE;
	default:
		return held || query->facts.writes ? RANK_BLOCKED : RANK_IDLE;
	}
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
	thread->rank = thread->rank ?: rank_of(&query);
}

void waits_live__resolve(struct waits_live *live)
{
	struct waits_thread *thread;

	waits_array__for_each(&live->waits->threads, thread)
		resolve_thread(live, thread);
	waits__note_runtimes(live->waits);
}
