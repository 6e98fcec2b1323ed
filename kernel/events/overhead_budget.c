// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the cost of a set of events to a share of the time that they profile.
 *
 * Each CPU has a scale, which all of the events divide their rates by. It is
 * chosen from past cost alone, and every sample's period is what it stands for,
 * so the weights in a profile stay unbiased.
 */
#include <linux/cleanup.h>
#include <linux/file.h>
#include <linux/percpu.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/refcount.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <asm/local64.h>

#include "overhead_control.h"

/* The shortest period that cpu-clock and task-clock run with, whatever is asked. */
#define MIN_TIMER_PERIOD	10000

struct perf_budget_cpu {
	local64_t sampling, fixed;
	u32 scale;
	struct rnd_state random;

	/* Guards the rest against NMIs, which leave it alone if they find this set. */
	bool busy;
	unsigned int nr_active;
	/* The window's profiled time, less the clock's reading while nr_active is not 0. */
	u64 profiled;
};

struct perf_budget {
	struct perf_budget_cpu __percpu *cpus;
	u32 ppm, interrupt_ns;
	/* These follow from ppm. */
	u64 quantum, length;
	refcount_t users;
	struct rcu_head rcu;
};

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
	if (event->overhead_active == active)
		return;

	event->overhead_active = active;
	if (active && !cpu->nr_active++)
		cpu->profiled -= sched_clock_noinstr();
	else if (!active && !--cpu->nr_active)
		cpu->profiled += sched_clock_noinstr();
}

static bool perf_budget_window_over(struct perf_budget *budget, struct perf_budget_cpu *cpu,
				    u64 now)
{
	return local64_read(&cpu->sampling) >= budget->quantum ||
	       (s64)(cpu->profiled + (cpu->nr_active ? now : 0)) >= (s64)budget->length;
}

static void perf_budget_review(struct perf_budget *budget, struct perf_budget_cpu *cpu,
			       struct perf_event *event)
{
	struct perf_window window;
	u64 now;

	/* Only an NMI can then find the lock taken, and moves are never made from one. */
	guard(irqsave)();
	if (!perf_budget_lock(cpu))
		return;

	/* It was already running when it joined the budget. */
	if (event && event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == smp_processor_id())
		perf_budget_set_active(cpu, event, true);

	now = cpu->nr_active ? sched_clock_noinstr() : 0;
	if (perf_budget_window_over(budget, cpu, now)) {
		window.profiled = max_t(s64, cpu->profiled + now, 0);
		window.sampling = local64_xchg(&cpu->sampling, 0);
		window.fixed = local64_xchg(&cpu->fixed, 0);
		cpu->profiled = -now;
		WRITE_ONCE(cpu->scale,
			   perf_window_scale(&window, cpu->scale, READ_ONCE(budget->ppm)));
	}

	perf_budget_unlock(cpu);
}

void perf_budget_charge(struct perf_budget *budget, struct perf_event *event, u64 sampling,
			u64 fixed, u64 now)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	bool unknown = sampling && !event->overhead_active;

	local64_add(sampling, &cpu->sampling);
	local64_add(fixed, &cpu->fixed);
	if (unknown || perf_budget_window_over(budget, cpu, now))
		perf_budget_review(budget, cpu, unknown ? event : NULL);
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

	if (seen)
		local64_add(READ_ONCE(budget->interrupt_ns), &cpu->sampling);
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

/*
 * A software event that reports its period samples every hit. Keep one in so
 * many at random, and give it the weight of them all. Carrying the weight of the
 * skipped hits over to the next sample would credit them to the wrong code.
 */
bool perf_budget_skip(struct perf_budget *budget, struct perf_event *event,
		      struct perf_sample_data *data)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(budget->cpus);
	u32 scale = round_up(READ_ONCE(cpu->scale), PERF_SCALE_ONE), one_in;

	if (event->attr.freq)
		return false;

	one_in = min_t(u64, perf_scale_period(event->attr.sample_period, scale), U32_MAX);
	if (one_in > 1 && reciprocal_scale(prandom_u32_state(&cpu->random), one_in))
		return true;

	data->period *= one_in;
	event->overhead_scale = scale;
	return false;
}

int perf_budget_check(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!is_sampling_event(event) ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
		return 0;

	/* Without it, a reader would take every sample for as many events as were asked. */
	if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
		return -EINVAL;

	/* Hardware that reloads a fixed period by itself would go on with the old one. */
	if (!attr->freq && !is_software_event(event) &&
	    (attr->precise_ip || attr->sample_period == 1))
		return -EOPNOTSUPP;

	return has_aux(event) || attr->sigtrap ? -EOPNOTSUPP : 0;
}

static struct perf_budget *perf_budget_alloc(void)
{
	struct perf_budget *budget __free(kfree) = kzalloc(sizeof(*budget), GFP_KERNEL_ACCOUNT);
	int cpu;

	if (!budget)
		return NULL;

	budget->cpus = alloc_percpu_gfp(struct perf_budget_cpu, GFP_KERNEL_ACCOUNT);
	if (!budget->cpus)
		return NULL;

	for_each_possible_cpu(cpu) {
		per_cpu_ptr(budget->cpus, cpu)->scale = PERF_SCALE_ONE;
		prandom_seed_state(&per_cpu_ptr(budget->cpus, cpu)->random, get_random_u64());
	}

	refcount_set(&budget->users, 1);
	return_ptr(budget);
}

static void perf_budget_free_rcu(struct rcu_head *rcu)
{
	struct perf_budget *budget = container_of(rcu, struct perf_budget, rcu);

	free_percpu(budget->cpus);
	kfree(budget);
}

void perf_budget_put(struct perf_budget *budget)
{
	if (refcount_dec_and_test(&budget->users))
		call_rcu(&budget->rcu, perf_budget_free_rcu);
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
		/* As in perf_budget_set(). */
		smp_store_release(&overhead->budget, budget);
	}

	fput(file);
	return err;
}

/* Under perf_overhead_mutex. */
int perf_budget_set(struct perf_overhead *overhead, const struct perf_overhead_query *query)
{
	struct perf_budget *budget;

	if (query->flags & PERF_OVERHEAD_SHARE_BUDGET)
		return perf_budget_share(overhead, query->budget_fd);

	budget = overhead->budget ?: perf_budget_alloc();
	if (!budget)
		return -ENOMEM;

	/* A hook that sees some of the old and some of the new gets one window wrong. */
	WRITE_ONCE(budget->ppm, query->budget_ppm);
	WRITE_ONCE(budget->interrupt_ns, query->interrupt_ns);
	WRITE_ONCE(budget->quantum, perf_window_quantum(query->budget_ppm));
	WRITE_ONCE(budget->length, perf_window_length(query->budget_ppm));

	/* Publishes a complete budget to the hooks, which follow the pointer. */
	smp_store_release(&overhead->budget, budget);
	return 0;
}
