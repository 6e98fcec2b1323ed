// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing a budget's tracepoints in a storm.
 *
 * A thread turns the probes on for short windows at random times. On each CPU, a
 * gate counts the hits in a stretch of the profiled code's own time within that
 * window. It weighs them by how much own time is still unaccounted for, so what a
 * window pays too much or too little is made up for by the next.
 */
#include <linux/cleanup.h>
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/perf_budget.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "budget.h"

#define MIN_WINDOW_NS	(100 * NSEC_PER_USEC)
#define MIN_CYCLE_NS	(10 * NSEC_PER_MSEC)
#define MAX_CYCLE_NS	(4ULL * NSEC_PER_SEC)
/* After a pause was refused, as somebody else needs the tracepoint. */
#define RETRY_NS	(500 * NSEC_PER_MSEC)
/* Fractions are fixed point. */
#define ONE		65536

/* The accounts of one budget that have the same tracepoint. */
struct perf_pause_probe {
	struct list_head node, accounts;
	struct trace_event_call *call;
	int nr_accounts;
};

struct perf_pause_cpu {
	/* Own time: how far it is accounted for, and when the last window opened. */
	u64 paid, opened;
	/* The profiled time and the cost of hits when that window opened; then, their growth. */
	u64 profiled, hits;
	/* The time that earned budget: until that window opened, in it, and in its whole cycle. */
	u64 earning, window_earning, cycle_earning;
	/* How much of a window's profiled time is own time. */
	u32 pace;
};

struct perf_pause {
	struct perf_budget *budget;
	struct task_struct *thread;
	/* Under perf_pause_lock(). */
	struct list_head probes;

	/* The rest is the thread's. */
	struct perf_pause_cpu __percpu *cpus;
	u64 window, cycle, runtime, toggle_cost, grace_period;
	/* How much of its work in a window the worst CPU spends on hits. */
	u32 hit_share;
};

/* A quarter of the budget is for hits, a quarter for the thread, and half for samples. */
static u64 perf_pause_earned(struct perf_pause *pause, u64 time)
{
	return mul_u64_u32_div(time, READ_ONCE(pause->budget->ppm), 4 * PERF_OVERHEAD_PPM_MAX);
}

static u64 perf_pause_time_to_earn(struct perf_pause *pause, u64 cost)
{
	return mul_u64_u32_div(cost, 4 * PERF_OVERHEAD_PPM_MAX, READ_ONCE(pause->budget->ppm));
}

/* These four run on each CPU, with interrupts disabled. */

static void perf_gate_begin_storm(void *data)
{
	struct perf_pause *pause = data;
	struct perf_budget_cpu *cpu = this_cpu_ptr(pause->budget->cpus);
	u64 now = sched_clock(), own = perf_budget_own_time(cpu, now);

	*this_cpu_ptr(pause->cpus) = (struct perf_pause_cpu){
		own, own, .earning = perf_budget_earning(cpu, now), .pace = ONE / 4
	};
	cpu->gate.length = 0;
	WRITE_ONCE(cpu->in_storm, true);
	perf_budget_end_window(pause->budget);
}

static void perf_gate_open(void *data)
{
	struct perf_pause *pause = data;
	struct perf_budget_cpu *cpu = this_cpu_ptr(pause->budget->cpus);
	struct perf_pause_cpu *state = this_cpu_ptr(pause->cpus);
	u64 now = sched_clock(), own = perf_budget_own_time(cpu, now);
	u64 room = max(mul_u64_u32_div(pause->window, state->pace, ONE), 2ULL);
	/* A window also stands for half of the pause after it, which may be the last. */
	s64 owed = own - state->paid + (s64)(own - state->opened) / 2;

	state->opened = own;
	state->cycle_earning = perf_budget_earning(cpu, now) - state->earning;
	state->earning += state->cycle_earning;
	state->profiled = perf_budget_profiled(cpu, now);
	state->hits = local64_read(&cpu->hits);
	WRITE_ONCE(cpu->hit_limit, state->hits + 4 * perf_pause_earned(pause, pause->cycle));
	if (owed <= 0)
		return;

	/* The edges of the window belong to this thread and its interrupts. */
	cpu->gate.start = own + room / 4;
	cpu->gate.weight = min_t(u64, div64_u64(owed, room / 2) + 1, U32_MAX);
	barrier();
	cpu->gate.length = div_u64(owed, cpu->gate.weight);
}

static void perf_gate_close(void *data)
{
	struct perf_pause *pause = data;
	struct perf_budget_cpu *cpu = this_cpu_ptr(pause->budget->cpus);
	struct perf_pause_cpu *state = this_cpu_ptr(pause->cpus);
	u64 now = sched_clock(), own = perf_budget_own_time(cpu, now);

	state->paid += cpu->gate.weight * clamp_t(s64, own - cpu->gate.start, 0, cpu->gate.length);
	cpu->gate.length = 0;

	state->profiled = perf_budget_profiled(cpu, now) - state->profiled;
	state->hits = local64_read(&cpu->hits) - state->hits;
	state->window_earning = perf_budget_earning(cpu, now) - state->earning;
	if ((s64)state->profiled > (s64)pause->window / 4)
		state->pace = clamp_t(s64, div64_s64((own - state->opened) * ONE, state->profiled),
				      ONE / 64, ONE);

	perf_budget_end_window(pause->budget);
	WRITE_ONCE(cpu->hit_limit, U64_MAX);
}

static void perf_gate_end_storm(void *data)
{
	struct perf_pause *pause = data;
	struct perf_budget_cpu *cpu = this_cpu_ptr(pause->budget->cpus);

	perf_budget_end_window(pause->budget);
	WRITE_ONCE(cpu->in_storm, false);
	perf_gate_open_for_good(&cpu->gate);
}

/* Returns false, having done nothing, if somebody else needs one of the probes. */
static bool perf_pause_turn_all_off(struct perf_pause *pause, smp_call_func_t first)
{
	struct perf_pause_probe *probe;
	bool allowed;

	perf_pause_lock();
	allowed = !list_empty(&pause->probes);
	list_for_each_entry(probe, &pause->probes, node)
		allowed &= perf_pause_allowed(probe->call, probe->nr_accounts);

	if (allowed && first)
		on_each_cpu(first, pause, 1);
	list_for_each_entry(probe, &pause->probes, node) {
		if (allowed)
			perf_pause_turn_off(probe->call);
	}
	perf_pause_unlock();

	return allowed;
}

/* perf_pause_lock() keeps @event. */
static void perf_pause_charge(struct perf_pause *pause, struct perf_event *event)
{
	u64 runtime = task_sched_runtime(current), ns = runtime - pause->runtime;
	struct perf_budget_cpu *cpu;

	perf_pause_assert_locked();

	pause->runtime = runtime;
	pause->toggle_cost = pause->toggle_cost ? (3 * pause->toggle_cost + ns) / 4 : 2 * ns;
	atomic64_inc(&event->cost->totals[PERF_OVERHEAD_PAUSE].count);

	guard(irqsave)();
	perf_cost_add(event, PERF_OVERHEAD_PAUSE, ns);

	/* The events of a task were not active meanwhile, so its own time has lost nothing. */
	cpu = this_cpu_ptr(pause->budget->cpus);
	if (!cpu->nr_active) {
		this_cpu_ptr(pause->cpus)->paid -= ns;
		this_cpu_ptr(pause->cpus)->opened -= ns;
	}
}

static int perf_pause_turn_all_on(struct perf_pause *pause)
{
	struct perf_pause_probe *probe;
	int err = 0;

	perf_pause_lock();
	probe = list_first_entry_or_null(&pause->probes, struct perf_pause_probe, node);
	if (probe)
		perf_pause_charge(pause, list_first_entry(&probe->accounts, struct perf_overhead,
							  probe_node)->event);

	list_for_each_entry(probe, &pause->probes, node)
		err = perf_pause_turn_on(probe->call) ?: err;
	perf_pause_unlock();

	return err;
}

/* Until @end by ktime_get_ns(), or until the thread is to stop. */
static void perf_pause_sleep(struct perf_pause *pause, u64 end, bool until_overrun)
{
	ktime_t expires = min_t(u64, end, KTIME_MAX);

	do {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop() || (until_overrun && READ_ONCE(pause->budget->overrun)))
			break;
	} while (schedule_hrtimeout(&expires, HRTIMER_MODE_ABS));

	__set_current_state(TASK_RUNNING);
}

/* Chooses the next cycle and its window. Returns false if the storm is over. */
static bool perf_pause_plan(struct perf_pause *pause, u64 window_took)
{
	u64 share = 0, load = 0, hits_allowed;
	int cpu;

	for_each_online_cpu(cpu) {
		struct perf_pause_cpu *state = per_cpu_ptr(pause->cpus, cpu);
		u64 work = max(state->window_earning, window_took / 64 + 1);

		share = max(share, div64_u64(state->hits * ONE, work));
		load = max(load, div64_u64(state->cycle_earning * ONE, pause->cycle));
	}

	/*
	 * Down by steps, as a window may fall into a lull. Most windows do if the CPUs
	 * work only now and then, so the steps are then smaller.
	 */
	load = load < ONE / 64 ? ONE : clamp_t(u64, load, ONE / 8, ONE);
	pause->hit_share -= DIV_ROUND_UP_ULL(pause->hit_share * load, 4 * ONE);
	pause->hit_share = clamp_t(u64, share, pause->hit_share ?: 1, ONE);

	hits_allowed = max(pause->toggle_cost, (u64)MIN_WINDOW_NS * pause->hit_share / ONE);
	/* If the grace period ended the pauses, they would all be alike. */
	pause->cycle = max(perf_pause_time_to_earn(pause, hits_allowed), 2 * pause->grace_period);
	pause->cycle = clamp_t(u64, pause->cycle, MIN_CYCLE_NS, MAX_CYCLE_NS);
	pause->window = max_t(u64, div_u64(perf_pause_earned(pause, pause->cycle) * ONE,
					   pause->hit_share), MIN_WINDOW_NS);
	return pause->window < pause->cycle / 2 && pause->hit_share > 4;
}

static void perf_pause_end_storm(struct perf_pause *pause)
{
	int cpu;

	/* Nothing runs for the budget on a CPU that is offline. */
	cpus_read_lock();
	on_each_cpu(perf_gate_end_storm, pause, 1);
	for_each_cpu_andnot(cpu, cpu_possible_mask, cpu_online_mask) {
		per_cpu_ptr(pause->budget->cpus, cpu)->in_storm = false;
		perf_gate_open_for_good(&per_cpu_ptr(pause->budget->cpus, cpu)->gate);
	}
	cpus_read_unlock();
}

/* Returns false, having disturbed no other CPU, if the probes may not be paused. */
static bool perf_pause_ride_out(struct perf_pause *pause)
{
	bool storm = true;
	u64 start;

	pause->hit_share = ONE / 2;
	pause->window = MIN_WINDOW_NS;
	pause->cycle = MIN_CYCLE_NS;
	if (!perf_pause_turn_all_off(pause, perf_gate_begin_storm))
		return false;

	do {
		start = ktime_get_ns();

		/* Registering would wait for this, with the slow paths already on. */
		tracepoint_synchronize_unregister();
		pause->grace_period = ktime_get_ns() - start;
		perf_pause_sleep(pause, start + pause->cycle / 2 +
				 get_random_u32_below(pause->cycle), false);

		while (perf_pause_turn_all_on(pause) && !kthread_should_stop())
			perf_pause_sleep(pause, ktime_get_ns() + MIN_CYCLE_NS, false);

		WRITE_ONCE(pause->budget->overrun, false);
		on_each_cpu(perf_gate_open, pause, 1);
		start = ktime_get_ns();
		perf_pause_sleep(pause, start + pause->window, true);
		on_each_cpu(perf_gate_close, pause, 1);
		storm = perf_pause_plan(pause, ktime_get_ns() - start);
	} while (storm && !kthread_should_stop() && perf_pause_turn_all_off(pause, NULL));

	perf_pause_end_storm(pause);
	return true;
}

static int perf_pause_thread(void *data)
{
	struct perf_pause *pause = data;

	/* A window that this thread is late to close costs as much as many. */
	sched_set_fifo_low(current);

	while (!kthread_should_stop()) {
		perf_pause_sleep(pause, U64_MAX, true);

		/* No hit wakes this thread while the overrun is still noted. */
		if (!perf_pause_ride_out(pause))
			perf_pause_sleep(pause, ktime_get_ns() + RETRY_NS, false);

		WRITE_ONCE(pause->budget->overrun, false);
		perf_pause_sleep(pause, ktime_get_ns() + MIN_CYCLE_NS, false);
	}

	return 0;
}

static void perf_pause_wake(struct irq_work *work)
{
	wake_up_process(container_of(work, struct perf_budget, on_overrun)->pause->thread);
}

static int perf_pause_start(struct perf_budget *budget)
{
	struct perf_pause *pause __free(kfree) = kzalloc_obj(*pause, GFP_KERNEL_ACCOUNT);

	if (!pause)
		return -ENOMEM;

	pause->budget = budget;
	INIT_LIST_HEAD(&pause->probes);
	init_irq_work(&budget->on_overrun, perf_pause_wake);
	pause->cpus = alloc_percpu_gfp(struct perf_pause_cpu, GFP_KERNEL_ACCOUNT);
	if (!pause->cpus)
		return -ENOMEM;

	pause->thread = kthread_run(perf_pause_thread, pause, "perf_pause");
	if (IS_ERR(pause->thread)) {
		free_percpu(pause->cpus);
		return PTR_ERR(pause->thread);
	}

	budget->pause = no_free_ptr(pause);
	return 0;
}

/* The budget has no events left. */
void perf_pause_stop(struct perf_pause *pause)
{
	/* A hit that found the last of them may still be about to queue the work. */
	synchronize_rcu();
	irq_work_sync(&pause->budget->on_overrun);
	kthread_stop(pause->thread);
	free_percpu(pause->cpus);
	kfree(pause);
}

/* In frequency mode the core chooses the samples, and knows nothing of weights. */
bool perf_pause_possible(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && is_sampling_event(event) &&
	       !event->attr.freq && perf_pause_suits(event->tp_event);
}

static struct perf_pause_probe *perf_pause_get_probe(struct perf_pause *pause,
						     struct trace_event_call *call)
{
	struct perf_pause_probe *probe;

	list_for_each_entry(probe, &pause->probes, node) {
		if (probe->call == call)
			return probe;
	}

	probe = kzalloc_obj(*probe, GFP_KERNEL_ACCOUNT);
	if (!probe)
		return NULL;

	probe->call = call;
	INIT_LIST_HEAD(&probe->accounts);
	list_add_tail(&probe->node, &pause->probes);
	return probe;
}

int perf_pause_join(struct perf_overhead *overhead)
{
	struct perf_budget *budget = overhead->budget;
	int err = budget->pause ? 0 : perf_pause_start(budget);
	struct perf_pause_probe *probe;

	lockdep_assert_held(&perf_overhead_mutex);

	if (err)
		return err;

	perf_pause_lock();
	probe = perf_pause_get_probe(budget->pause, overhead->event->tp_event);
	if (probe) {
		probe->nr_accounts++;
		list_add_tail(&overhead->probe_node, &probe->accounts);
		/* A hit that sees the probe may wake budget->pause. */
		smp_store_release(&overhead->probe, probe);
	}
	perf_pause_unlock();

	return probe ? 0 : -ENOMEM;
}

/* Before the event lets go of its tracepoint, which sees to it that a pause is forgotten. */
void perf_pause_leave(struct perf_overhead *overhead)
{
	struct perf_pause_probe *probe = overhead->probe;

	perf_pause_lock();
	list_del(&overhead->probe_node);
	if (!--probe->nr_accounts) {
		list_del(&probe->node);
		kfree(probe);
	}
	perf_pause_unlock();
}
