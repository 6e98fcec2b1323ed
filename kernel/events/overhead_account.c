// SPDX-License-Identifier: GPL-2.0
/*
 * The life of an account, and of the totals that an event and each of its children
 * keep for it. An event that nobody asks about has neither.
 */
#include <linux/cleanup.h>
#include <linux/init.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "overhead.h"

/* Deferred, so that an unprivileged user cannot keep the kernel patching its text. */
DEFINE_STATIC_KEY_DEFERRED_FALSE(perf_overhead_key, HZ);

static struct kmem_cache *perf_cost_cache __ro_after_init;

static int __init perf_overhead_init(void)
{
	perf_cost_cache = KMEM_CACHE(perf_event_cost, SLAB_PANIC | SLAB_ACCOUNT);
	return 0;
}
core_initcall(perf_overhead_init);

static void perf_cost_attach(struct perf_event *event, struct perf_event_cost *cost,
			     struct perf_overhead *overhead)
{
	*cost = (struct perf_event_cost){ .overhead = overhead };
	refcount_inc(&overhead->users);
	/* Publishes cleared totals to perf_overhead_of(). */
	smp_store_release(&event->cost, cost);
}

/* Gives totals to @event and to all of its children, or to none of them. */
static int perf_overhead_open(struct perf_event *event, struct perf_overhead *overhead)
{
	void **costs __free(kvfree) = NULL;
	struct perf_event *child;
	size_t nr;

	guard(mutex)(&event->child_mutex);
	nr = 1 + list_count_nodes(&event->child_list);
	costs = kvmalloc_array(nr, sizeof(*costs), GFP_KERNEL_ACCOUNT);
	if (!costs || !kmem_cache_alloc_bulk(perf_cost_cache, GFP_KERNEL, nr, costs))
		return -ENOMEM;

	list_for_each_entry(child, &event->child_list, child_list)
		perf_cost_attach(child, costs[--nr], overhead);
	perf_cost_attach(event, costs[0], overhead);
	return 0;
}

int perf_overhead_enable(struct perf_event *event)
{
	struct perf_overhead *overhead;
	int err;

	lockdep_assert_held(&perf_overhead_mutex);

	if (event->cost)
		return 0;

	overhead = kzalloc_obj(*overhead, GFP_KERNEL_ACCOUNT);
	if (!overhead)
		return -ENOMEM;
	overhead->event = event;
	overhead->privileged = event->attr.exclude_kernel && !perf_allow_kernel();
	refcount_set(&overhead->users, 1);

	static_branch_deferred_inc(&perf_overhead_key);
	if (static_key_count(&perf_overhead_key.key.key) == 1) {
		/* A tracepoint that began before the hooks were live has a stale mark. */
		synchronize_rcu();
		perf_cost_reset();
	}

	err = perf_overhead_open(event, overhead);
	if (err)
		static_branch_slow_dec_deferred(&perf_overhead_key);
	perf_overhead_put(overhead);
	return err;
}

/* Before @child joins its parent's list. */
int perf_overhead_inherit(struct perf_event *child)
{
	struct perf_overhead *overhead = perf_overhead_of(child->parent);
	struct perf_event_cost *cost;

	lockdep_assert_held(&child->parent->child_mutex);

	if (!overhead)
		return 0;

	cost = kmem_cache_alloc(perf_cost_cache, GFP_KERNEL);
	if (!cost)
		return -ENOMEM;

	perf_cost_attach(child, cost, overhead);
	return 0;
}

/* @child is off its CPU for good. The lock keeps a reader from seeing its cost twice. */
void perf_overhead_sync_child(struct perf_event *child)
{
	struct perf_event_cost *from = child->cost, *to = child->parent->cost;
	s64 throttled = atomic64_read(&child->time_throttled);

	/* Its holder may have sent an interrupt to do this. */
	lockdep_assert(in_hardirq() || lockdep_is_held(&child->parent->child_mutex));

	if (throttled)
		atomic64_add(throttled, &child->parent->time_throttled);

	for (int type = 0; from && type < PERF_OVERHEAD_MAX; type++) {
		s64 count = atomic64_read(&from->totals[type].count);
		s64 ns = atomic64_read(&from->totals[type].ns);

		if (count || ns) {
			atomic64_add(count, &to->totals[type].count);
			atomic64_add(ns, &to->totals[type].ns);
		}
	}
}

/* @event is off its CPU. If it is a parent, it has no children left. */
void perf_overhead_close(struct perf_event *event)
{
	struct perf_overhead *overhead = perf_overhead_of(event);

	if (!overhead || event->parent)
		return;

	WRITE_ONCE(overhead->closed, true);
	if (overhead->budget)
		perf_budget_leave(overhead);
	static_branch_slow_dec_deferred(&perf_overhead_key);
}

/* For the work on an event that is gone once that work is done. */
void perf_overhead_charge_exit(struct perf_overhead *overhead, u64 ns)
{
	struct perf_budget *budget = READ_ONCE(overhead->budget);

	/* That keeps the budget of an account which is not closed yet. */
	lockdep_assert_preemption_disabled();

	atomic64_add(ns, &overhead->exit_ns);
	if (budget && !READ_ONCE(overhead->closed))
		perf_budget_charge(budget, NULL, &(struct perf_budget_cost){ .fixed = ns },
				   sched_clock_noinstr());
}

void perf_overhead_put(struct perf_overhead *overhead)
{
	if (refcount_dec_and_test(&overhead->users))
		kfree(overhead);
}

/*
 * In the RCU callback that has freed the event of @cost, which may be NULL. The event's
 * context went the same way, and is taken to have cost as much as the span of @mark.
 */
void perf_cost_free(struct perf_event_cost *cost, u64 mark)
{
	struct perf_overhead *overhead;

	if (!cost)
		return;

	overhead = cost->overhead;
	kmem_cache_free(perf_cost_cache, cost);
	if (mark) {
		guard(preempt)();
		perf_overhead_charge_exit(overhead, 2 * perf_cost_take(mark));
	}
	perf_overhead_put(overhead);
}
