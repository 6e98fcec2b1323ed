// SPDX-License-Identifier: GPL-2.0
/*
 * On whose behalf a wake-up is done. A task that is merely interrupted has no part in it.
 */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/percpu.h>

#include "../time/tick-internal.h"
#include "wakers.h"

/* The task that put the last packet in this CPU's backlog, if one did. Only compared. */
static DEFINE_PER_CPU(struct task_struct *, last_sender);

void __perf_wakers_softirq(unsigned int vec_nr)
{
	static const u8 causes[NR_SOFTIRQS] = {
		[TIMER_SOFTIRQ]		= PERF_WAKER_TIMER,
		[HRTIMER_SOFTIRQ]	= PERF_WAKER_TIMER,
		[NET_TX_SOFTIRQ]	= PERF_WAKER_NETWORK,
		[NET_RX_SOFTIRQ]	= PERF_WAKER_NETWORK,
		[BLOCK_SOFTIRQ]		= PERF_WAKER_DISK,
		[IRQ_POLL_SOFTIRQ]	= PERF_WAKER_DISK,
	};

	current->perf_softirq_cause = causes[vec_nr];
}

/* In a softirq, a task still acts for itself while it delivers what it has sent. */
static bool acts_for_itself(void)
{
	if (in_nmi() || in_hardirq() || is_idle_task(current))
		return false;

	return !in_serving_softirq() || current->perf_softirq_cause == PERF_WAKER_TASK;
}

/* A packet that goes on over a bridge or a veth pair thus keeps its sender. */
void __perf_wakers_queue_packet(int cpu)
{
	bool own = cpu == smp_processor_id() && acts_for_itself() && !(current->flags & PF_KTHREAD);

	WRITE_ONCE(per_cpu(last_sender, cpu), own ? current : NULL);
}

void __perf_wakers_deliver_packet(bool begin)
{
	bool own = begin && this_cpu_read(last_sender) == current;

	current->perf_softirq_cause = own ? PERF_WAKER_TASK : PERF_WAKER_NETWORK;
}

static bool in_hard_timer(void)
{
	for (unsigned int i = 0; i < HRTIMER_BASE_MONOTONIC_SOFT; i++) {
		if (this_cpu_read(hrtimer_bases.clock_base[i].running))
			return true;
	}

	return false;
}

/* For a wake-up of @task that is done here and now. */
enum perf_waker_cause perf_wakers_cause(struct task_struct *task)
{
	enum perf_waker_cause cause = 0;

	lockdep_assert_irqs_disabled();

	if (acts_for_itself())
		return current->flags & PF_KTHREAD ? PERF_WAKER_KERNEL_THREAD : PERF_WAKER_TASK;

	if (in_hardirq())
		cause = in_hard_timer() ? PERF_WAKER_TIMER : 0;
	else if (in_serving_softirq() && current->perf_softirq_cause != PERF_WAKER_TASK)
		cause = current->perf_softirq_cause;

	return cause ?: task->in_iowait ? PERF_WAKER_DISK : PERF_WAKER_INTERRUPT;
}
