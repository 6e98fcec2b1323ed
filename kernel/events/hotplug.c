// SPDX-License-Identifier: GPL-2.0
/*
 * Setting a CPU's events aside while it is offline, and putting them back.
 *
 * A parked event is out of its context but still in its group. The mutex of the
 * CPU's context guards the list and every event's ->hotplug.
 */
#include <linux/cpumask.h>
#include <linux/percpu.h>

#include "hotplug.h"

/* Leaders come last, so that no group is enabled before it is whole. */
static DEFINE_PER_CPU(struct list_head, perf_parked);

/* A PMU may free what its events point to when a CPU goes, so it has to opt in. */
static bool perf_hotplug_can_park(struct perf_event *leader)
{
	unsigned int all = leader->pmu->capabilities;
	struct perf_event *sibling;

	for_each_sibling_event(sibling, leader)
		all &= sibling->pmu->capabilities;
	return all & PERF_PMU_CAP_HOTPLUG;
}

int perf_hotplug_ioctl(struct perf_event *event, unsigned long arg)
{
	if (arg || event->ctx->task || event->group_leader != event)
		return -EINVAL;
	if (!perf_hotplug_can_park(event))
		return -EOPNOTSUPP;

	event->hotplug.survives = true;
	return 0;
}

void perf_hotplug_park(struct perf_event_context *ctx, int cpu)
{
	struct list_head *parked = per_cpu_ptr(&perf_parked, cpu);
	struct perf_event *event, *next;

	lockdep_assert_held(&ctx->mutex);

	/* All states are noted first, as taking out a leader may change those of its siblings. */
	list_for_each_entry(event, &ctx->event_list, event_entry) {
		event->hotplug.enabled = READ_ONCE(event->state) > PERF_EVENT_STATE_OFF;
		/* A sibling may have joined since the leader asked. */
		if (event->hotplug.survives && !perf_hotplug_can_park(event))
			event->hotplug.survives = false;
	}

	list_for_each_entry_safe(event, next, &ctx->event_list, event_entry) {
		if (!event->group_leader->hotplug.survives)
			continue;

		perf_remove_from_context(event, 0);
		event->hotplug.parked = true;
		if (event->group_leader == event)
			list_add_tail(&event->migrate_entry, parked);
		else
			list_add(&event->migrate_entry, parked);
	}
}

/* First called while the CPU is being prepared, and for the boot CPU before any event exists. */
void perf_hotplug_unpark(struct perf_event_context *ctx, int cpu)
{
	struct list_head *parked = per_cpu_ptr(&perf_parked, cpu);
	struct perf_event *event, *next;

	lockdep_assert_held(&ctx->mutex);

	if (!parked->next)
		INIT_LIST_HEAD(parked);
	if (!cpu_online(cpu))
		return;

	list_for_each_entry_safe(event, next, parked, migrate_entry) {
		perf_hotplug_forget(event);
		if (event->hotplug.enabled && event->state == PERF_EVENT_STATE_OFF)
			event->state = PERF_EVENT_STATE_INACTIVE;
		perf_install_in_context(ctx, event, cpu);
	}
}

/* Returns true if @event is parked, and will be enabled or disabled once it is back. */
bool perf_hotplug_defers(struct perf_event *event, bool enable)
{
	if (event->hotplug.parked)
		event->hotplug.enabled = enable;

	return event->hotplug.parked;
}

void perf_hotplug_forget(struct perf_event *event)
{
	if (!event->hotplug.parked)
		return;

	list_del(&event->migrate_entry);
	event->hotplug.parked = false;
}
