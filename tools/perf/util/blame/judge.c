// SPDX-License-Identifier: GPL-2.0
/*
 * What a wait was for, and whether its time was lost or idle.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_wakers.h>
#include <linux/string.h>

#include "blame.h"
#include "util/waits/runtime.h"
#include "util/wall-clock/detail.h"

/* What the last snapshot says of the thread, if that is still in this very wait. */
const struct waits_thread *blame__snapshot_of(struct blame *blame, const struct blame_span *span)
{
	const struct waits_thread *seen = waits__lookup(&blame->waits->by_tid, span->thread->tid);
	const struct blame_span *last = span->last_try;

	if (!seen || span->state != WALL_CLOCK_ASLEEP || !strcmp(seen->state, "R"))
		return NULL;

	/* It is still trying again, for a lock that nobody has ever handed over. */
	if (span->handovers && !span->handovers->nr && seen->nr_holders &&
	    last->last_look + BLAME_MAX_BREAK >= span->thread->last_look &&
	    !strcmp(waits_stack__function(seen->stack) ?: "",
		    waits_stack__function(last->stack) ?: "?"))
		return seen;

	if (last->cause || last->last_look != span->thread->last_look ||
	    seen->waited_ns + seen->waited_ns / 8 < last->ended - last->began)
		return NULL;

	return seen;
}

static const struct waits_sign *sign_of(const struct blame_span *span)
{
	return waits_stack__sign(span->stack, span->kind == WAIT_FUTEX);
}

static const char *words_for_sleep(struct blame *blame, const struct blame_span *span)
{
	static const char * const words[WAIT_KINDS] = {
		[WAIT_MUTEX]	= "mutex",		[WAIT_RWLOCK]	 = "rwlock",
		[WAIT_FUTEX]	= "futex",		[WAIT_JOIN]	 = "a thread to end",
		[WAIT_PIPE]	= "an empty pipe",	[WAIT_FILE_LOCK] = "a file lock",
		[WAIT_SOCKET]	= "data on a socket",	[WAIT_ACCEPT]	 = "a connection",
		[WAIT_CHILD]	= "a child",		[WAIT_POLL]	 = "events of a poll",
		[WAIT_EPOLL]	= "events of an epoll",	[WAIT_SLEEP]	 = "the end of a sleep",
		[WAIT_SIGNAL]	= "a signal",		[WAIT_IO]	 = "I/O",
		[WAIT_FILE]	= "a file",		[WAIT_FAULT]	 = "a page fault",
		[WAIT_KERNEL]	= "the kernel",		[WAIT_IPC]	 = "a System V object",
		[WAIT_STOPPED]	= "a signal, as it is stopped",
	};
	const struct waits_sign *sign = sign_of(span);
	const char *kind = sign->kind ?: span->kind < WAIT_KINDS ? words[span->kind] : NULL;

	if (span->stall)
		return span->stall;
	if (span->flags & WALL_WRITES && (span->kind == WAIT_PIPE || span->kind == WAIT_SOCKET))
		return span->kind == WAIT_PIPE ? "a full pipe" : "room in a socket";
	if (span->kind == WAIT_KERNEL && span->flags & WALL_KERNEL_THREAD &&
	    !(span->flags & WALL_UNINTERRUPTIBLE))
		return "work";
	if (!kind)
		return "something that no snapshot saw";
	if ((sign->no_address && !strstarts(kind, "Java")) || span->kind == WAIT_JOIN ||
	    !wait_kind__is_futex(span->kind))
		return kind;

	if (!span->name || sign->no_address)
		return waits__text(blame->waits, "%s %s", strcmp(kind, "rwlock") ? "a" : "an",
				   kind);

	/* A condition variable has two words, which take turns. */
	return waits__text(blame->waits, "%s %.*s", kind,
			   (int)strcspn(span->name, sign->rank == RANK_IDLE ? "+" : ""),
			   span->name);
}

/* What it waited for, as one object for equal texts; "" if it ran. */
const char *blame__words(struct blame *blame, const struct blame_span *span)
{
	const char *words = "";

	if (span->words)
		return span->words;

	if (span->state == WALL_CLOCK_ASLEEP)
		words = words_for_sleep(blame, span);
	else if (span->state == WALL_CLOCK_RUNNABLE)
		words = "a CPU";
	else if (span->state == WALL_CLOCK_FROZEN)
		words = "its frozen cgroup to be thawed";
	else if (span->state == WALL_CLOCK_THROTTLED)
		words = waits__text(blame->waits, "the CPU limit of %s%s",
				    span->name ? "cgroup " : "its cgroup", span->name ?: "");

	((struct blame_span *)span)->words = waits__intern(blame->waits, words);
	return span->words;
}

/* 0 if it depends on how the wait ends. */
static enum waits_rank rank_by_kind(const struct blame_span *span)
{
	const struct waits_sign *sign = sign_of(span);

	if (span->state != WALL_CLOCK_ASLEEP || span->kind == WAIT_IO)
		return RANK_BLOCKED;
	if (span->flags & WALL_KERNEL_THREAD || sign->chores)
		return RANK_IDLE;
	if (span->kind == WAIT_JOIN || span->kind == WAIT_CHILD)
		return RANK_FOLLOWS;
	if (sign->caller && sign->rank != RANK_UNSURE && sign->rank != RANK_IDLE)
		return sign->rank;
	if (span->flags & (WALL_UNINTERRUPTIBLE | WALL_WRITES))
		return RANK_BLOCKED;

	switch ((int)span->kind) {
	case WAIT_MUTEX:
	case WAIT_RWLOCK:
	case WAIT_FILE_LOCK:
	case WAIT_FAULT:
	case WAIT_STOPPED:
		return RANK_BLOCKED;
	case WAIT_SLEEP:
		return RANK_ASLEEP;
	case WAIT_ACCEPT:
	case WAIT_UNKNOWN:
		return RANK_IDLE;
	default:
		return 0;
	}
}

static bool serves(struct blame *blame, u32 pid)
{
	return blame__flags(blame, pid) & WAITS_SERVES;
}

static bool is_child(struct blame *blame, u32 pid, u32 ancestor)
{
	const struct blame_thread *first;

	for (size_t left = blame->threads.nr; left && pid && pid != ancestor; left--) {
		first = waits__lookup(blame->by_pid, pid);
		pid = first ? first->parent : 0;
	}

	return pid == ancestor;
}

static bool is_for_sockets(const struct blame_span *span)
{
	return span->kind == WAIT_EPOLL || span->kind == WAIT_POLL || span->kind == WAIT_SOCKET;
}

/* A server that a client wakes was waiting for work. */
static bool is_request(struct blame *blame, const struct blame_span *span,
		       const struct blame_span *ending)
{
	return is_for_sockets(span) && serves(blame, span->thread->pid) &&
	       !serves(blame, ending->waker_pid) &&
	       !is_child(blame, ending->waker_pid, span->thread->pid);
}

static enum waits_rank rank_without_waker(struct blame *blame, const struct blame_span *span)
{
	const struct waits_thread *seen = blame__snapshot_of(blame, span);
	const struct waits_sign *sign = sign_of(span);

	if (seen)
		return seen->rank;
	if (span->kind != WAIT_FUTEX || sign->rank == RANK_IDLE)
		return RANK_IDLE;

	/* It may be a lock that is tried again, unless all that it ever does is time out. */
	return span->flags & WALL_TIMED && !span->handovers->nr ? RANK_IDLE : RANK_UNSURE;
}

/* Only the snapshot can tell whether such a server awaits replies, or just requests. */
static enum waits_rank rank_for_network(struct blame *blame, const struct blame_span *span)
{
	const struct waits_thread *seen = waits__lookup(&blame->waits->by_tid, span->thread->tid);

	if (seen && (seen->rank == RANK_BLOCKED || seen->rank >= RANK_CLIENT))
		return seen->rank;

	return serves(blame, span->thread->pid) ? RANK_CLIENT :
	       span->kind == WAIT_SOCKET ? RANK_BLOCKED : RANK_UNSURE;
}

/* @of_waker is the rank of what the thread that ended the wait did meanwhile. */
enum waits_rank blame__judge(struct blame *blame, const struct blame_span *span,
			     const struct blame_span *ending, enum waits_rank of_waker)
{
	enum waits_rank rank = rank_by_kind(span);

	if (rank)
		return rank;
	if (ending->cause == PERF_WAKER_NETWORK)
		return rank_for_network(blame, span);
	if (ending->cause != PERF_WAKER_TASK)
		return span->object || span->kind != WAIT_FUTEX ? rank_without_waker(blame, span) :
								  RANK_IDLE;
	if (is_request(blame, span, ending))
		return RANK_CLIENT;

	/* Another server may take its time in an event loop. */
	if (is_for_sockets(span) && serves(blame, ending->waker_pid) && of_waker == RANK_IDLE &&
	    rank_for_network(blame, span) == RANK_BLOCKED)
		return RANK_BLOCKED;

	/* Whoever waits for an idle thread is idle too. */
	return of_waker >= RANK_CLIENT || of_waker == RANK_UNSURE ? of_waker : RANK_BLOCKED;
}
