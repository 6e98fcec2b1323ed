/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_BUDGET_H
#define _KERNEL_EVENTS_BUDGET_H

#include <linux/irq_work.h>
#include <linux/prandom.h>
#include <linux/refcount.h>
#include <asm/local64.h>

#include "budget_control.h"

/* So many quanta too much on hits make a storm. Starting a program does not. */
#define STORM_QUANTA		4

struct perf_pause;

/*
 * Which hits of a tracepoint that may be paused count, by perf_budget_own_time().
 * While there is no storm, all do, and weigh 1.
 */
struct perf_gate {
	u64 start, length;
	u32 weight;
};

/* A CPU writes only its own. */
struct perf_budget_cpu {
	/* What the present window has cost, as in struct perf_budget_cost. */
	local64_t sampling, hits, fixed;
	/* All that has been charged, but for the reader. */
	local64_t spent;
	u32 scale;
	struct rnd_state random;
	struct perf_gate gate;
	/* By how much hits have been over their part of the budget, and how much makes a storm. */
	u64 hit_debt, hit_limit;
	/* In a storm, windows end when the probes go off, and at no other time. */
	bool in_storm;

	/* Guards the rest against NMIs, which leave it alone if they find this set. */
	bool busy;
	unsigned int nr_active;
	/* Both watches run while nr_active is not 0, the second by perf_budget_work_clock(). */
	atomic64_t profiled, earning;
	/* By the second watch. */
	u64 window_start;
	/* How much of this CPU's idle time has been spent or has expired. */
	u64 idle_used;
};

struct perf_budget {
	struct perf_budget_cpu __percpu *cpus;
	u32 ppm, interrupt_ns, reader_ns;
	/* These follow from ppm. */
	u64 quantum, length;
	/* Both are set once, before the first account gets a probe. */
	struct perf_pause *pause;
	struct irq_work on_overrun;
	/* The hits of such accounts have cost too much. */
	bool overrun;
	refcount_t users;
	struct rcu_head rcu;
};

DECLARE_PER_CPU(atomic64_t, perf_budget_idle_watch);

static inline u64 perf_budget_profiled(struct perf_budget_cpu *cpu, u64 now)
{
	return perf_watch_read(&cpu->profiled, now);
}

/* Stands still while this CPU is idle. */
static inline u64 perf_budget_work_clock(u64 now)
{
	return now - perf_watch_read(this_cpu_ptr(&perf_budget_idle_watch), now);
}

/* The profiled time that has earned budget. Only for this CPU. */
static inline u64 perf_budget_earning(struct perf_budget_cpu *cpu, u64 now)
{
	return perf_watch_read(&cpu->earning, perf_budget_work_clock(now));
}

/* The profiled time in which the profiled code got on with its own work. */
static inline u64 perf_budget_own_time(struct perf_budget_cpu *cpu, u64 now)
{
	return perf_budget_profiled(cpu, now) - local64_read(&cpu->spent);
}

static inline void perf_gate_open_for_good(struct perf_gate *gate)
{
	*gate = (struct perf_gate){ .length = U64_MAX, .weight = 1 };
}

void perf_budget_end_window(struct perf_budget *budget);
void perf_budget_watch_idle(void);
void perf_budget_unwatch_idle(void);
bool perf_budget_idle_pays(struct perf_budget *budget, struct perf_budget_cpu *cpu, u64 ns);
void perf_budget_allow_skips(struct perf_overhead *overhead);
void perf_budget_forbid_skips(struct perf_overhead *overhead);

#ifdef CONFIG_PERF_EVENTS_PAUSE
bool perf_pause_possible(struct perf_event *event);
int perf_pause_join(struct perf_overhead *overhead);
void perf_pause_leave(struct perf_overhead *overhead);
void perf_pause_stop(struct perf_pause *pause);
#else
static inline bool perf_pause_possible(struct perf_event *event)
{
	return false;
}

static inline int perf_pause_join(struct perf_overhead *overhead)
{
	return -EOPNOTSUPP;
}

static inline void perf_pause_leave(struct perf_overhead *overhead) { }
static inline void perf_pause_stop(struct perf_pause *pause) { }
#endif

#endif /* _KERNEL_EVENTS_BUDGET_H */
