/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_WAITS_LIFE_H
#define _KERNEL_EVENTS_WAITS_LIFE_H

#include <linux/perf_event.h>
#include <linux/perf_waits.h>

u64 __perf_waits_period(u64 mean);
void __perf_waits_exit(struct perf_event *event, struct task_struct *task);

static inline bool perf_waits_wants(struct perf_event *event, u64 bit)
{
	return IS_ENABLED(CONFIG_PERF_EVENTS_WAITS) && unlikely(event->attr.config1 & bit) &&
	       (event->parent ?: event)->orig_type == PERF_TYPE_SOFTWARE;
}

/* The next period of a clock that is to have one of @period. */
static inline u64 perf_waits_period(struct perf_event *event, u64 period)
{
	return perf_waits_wants(event, PERF_WAITS_RANDOM_PERIODS) ? __perf_waits_period(period) :
								    period;
}

static inline void perf_waits_exit(struct perf_event *event, struct task_struct *task)
{
	if (perf_waits_wants(event, PERF_WAITS_AT_EXIT))
		__perf_waits_exit(event, task);
}

#endif /* _KERNEL_EVENTS_WAITS_LIFE_H */
