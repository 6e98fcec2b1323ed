// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the time for which a CPU is idle apart from the time for which it works.
 *
 * An event on a CPU is active while that CPU is idle. If this time earned budget,
 * a CPU that works a tenth of the time would spend ten budgets on that work. So
 * idle time pays only for what is spent in it, such as the samples of a timer.
 */
#include <linux/perf_budget.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "budget.h"

/* How many windows' worth of idle time can be saved up. */
#define MOST_SAVED	4

DEFINE_STATIC_KEY_FALSE(perf_budget_idle_key);
/* Runs while the CPU is idle, for as long as there is any budget. */
DEFINE_PER_CPU(atomic64_t, perf_budget_idle_watch);

void __perf_budget_set_idle(bool idle)
{
	atomic64_t *watch = this_cpu_ptr(&perf_budget_idle_watch);
	s64 word = atomic64_read(watch);

	/* A store, not an addition: an interrupt may have just done the same. */
	if (perf_watch_runs(word) != idle)
		atomic64_set(watch, word + perf_watch_click(idle, sched_clock()));
}

static void perf_budget_sync_idle(void *unused)
{
	__perf_budget_set_idle(is_idle_task(current) && !need_resched());
}

void perf_budget_watch_idle(void)
{
	static_branch_inc(&perf_budget_idle_key);
	on_each_cpu(perf_budget_sync_idle, NULL, 1);
}

void perf_budget_unwatch_idle(void)
{
	static_branch_dec(&perf_budget_idle_key);
}

/*
 * For @ns that were spent while this CPU was idle. Returns true if idle time has earned
 * that much. If not, the caller charges all of it, and what was earned counts as work.
 */
bool perf_budget_idle_pays(struct perf_budget *budget, struct perf_budget_cpu *cpu, u64 ns)
{
	u64 now = sched_clock_noinstr(), idle = now - perf_budget_work_clock(now);
	u64 saved = min(idle - READ_ONCE(cpu->idle_used), MOST_SAVED * READ_ONCE(budget->length));
	u64 price = mul_u64_u32_div(ns, PERF_OVERHEAD_PPM_MAX, READ_ONCE(budget->ppm));

	WRITE_ONCE(cpu->idle_used, idle - (saved - min(saved, price)));
	if (saved >= price)
		return true;

	atomic64_add(2 * saved, &cpu->earning);
	return false;
}
