// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_OVERHEAD: its arguments, and reading what an event has cost.
 */
#include <linux/cleanup.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "overhead.h"

#define OVERHEAD_BUDGETS	(PERF_OVERHEAD_SET_BUDGET | PERF_OVERHEAD_SHARE_BUDGET)

/* Serializes giving events their accounts and budgets. Nests outside cpus_read_lock(). */
DEFINE_MUTEX(perf_overhead_mutex);

/* On the CPU that @event is active on, perhaps in an NMI. */
void perf_note_throttled(struct perf_event *event, bool throttled)
{
	s64 word = atomic64_read(&event->time_throttled);

	/* An NMI may throttle the same group meanwhile. */
	while (perf_watch_runs(word) != throttled &&
	       !atomic64_try_cmpxchg(&event->time_throttled, &word,
				     word + perf_watch_click(throttled, local_clock())))
		;
}

static int perf_overhead_check(struct perf_event *event, const struct perf_overhead_query *query)
{
	u32 budgets = query->flags & OVERHEAD_BUDGETS;
	u32 per_budget = max(query->interrupt_ns, query->reader_ns);
	u32 per_event = max3(query->entry_ns, query->step_ns, query->skip_ns);

	if (query->flags & ~(PERF_OVERHEAD_ENABLE | OVERHEAD_BUDGETS | PERF_OVERHEAD_MAY_PAUSE) ||
	    budgets == OVERHEAD_BUDGETS)
		return -EINVAL;
	if (budgets != PERF_OVERHEAD_SHARE_BUDGET && query->budget_fd)
		return -EINVAL;
	if (!budgets && (per_event || query->flags & PERF_OVERHEAD_MAY_PAUSE))
		return -EINVAL;
	if (max(per_budget, per_event) > PERF_OVERHEAD_INTERRUPT_NS_MAX)
		return -EINVAL;

	if (budgets != PERF_OVERHEAD_SET_BUDGET) {
		if (query->budget_ppm || per_budget)
			return -EINVAL;
	} else if (!query->budget_ppm || query->budget_ppm > PERF_OVERHEAD_PPM_MAX) {
		return -EINVAL;
	}

	return budgets ? perf_budget_check(event, query) : 0;
}

static int perf_overhead_apply(struct perf_event *event, const struct perf_overhead_query *query)
{
	int err;

	guard(mutex)(&perf_overhead_mutex);
	if (perf_overhead_forbidden(perf_overhead_of(event)))
		return -EACCES;

	err = perf_overhead_enable(event);
	if (err || !(query->flags & OVERHEAD_BUDGETS))
		return err;

	return perf_budget_set(event, query);
}

/* Returns the time for which @event was throttled. @totals may be NULL. */
static u64 perf_overhead_add(struct perf_overhead_total *totals, struct perf_event *event)
{
	for (int type = 0; totals && type < PERF_OVERHEAD_MAX; type++) {
		totals[type].count += atomic64_read(&event->cost->totals[type].count);
		totals[type].ns += atomic64_read(&event->cost->totals[type].ns);
	}

	/* The clock of a CPU that has just throttled it may be ahead of this one's. */
	return max_t(s64, perf_watch_read(&event->time_throttled, local_clock()), 0);
}

/* The same for @event and its children. */
static u64 perf_overhead_sum(struct perf_overhead_total *totals, struct perf_event *event)
{
	struct perf_event *child;
	u64 throttled;

	guard(mutex)(&event->child_mutex);
	throttled = perf_overhead_add(totals, event);
	list_for_each_entry(child, &event->child_list, child_list)
		throttled += perf_overhead_add(totals, child);
	return throttled;
}

static int perf_overhead_read(struct perf_event *event, struct perf_overhead_query *query)
{
	struct perf_overhead_total totals[PERF_OVERHEAD_MAX] = {};
	struct perf_overhead *overhead = perf_overhead_of(event);
	u32 nr = min_t(u32, query->nr_totals, PERF_OVERHEAD_MAX);

	/* Checked where it is used, as somebody else may have opened the account just now. */
	if (perf_overhead_forbidden(overhead))
		return -EACCES;

	query->time_throttled = perf_overhead_sum(overhead && nr ? totals : NULL, event);
	if (overhead)
		totals[PERF_OVERHEAD_LIFECYCLE].ns += atomic64_read(&overhead->exit_ns);
	totals[PERF_OVERHEAD_SPARED].count >>= PERF_SCALE_SHIFT;

	/* Each of the two paths of a hit makes only one count. */
	totals[PERF_OVERHEAD_ENTRY].count += totals[PERF_OVERHEAD_TRACEPOINT].count;
	totals[PERF_OVERHEAD_TRACEPOINT].count += totals[PERF_OVERHEAD_SKIP].count;

	query->budget_time = 0;
	query->budget_spent = 0;
	if (overhead && READ_ONCE(overhead->budget))
		perf_budget_read(overhead->budget, query);

	perf_event_read_value(event, &query->time_enabled, &query->time_running);
	scoped_guard(preempt)
		query->time = event->clock();
	query->nr_totals = PERF_OVERHEAD_MAX;

	return copy_to_user(u64_to_user_ptr(query->totals), totals, nr * sizeof(*totals)) ?
	       -EFAULT : 0;
}

/* No lock is held; the file keeps @event, which is therefore no child, alive. */
int perf_overhead_ioctl(struct perf_event *event, struct perf_overhead_query __user *uarg)
{
	struct perf_overhead_query query;
	u32 size;
	int err;

	BUILD_BUG_ON(sizeof(query) != PERF_OVERHEAD_SIZE_VER1);

	if (get_user(size, &uarg->size))
		return -EFAULT;
	if (size < PERF_OVERHEAD_SIZE_VER0 || size > PAGE_SIZE)
		return size > PAGE_SIZE ? -E2BIG : -EINVAL;

	err = copy_struct_from_user(&query, sizeof(query), uarg, size) ?:
	      perf_overhead_check(event, &query) ?:
	      security_perf_event_read(event) ?:
	      (query.flags ? perf_overhead_apply(event, &query) : 0) ?:
	      perf_overhead_read(event, &query);
	if (err)
		return err;

	return copy_to_user(uarg, &query, min_t(size_t, size, sizeof(query))) ? -EFAULT : 0;
}
