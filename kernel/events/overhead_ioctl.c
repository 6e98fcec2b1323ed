// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_OVERHEAD: opening, reading and closing an event's account.
 */
#include <linux/cleanup.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "overhead.h"

#define OVERHEAD_BUDGETS	(PERF_OVERHEAD_SET_BUDGET | PERF_OVERHEAD_SHARE_BUDGET)

/* Deferred, so that an unprivileged user cannot keep the kernel patching its text. */
DEFINE_STATIC_KEY_DEFERRED_FALSE(perf_overhead_key, HZ);

/* Serializes giving events their accounts and budgets. Nests outside cpus_read_lock(). */
DEFINE_MUTEX(perf_overhead_mutex);

static int perf_overhead_enable(struct perf_event *event)
{
	struct perf_overhead *overhead;

	if (event->overhead)
		return 0;

	overhead = kzalloc_obj(*overhead, GFP_KERNEL_ACCOUNT);
	if (!overhead)
		return -ENOMEM;
	overhead->event = event;
	overhead->privileged = event->attr.exclude_kernel && !perf_allow_kernel();

	static_branch_deferred_inc(&perf_overhead_key);
	if (static_key_count(&perf_overhead_key.key.key) == 1) {
		/* A tracepoint that began before the hooks were live has a stale mark. */
		synchronize_rcu();
		perf_cost_reset();
	}

	/* Publishes a cleared account to perf_overhead_of(). */
	smp_store_release(&event->overhead, overhead);
	return 0;
}

/* @child is off its CPU for good. The lock keeps a reader from seeing its cost twice. */
void perf_overhead_sync_child(struct perf_event *child)
{
	struct perf_event_cost *from = &child->cost, *to = &child->parent->cost;

	/* Its holder may have sent an interrupt to do this. */
	lockdep_assert(in_hardirq() || lockdep_is_held(&child->parent->child_mutex));

	for (int type = 0; type < PERF_OVERHEAD_MAX; type++) {
		s64 count = atomic64_read(&from->totals[type].count);
		s64 ns = atomic64_read(&from->totals[type].ns);

		if (count || ns) {
			atomic64_add(count, &to->totals[type].count);
			atomic64_add(ns, &to->totals[type].ns);
		}
	}
}

/* @event has no children left, and is off its CPU. */
void perf_overhead_free(struct perf_event *event)
{
	struct perf_overhead *overhead = event->overhead;

	if (!overhead)
		return;

	WRITE_ONCE(event->overhead, NULL);
	if (overhead->budget)
		perf_budget_leave(overhead);
	kfree_rcu(overhead, rcu);
	static_branch_slow_dec_deferred(&perf_overhead_key);
}

/* On the CPU that @event is active on, perhaps in an NMI. */
void perf_note_throttled(struct perf_event *event, bool throttled)
{
	u64 now = sched_clock_noinstr(), since = event->cost.throttled_since;

	event->cost.throttled_since = throttled ? now : 0;
	if (since && now > since)
		atomic64_add(now - since, &(event->parent ?: event)->cost.time_throttled);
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
	if (perf_overhead_forbidden(event->overhead))
		return -EACCES;

	err = perf_overhead_enable(event);
	if (err || !(query->flags & OVERHEAD_BUDGETS))
		return err;

	return perf_budget_set(event, query);
}

static void perf_overhead_add(struct perf_overhead_total *totals, struct perf_event *event)
{
	for (int type = 0; type < PERF_OVERHEAD_MAX; type++) {
		totals[type].count += atomic64_read(&event->cost.totals[type].count);
		totals[type].ns += atomic64_read(&event->cost.totals[type].ns);
	}
}

static void perf_overhead_sum(struct perf_overhead_total *totals, struct perf_event *event)
{
	struct perf_event *child;

	guard(mutex)(&event->child_mutex);
	perf_overhead_add(totals, event);
	list_for_each_entry(child, &event->child_list, child_list)
		perf_overhead_add(totals, child);
}

static int perf_overhead_read(struct perf_event *event, struct perf_overhead_query *query)
{
	struct perf_overhead_total totals[PERF_OVERHEAD_MAX] = {};
	struct perf_overhead *overhead = perf_overhead_of(event);
	u32 nr = min_t(u32, query->nr_totals, PERF_OVERHEAD_MAX);

	/* Checked where it is used, as somebody else may have opened the account just now. */
	if (perf_overhead_forbidden(overhead))
		return -EACCES;

	if (overhead && nr)
		perf_overhead_sum(totals, event);
	totals[PERF_OVERHEAD_SPARED].count >>= PERF_SCALE_SHIFT;

	/* Each of the two paths of a hit makes only one count. */
	totals[PERF_OVERHEAD_ENTRY].count += totals[PERF_OVERHEAD_TRACEPOINT].count;
	totals[PERF_OVERHEAD_TRACEPOINT].count += totals[PERF_OVERHEAD_SKIP].count;

	query->budget_time = 0;
	query->budget_spent = 0;
	if (overhead && READ_ONCE(overhead->budget))
		perf_budget_read(overhead->budget, query);

	perf_event_read_value(event, &query->time_enabled, &query->time_running);
	query->time_throttled = atomic64_read(&event->cost.time_throttled);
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
