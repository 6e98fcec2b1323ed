// SPDX-License-Identifier: GPL-2.0
/*
 * Unregistering perf's probe of a trace event for a while, although its events stay open.
 */
#include <linux/perf_budget.h>
#include <linux/syscalls.h>

#include "trace.h"

/*
 * A kprobe or a uprobe takes long to arm, and costs more for a while after that. User events
 * and synthetic events pass for tracepoints, but to unregister one drops a reference to it.
 * For a user event, it also writes to each process that has one, and waits for its mmap_lock.
 */
bool perf_pause_suits(struct trace_event_call *call)
{
	if (call->flags & TRACE_EVENT_FL_DYNAMIC)
		return false;

	return call->flags & TRACE_EVENT_FL_TRACEPOINT || is_syscall_trace_event(call);
}

void perf_pause_lock(void)
{
	mutex_lock(&event_mutex);
}

void perf_pause_unlock(void)
{
	mutex_unlock(&event_mutex);
}

void perf_pause_assert_locked(void)
{
	lockdep_assert_held(&event_mutex);
}

/* Are the caller's @nr_events, with their children, all that need the probe? */
bool perf_pause_allowed(struct trace_event_call *call, int nr_events)
{
	lockdep_assert_held(&event_mutex);

	return call->perf_parents == nr_events && !bpf_prog_array_valid(call);
}

void perf_pause_turn_off(struct trace_event_call *call)
{
	lockdep_assert_held(&event_mutex);

	if (!call->perf_paused)
		call->class->reg(call, TRACE_REG_PERF_UNREGISTER, NULL);
	call->perf_paused = true;
}

int perf_pause_turn_on(struct trace_event_call *call)
{
	int err = 0;

	lockdep_assert_held(&event_mutex);

	if (call->perf_paused)
		err = call->class->reg(call, TRACE_REG_PERF_REGISTER, NULL);
	call->perf_paused = err;
	return err;
}

/* A new event must miss nothing. perf_pause_close() follows even if this fails. */
int perf_pause_open(struct trace_event_call *call, struct perf_event *event)
{
	if (event->parent)
		return 0;

	call->perf_parents++;
	return perf_pause_turn_on(call);
}

/* Returns true if @event is the last, and the probe is already unregistered. */
bool perf_pause_close(struct trace_event_call *call, struct perf_event *event)
{
	bool paused = call->perf_paused && call->perf_refcount == 1;

	call->perf_parents -= !event->parent;
	if (paused)
		call->perf_paused = false;
	return paused;
}
