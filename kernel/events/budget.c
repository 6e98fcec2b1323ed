// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the cost of a set of events to a share of the time that they profile.
 *
 * Each CPU has a scale, which all of the events divide their rates by. It is
 * chosen from past cost alone, and every sample's period is what it stands for,
 * so the weights in a profile stay unbiased.
 */
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/file.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "budget.h"

/* The shortest period that cpu-clock and task-clock run with, whatever is asked. */
#define MIN_TIMER_PERIOD	10000

/* So many quanta too much on hits make a storm. Starting a program does not. */
#define STORM_QUANTA		4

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

	if (event->overhead_active == active)
		return;

	event->overhead_active = active;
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

/* Under the CPU's lock. */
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

	cpu->window_start = earning;
	WRITE_ONCE(cpu->scale, perf_window_scale(&window, cpu->scale, ppm));

	debt -= min(debt, mul_u64_u32_div(window.profiled, ppm, 2 * PERF_OVERHEAD_PPM_MAX));
	cpu->hit_debt = cpu->in_storm ? 0 : min(debt, limit);
	cpu->hit_limit = limit - cpu->hit_debt;
}

/* For the thread that pauses tracepoints. Interrupts are disabled. */
void perf_budget_end_window(struct perf_budget *budget)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);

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

void perf_budget_charge(struct perf_budget *budget, struct perf_event *event,
			const struct perf_budget_cost *cost, u64 now)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	bool unknown = cost->sampling && !event->overhead_active;
	u64 ns = cost->sampling + cost->hit + cost->fixed;

	local64_add(ns, &cpu->spent);
	if (perf_budget_owes(budget, cpu, ns)) {
		local64_add(cost->sampling, &cpu->sampling);
		local64_add(cost->fixed, &cpu->fixed);
		if (local64_add_return(cost->hit, &cpu->hits) > READ_ONCE(cpu->hit_limit)) {
			/* Once for each window. */
			WRITE_ONCE(cpu->hit_limit, U64_MAX);
			perf_pause_kick(budget->pause);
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

	event->overhead_scale = scale;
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

/* @event is about to be added to its PMU, or has left it. Interrupts are disabled. */
void perf_budget_moved(struct perf_budget *budget, struct perf_event *event, bool active)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	u32 scale = READ_ONCE(cpu->scale);

	if (perf_budget_lock(cpu)) {
		perf_budget_set_active(cpu, event, active);
		perf_budget_unlock(cpu);
	}

	if (!active || event->overhead_scale || !is_sampling_event(event) || event->attr.freq)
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

	event->overhead_scale = this_cpu_read(budget->cpus->scale);
	return perf_scale_period(period, event->overhead_scale) - period;
}

int perf_budget_check(struct perf_event *event, const struct perf_overhead_query *query)
{
	struct perf_event_attr *attr = &event->attr;

	/* Pausing patches the kernel's text again and again. */
	if (query->flags & PERF_OVERHEAD_MAY_PAUSE) {
		if (!perf_pause_possible(event))
			return -EOPNOTSUPP;
		if (!perfmon_capable())
			return -EACCES;
	}

	if (!is_sampling_event(event) ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
		return 0;

	/* Without it, a reader would take every sample for as many events as were asked. */
	if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
		return -EINVAL;

	/* Keeps the PMU from being taken away. */
	guard(mutex)(&event->mmap_mutex);
	if (READ_ONCE(event->state) < PERF_EVENT_STATE_EXIT)
		return -ENODEV;

	if (!(event->pmu->capabilities & PERF_PMU_CAP_BUDGET))
		return -EOPNOTSUPP;

	/*
	 * Hardware that reloads a fixed period by itself would go on with the
	 * old one. Intel's automatic counter reload is asked for in config2.
	 */
	if (!attr->freq && !is_software_event(event) &&
	    (attr->precise_ip || attr->sample_period == 1 || attr->config2))
		return -EOPNOTSUPP;

	return has_aux(event) || attr->sigtrap ? -EOPNOTSUPP : 0;
}

static struct perf_budget *perf_budget_alloc(u32 ppm)
{
	struct perf_budget *budget __free(kfree) = kzalloc_obj(*budget, GFP_KERNEL_ACCOUNT);
	int cpu;

	if (!budget)
		return NULL;

	budget->cpus = alloc_percpu_gfp(struct perf_budget_cpu, GFP_KERNEL_ACCOUNT);
	if (!budget->cpus)
		return NULL;

	for_each_possible_cpu(cpu) {
		struct perf_budget_cpu *state = per_cpu_ptr(budget->cpus, cpu);

		state->scale = PERF_SCALE_ONE;
		state->hit_limit = STORM_QUANTA * perf_window_quantum(ppm);
		prandom_seed_state(&state->random, get_random_u64());
		perf_gate_open_for_good(&state->gate);
	}

	refcount_set(&budget->users, 1);
	perf_budget_watch_idle();
	return_ptr(budget);
}

static void perf_budget_free_rcu(struct rcu_head *rcu)
{
	struct perf_budget *budget = container_of(rcu, struct perf_budget, rcu);

	free_percpu(budget->cpus);
	kfree(budget);
}

/* The account's event is off its CPU for good, and so are its children. */
void perf_budget_leave(struct perf_overhead *overhead)
{
	struct perf_budget *budget = overhead->budget;

	perf_budget_forbid_skips(overhead);
	if (overhead->probe)
		perf_pause_leave(overhead);

	if (!refcount_dec_and_test(&budget->users))
		return;

	if (budget->pause)
		perf_pause_stop(budget->pause);
	perf_budget_unwatch_idle();
	call_rcu(&budget->rcu, perf_budget_free_rcu);
}

void perf_budget_read(struct perf_budget *budget, struct perf_overhead_query *query)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_budget_cpu *state = per_cpu_ptr(budget->cpus, cpu);

		/* The clock of a CPU whose events have just started may be ahead of this one's. */
		query->budget_time += max_t(s64, perf_budget_profiled(state, sched_clock()), 0);
		query->budget_spent += local64_read(&state->spent);
	}
}

static int perf_budget_share(struct perf_overhead *overhead, int fd)
{
	struct file *file = perf_event_get(fd);
	struct perf_budget *budget;
	int err = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);

	/* A privileged account's kernel-mode hits would show in the other's periods. */
	budget = perf_budget_of(file->private_data);
	if (!budget) {
		err = -ENOENT;
	} else if (perf_overhead_forbidden(perf_overhead_of(file->private_data))) {
		err = -EACCES;
	} else if (overhead->budget) {
		err = overhead->budget == budget ? 0 : -EBUSY;
	} else {
		refcount_inc(&budget->users);
		/* As in perf_budget_change(). */
		smp_store_release(&overhead->budget, budget);
	}

	fput(file);
	return err;
}

static int perf_budget_change(struct perf_overhead *overhead,
			      const struct perf_overhead_query *query)
{
	struct perf_budget *budget = overhead->budget ?: perf_budget_alloc(query->budget_ppm);

	if (!budget)
		return -ENOMEM;

	/* A hook that sees some of the old and some of the new gets one window wrong. */
	WRITE_ONCE(budget->ppm, query->budget_ppm);
	WRITE_ONCE(budget->interrupt_ns, query->interrupt_ns);
	WRITE_ONCE(budget->reader_ns, query->reader_ns);
	WRITE_ONCE(budget->quantum, perf_window_quantum(query->budget_ppm));
	WRITE_ONCE(budget->length, perf_window_length(query->budget_ppm));

	/* Publishes a complete budget to the hooks, which follow the pointer. */
	smp_store_release(&overhead->budget, budget);
	return 0;
}

/* Under perf_overhead_mutex. */
int perf_budget_set(struct perf_event *event, const struct perf_overhead_query *query)
{
	struct perf_overhead *overhead = event->overhead;
	int err;

	if (query->flags & PERF_OVERHEAD_SHARE_BUDGET)
		err = perf_budget_share(overhead, query->budget_fd);
	else
		err = perf_budget_change(overhead, query);
	if (err)
		return err;

	WRITE_ONCE(overhead->entry_ns, query->entry_ns);
	WRITE_ONCE(overhead->step_ns, query->step_ns);
	WRITE_ONCE(overhead->skip_ns, query->skip_ns);
	if (query->skip_ns)
		perf_budget_allow_skips(overhead);

	if (query->flags & PERF_OVERHEAD_MAY_PAUSE && !overhead->probe)
		return perf_pause_join(overhead);
	return 0;
}
