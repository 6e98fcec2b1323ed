/* SPDX-License-Identifier: GPL-2.0 */
/* What a budget does in the probes of trace events, and in the idle loop. */
#ifndef _LINUX_PERF_BUDGET_H
#define _LINUX_PERF_BUDGET_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct perf_event;
struct trace_event_call;

#ifdef CONFIG_PERF_EVENTS_BUDGET
DECLARE_STATIC_KEY_FALSE(perf_budget_skip_key);
bool __perf_budget_skips_hit(struct hlist_head *events, u64 count);

/* For a probe, before it builds its record. @events are those of this CPU. */
#define perf_budget_skips_hit(call, events, count)			\
	(static_branch_unlikely(&perf_budget_skip_key) &&		\
	 !bpf_prog_array_valid(call) && __perf_budget_skips_hit(events, count))

DECLARE_STATIC_KEY_FALSE(perf_budget_idle_key);
void __perf_budget_set_idle(bool idle);

static inline void perf_budget_set_idle(bool idle)
{
	if (static_branch_unlikely(&perf_budget_idle_key))
		__perf_budget_set_idle(idle);
}
#else
static inline void perf_budget_set_idle(bool idle) { }

static inline bool perf_budget_skips_hit(struct trace_event_call *call, struct hlist_head *events,
					 u64 count)
{
	return false;
}
#endif

#ifdef CONFIG_PERF_EVENTS_PAUSE
bool perf_pause_suits(struct trace_event_call *call);
void perf_pause_lock(void);
void perf_pause_unlock(void);
void perf_pause_assert_locked(void);

/* All of these are called under that lock, which is event_mutex. */
bool perf_pause_allowed(struct trace_event_call *call, int nr_events);
void perf_pause_turn_off(struct trace_event_call *call);
int perf_pause_turn_on(struct trace_event_call *call);
int perf_pause_open(struct trace_event_call *call, struct perf_event *event);
bool perf_pause_close(struct trace_event_call *call, struct perf_event *event);
#else
static inline int perf_pause_open(struct trace_event_call *call, struct perf_event *event)
{
	return 0;
}

static inline bool perf_pause_close(struct trace_event_call *call, struct perf_event *event)
{
	return false;
}
#endif

#endif /* _LINUX_PERF_BUDGET_H */
