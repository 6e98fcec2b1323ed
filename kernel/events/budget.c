// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the cost of a set of events to a share of the time that they profile.
 *
 * Each CPU has a scale, which all of the events divide their rates by. It is
 * chosen from past cost alone, and every sample's period is what it stands for,
 * so the weights in a profile stay unbiased.
 */
#include <linux/cleanup.h>
#include <linux/percpu.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>

#include "budget.h"

/* The shortest period that cpu-clock and task-clock run with, whatever is asked. */
#define MIN_TIMER_PERIOD	10000

static bool perf_budget_lock(struct perf_budget_cpu *cpu)
{
	if (READ_ONCE(cpu->busy))
		return false;

	WRITE_ONCE(cpu->busy, true);
	barrier();
	return true;
}

static void perf_budget_unlock(struct perf_budget_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

static void perf_budget_set_active(struct perf_budget_cpu *cpu, struct perf_event *event,
				   bool active)
{
	u64 now;

	if (event->cost->active == active)
		return;

	event->cost->active = active;
	if (active ? cpu->nr_active++ : --cpu->nr_active)
		return;

	now = sched_clock_noinstr();
	atomic64_add(perf_watch_click(active, now), &cpu->profiled);
	atomic64_add(perf_watch_click(active, perf_budget_work_clock(now)), &cpu->earning);
}

/* Whether @ns, which were just spent, count against the present window. */
static __always_inline bool perf_budget_owes(struct perf_budget *budget,
					     struct perf_budget_cpu *cpu, u64 ns)
{
	return !perf_watch_runs(atomic64_read(this_cpu_ptr(&perf_budget_idle_watch))) ||
	       !perf_budget_idle_pays(budget, cpu, ns);
}

static bool perf_budget_window_over(struct perf_budget *budget, struct perf_budget_cpu *cpu,
				    u64 now)
{
	s64 elapsed = perf_budget_earning(cpu, now) - cpu->window_start;
	unsigned int over = perf_window_is_spent(local64_read(&cpu->sampling), elapsed,
						 budget->quantum);

	/* No branches: a hit has to cost the same in a storm as when its cost was estimated. */
	over |= elapsed >= (s64)budget->length;
	OPTIMIZER_HIDE_VAR(over);
	return over > READ_ONCE(cpu->in_storm);
}

static void perf_budget_next_window(struct perf_budget *budget, struct perf_budget_cpu *cpu)
{
	u64 earning = perf_budget_earning(cpu, sched_clock_noinstr());
	u64 hits = local64_xchg(&cpu->hits, 0);
	u32 ppm = READ_ONCE(budget->ppm);
	struct perf_window window = {
		.profiled	= max_t(s64, earning - cpu->window_start, 0),
		.sampling	= local64_xchg(&cpu->sampling, 0),
		.fixed		= local64_xchg(&cpu->fixed, 0) + hits,
	};
	u64 debt = cpu->hit_debt + hits, limit = STORM_QUANTA * budget->quantum;

	lockdep_assert(cpu->busy);

	cpu->window_start = earning;
	WRITE_ONCE(cpu->scale, perf_window_scale(&window, cpu->scale, ppm));

	debt -= min(debt, mul_u64_u32_div(window.profiled, ppm, 2 * PERF_OVERHEAD_PPM_MAX));
	cpu->hit_debt = cpu->in_storm ? 0 : min(debt, limit);
	cpu->hit_limit = limit - cpu->hit_debt;
}

/* For the thread that pauses tracepoints. */
void perf_budget_end_window(struct perf_budget *budget)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);

	lockdep_assert_irqs_disabled();

	if (perf_budget_lock(cpu)) {
		perf_budget_next_window(budget, cpu);
		perf_budget_unlock(cpu);
	}
}

static void perf_budget_review(struct perf_budget *budget, struct perf_budget_cpu *cpu,
			       struct perf_event *event)
{
	/* Only an NMI can then find the lock taken, and moves are never made from one. */
	guard(irqsave)();
	if (!perf_budget_lock(cpu))
		return;

	/* It was already running when it joined the budget. */
	if (event && event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == smp_processor_id())
		perf_budget_set_active(cpu, event, true);

	if (perf_budget_window_over(budget, cpu, sched_clock_noinstr()))
		perf_budget_next_window(budget, cpu);

	perf_budget_unlock(cpu);
}

/* Only a cost of sampling needs its @event. */
void perf_budget_charge(struct perf_budget *budget, struct perf_event *event,
			const struct perf_budget_cost *cost, u64 now)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	bool unknown = cost->sampling && !event->cost->active;
	u64 ns = cost->sampling + cost->hit + cost->fixed;

	local64_add(ns, &cpu->spent);
	if (perf_budget_owes(budget, cpu, ns)) {
		local64_add(cost->sampling, &cpu->sampling);
		local64_add(cost->fixed, &cpu->fixed);
		if (local64_add_return(cost->hit, &cpu->hits) > READ_ONCE(cpu->hit_limit)) {
			/* Once for each window. */
			WRITE_ONCE(cpu->hit_limit, U64_MAX);
			if (!READ_ONCE(budget->overrun)) {
				WRITE_ONCE(budget->overrun, true);
				irq_work_queue(&budget->on_overrun);
			}
		}
	}

	if (unknown || perf_budget_window_over(budget, cpu, now))
		perf_budget_review(budget, cpu, unknown ? event : NULL);
}

/* The reader runs later and perhaps elsewhere, but this sample is why it has to. */
void perf_budget_charge_reader(struct perf_budget *budget, unsigned int size)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	u64 ns = (u64)size * READ_ONCE(budget->reader_ns) / SZ_1K;

	if (perf_budget_owes(budget, cpu, ns))
		local64_add(ns, &cpu->sampling);
}

/* Makes the periods that start from now on longer. In frequency mode, the core does. */
static void perf_budget_stretch(struct perf_event *event, u32 scale)
{
	u64 period = event->attr.sample_period;

	event->cost->scale = scale;
	if (event->attr.freq)
		return;

	if (!is_software_event(event)) {
		event->hw.sample_period = perf_scale_period(period, scale);
		return;
	}

	/*
	 * Of the software events, only the timers use these. A PMU's driver keeps
	 * last_period up to date, but their code has never had to.
	 */
	event->hw.sample_period = perf_scale_period(max(period, MIN_TIMER_PERIOD), scale);
	event->hw.last_period = event->hw.sample_period;
}

/* A timer or a PMU has interrupted. Only a lower rate saves that part of the cost. */
void perf_budget_interrupt(struct perf_budget *budget, struct perf_event *event, bool seen)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	u32 ns = seen ? READ_ONCE(budget->interrupt_ns) : 0;

	local64_add(ns, &cpu->spent);
	if (perf_budget_owes(budget, cpu, ns))
		local64_add(ns, &cpu->sampling);
	if (is_sampling_event(event))
		perf_budget_stretch(event, READ_ONCE(cpu->scale));
}

/* @event is about to be added to its PMU, or has left it. */
void perf_budget_moved(struct perf_budget *budget, struct perf_event *event, bool active)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	u32 scale = READ_ONCE(cpu->scale);

	lockdep_assert_irqs_disabled();

	if (perf_budget_lock(cpu)) {
		perf_budget_set_active(cpu, event, active);
		perf_budget_unlock(cpu);
	}

	if (!active || event->cost->scale || !is_sampling_event(event) || event->attr.freq)
		return;

	/* These write whatever they are given. */
	if (event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_BPF_OUTPUT)
		return;

	/*
	 * A new task starts at the lower rate. Its first period ends at random,
	 * or tasks that live for less than a period would never be seen.
	 */
	perf_budget_stretch(event, scale);
	if (scale > PERF_SCALE_ONE) {
		event->hw.last_period = event->hw.sample_period;
		local64_set(&event->hw.period_left,
			    1 + mul_u64_u32_shr(event->hw.sample_period,
						prandom_u32_state(&cpu->random), 32));
	}
}

/* What to add to the period that would give the frequency asked for. */
u64 perf_budget_extra_period(struct perf_event *event, u64 period)
{
	struct perf_budget *budget = perf_budget_of(event);

	if (!budget)
		return 0;

	event->cost->scale = this_cpu_read(budget->cpus->scale);
	return perf_scale_period(period, event->cost->scale) - period;
}
