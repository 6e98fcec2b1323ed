// SPDX-License-Identifier: GPL-2.0
/*
 * Where another task's time has gone, for a profiler.
 */
#include <linux/mmu_context.h>
#include <linux/perf_sleeping.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/task_times.h>

#include "sched.h"

/* Two CPUs' clocks may differ by this much. */
#define CLOCK_SKEW_NS	(100 * NSEC_PER_USEC)

/* Unstable ones are only kept within a tick of a clock that may itself go by ticks. */
static u64 clock_skew(void)
{
#ifdef CONFIG_HAVE_UNSTABLE_SCHED_CLOCK
	if (!sched_clock_stable())
		return 2 * TICK_NSEC;
#endif
	return CLOCK_SKEW_NS;
}

/**
 * sched_task_ran_since - has a task been on a CPU?
 * @p: the task
 * @since: a time from local_clock()
 *
 * This takes no lock, so that it can be asked of thousands of tasks at a time.
 *
 * Return: whether it has. In doubt, true.
 */
bool sched_task_ran_since(struct task_struct *p, u64 since)
{
	u64 departure;

	if (task_curr(p))
		return true;

	/* A task is no longer current a moment before its departure is noted. */
	departure = READ_ONCE(p->sched_info.last_departure);
	return departure + clock_skew() >= since ||
	       READ_ONCE(p->sched_info.last_arrival) > departure;
}

static bool is_throttled(struct task_struct *p)
{
#ifdef CONFIG_CFS_BANDWIDTH
	return p->throttled;
#else
	return false;
#endif
}

/**
 * sched_task_times - take the scheduler's account of a task
 * @p: the task, which may be running elsewhere
 * @times: receives the account
 *
 * Takes @p's pi_lock and the lock of its run queue.
 */
void sched_task_times(struct task_struct *p, struct task_times *times)
{
	struct rq_flags rf;
	struct rq *rq = task_rq_lock(p, &rf);
	bool runnable = perf_task_wants_cpu(p) || READ_ONCE(p->__state) & (TASK_WAKING | TASK_NEW);
	u64 now, queued = p->sched_info.last_queued;

	/* That of an idle CPU stands still. */
	update_rq_clock(rq);
	now = rq_clock(rq);
	if (task_current(rq, p) && task_on_rq_queued(p))
		rq->donor->sched_class->update_curr(rq);

	*times = (struct task_times){
		.running	= p->se.sum_exec_runtime,
		.runnable	= p->sched_info.run_delay,
		.switches	= p->nvcsw + p->nivcsw,
		.sleeps		= p->nvcsw,
		.on_cpu		= task_on_cpu(rq, p),
	};

	if (!times->on_cpu && p->sched_info.pcount)
		times->off_cpu = max_t(s64, now - p->sched_info.last_departure, 0);

	if (!times->on_cpu && !runnable) {
		times->state = task_state_index(p);
	} else if (!times->on_cpu) {
		times->runnable += queued ? max_t(s64, now - queued, 0) : 0;
		times->throttled = is_throttled(p);
		times->displaced = !times->throttled && task_current(rq, current) &&
				   queued == current->sched_info.last_arrival &&
				   times->off_cpu <= now - queued + CLOCK_SKEW_NS;
	}

	task_rq_unlock(rq, p, &rf);
}
