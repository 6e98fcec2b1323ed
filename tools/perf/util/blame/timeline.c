// SPDX-License-Identifier: GPL-2.0
/*
 * What each thread was doing at each look, and who held each lock then.
 */
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/perf_wakers.h>

#include "blame.h"
#include "util/order.h"

static int compare_starts(const void *a, const void *b)
{
	const struct blame_span *left = *(void **)a, *right = *(void **)b;

	return ORDER(left->first_look, right->first_look) ?: ORDER(left->ended, right->ended);
}

static int compare_times(const void *a, const void *b)
{
	return ORDER((*(struct blame_span **)a)->ended, (*(struct blame_span **)b)->ended);
}

static int compare_ends(const void *a, const void *b)
{
	const struct blame_span *left = *(void **)a, *right = *(void **)b;

	return ORDER(left->last_look, right->last_look) ?: ORDER(left->ended, right->ended);
}

static void sort(struct waits_array *spans, int (*compare)(const void *a, const void *b))
{
	if (spans->nr)
		qsort(spans->items, spans->nr, sizeof(*spans->items), compare);
}

/* One wait can have several samples. The first that knows its end has the waker's stack. */
static void join_samples(struct waits_array *waits)
{
	struct blame_span *span, *kept = NULL;
	size_t nr = 0;

	waits_array__for_each(waits, span) {
		if (!kept || !span->first_look || span->first_look != kept->first_look ||
		    span->state != kept->state) {
			kept = span;
			waits->items[nr++] = span;
			continue;
		}

		span->ns += kept->ns;
		span->last_look = max(span->last_look, kept->last_look);
		if (span->cause && (!kept->cause || span->waker_stack->nr > kept->waker_stack->nr))
			*kept = *span;
		kept->ns = span->ns;
		kept->last_look = span->last_look;
	}

	waits->nr = nr;
}

static bool is_ended_by_thread(const struct blame_span *span)
{
	return span->cause == PERF_WAKER_TASK || span->cause == PERF_WAKER_KERNEL_THREAD;
}

bool blame_span__is_ended_by_device(const struct blame_span *span)
{
	return span->cause == PERF_WAKER_DISK || span->cause == PERF_WAKER_INTERRUPT;
}

static bool serves_devices(const struct waits_array *waits)
{
	const struct blame_span *span;
	long lead = 0;

	waits_array__for_each(waits, span) {
		if (span->cause && span->cause != PERF_WAKER_TIMER)
			lead += blame_span__is_ended_by_device(span) ? 1 : -1;
	}

	return lead > 0;
}

/* The two words of a condition variable take turns. */
static u64 lock_of(const struct blame_span *span)
{
	return span->kind == WAIT_FUTEX ? round_down(span->object, sizeof(u64)) : span->object;
}

static void link_tries(struct waits_array *waits)
{
	struct blame_span *next = NULL;

	for (size_t i = waits->nr; i--;) {
		struct blame_span *span = waits->items[i];

		span->last_try = span;
		if (span->state != WALL_CLOCK_ASLEEP)
			continue;

		if (next && span->object && wait_kind__is_futex(span->kind) &&
		    !is_ended_by_thread(span) && lock_of(next) == lock_of(span) &&
		    next->first_look <= span->last_look + BLAME_MAX_BREAK)
			span->last_try = next->last_try;
		next = span;
	}
}

static void file_handover(struct blame *blame, struct hashmap *by_pid, struct waits_array *lists,
			  struct blame_span *span)
{
	struct hashmap *by_lock = waits__lookup(by_pid, span->thread->pid);

	if (!by_lock) {
		by_lock = waits__new_index(blame->waits);
		waits__index(by_pid, span->thread->pid, by_lock);
	}

	span->handovers = waits__lookup(by_lock, lock_of(span));
	if (!span->handovers) {
		span->handovers = waits__zalloc(blame->waits, sizeof(*span->handovers));
		waits__index(by_lock, lock_of(span), span->handovers);
		waits__append(blame->waits, lists, span->handovers);
	}

	if (is_ended_by_thread(span))
		waits__append(blame->waits, span->handovers, span);
}

static void widen(struct blame_thread *thread, const struct waits_array *spans)
{
	const struct blame_span *span;

	waits_array__for_each(spans, span) {
		if (span->first_look)
			thread->first_look = min(thread->first_look, span->first_look);
		thread->last_look = max(thread->last_look, span->last_look);
	}
}

/* Of enum waits_process_flag. */
u32 blame__flags(const struct blame *blame, u32 pid)
{
	const struct waits_process *process = waits__lookup(&blame->waits->by_pid, pid);

	return process ? process->flags : 0;
}

static bool has_asked(const struct blame *blame)
{
	const struct waits_process *process;

	waits_array__for_each(&blame->waits->processes, process) {
		if (process->flags & WAITS_ASKED)
			return true;
	}

	return false;
}

/* Threads come in the order of their forks, so a parent is settled before its child. */
static bool is_guest(struct blame *blame, const struct blame_thread *thread, bool unless_asked)
{
	const struct blame_thread *first = waits__lookup(blame->by_pid, thread->pid);
	const struct blame_thread *parent = waits__lookup(blame->by_pid, first->parent);
	u32 roles = WAITS_GUEST | WAITS_ASKED;
	u32 flags = blame__flags(blame, thread->pid) & roles ?:
		    blame__flags(blame, first->parent) & roles;

	if (flags)
		return flags & WAITS_GUEST;

	return parent ? parent->is_guest : unless_asked;
}

/* A child that was gone before perf could look at it has its parent's cgroup. */
static void mark_io_limit(struct blame *blame, struct blame_thread *thread)
{
	const struct blame_thread *first = waits__lookup(blame->by_pid, thread->pid);
	const struct waits_process *process = waits__lookup(&blame->waits->by_pid, thread->pid);
	u32 pid = process && process->command ? thread->pid : first->parent;
	struct blame_span *span;

	if (!(blame__flags(blame, pid) & WAITS_IO_LIMIT))
		return;

	waits_array__for_each(&thread->waits, span) {
		if (span->state == WALL_CLOCK_ASLEEP && span->kind == WAIT_IO && !span->stall)
			span->stall = "I/O, as its cgroup is at its limit in io.max";
	}
}

void blame__order(struct blame *blame)
{
	struct hashmap *by_pid = waits__new_index(blame->waits);
	struct waits_array lists = {}, *list;
	bool unless_asked = has_asked(blame);
	struct blame_thread *thread;
	struct blame_span *span;

	waits_array__for_each(&blame->threads, thread) {
		thread->is_guest = is_guest(blame, thread, unless_asked);
		mark_io_limit(blame, thread);
		sort(&thread->runs, compare_times);
		sort(&thread->waits, compare_starts);
		join_samples(&thread->waits);
		link_tries(&thread->waits);
		thread->serves_devices = serves_devices(&thread->waits);
		widen(thread, &thread->runs);
		widen(thread, &thread->waits);
		waits_array__for_each(&thread->waits, span) {
			if (span->object && wait_kind__is_futex(span->kind))
				file_handover(blame, by_pid, &lists, span);
		}
	}

	waits_array__for_each(&lists, list)
		sort(list, compare_ends);
}

static u64 first_look_of(const struct blame_span *span)
{
	return span->first_look;
}

static u64 last_look_of(const struct blame_span *span)
{
	return span->last_look;
}

static u64 end_of(const struct blame_span *span)
{
	return span->ended;
}

/* The place of the first of @spans whose @key is at least @value. */
static size_t search(const struct waits_array *spans, u64 (*key)(const struct blame_span *span),
		     u64 value)
{
	size_t low = 0, high = spans->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (key(spans->items[middle]) < value)
			low = middle + 1;
		else
			high = middle;
	}

	return low;
}

/* NULL if that look did not find it off the CPU. */
const struct blame_span *blame_thread__wait_at(const struct blame_thread *thread, u32 look)
{
	size_t after = search(&thread->waits, first_look_of, (u64)look + 1);
	const struct blame_span *span = after ? thread->waits.items[after - 1] : NULL;

	return span && span->last_look >= look ? span : NULL;
}

size_t blame_thread__first_run(const struct blame_thread *thread, u64 time)
{
	return search(&thread->runs, end_of, time);
}

/*
 * The wait whose waker held @span up at that look. The thread that wakes a waiter may have
 * had the lock only for the last moment, after queuing as well. But a look marks all who
 * wait for the lock, and the first of those to be woken is woken by the thread that had it.
 */
const struct blame_span *blame_span__ending(const struct blame_span *span, u32 look)
{
	size_t at = span->handovers ? search(span->handovers, last_look_of, look) : 0;
	const struct blame_span *next = NULL;

	if (span->handovers && at < span->handovers->nr)
		next = span->handovers->items[at];

	return next && next->last_look <= span->last_try->last_look &&
	       next->waker_tid != span->thread->tid ? next : span->last_try;
}
