// SPDX-License-Identifier: GPL-2.0
/*
 * Which hits of a tracepoint or a software event a budget keeps.
 *
 * It keeps one, at random, in each block of so many, and gives it the weight of
 * them all. Every hit then has the same chance, so no code is favoured, and the
 * periods add up to the count but for the last block.
 */
#include <linux/export.h>
#include <linux/perf_budget.h>
#include <linux/sched/clock.h>

#include "budget.h"

#define STORM_SCALE	(16 * PERF_SCALE_ONE)

DEFINE_STATIC_KEY_FALSE(perf_budget_skip_key);
EXPORT_SYMBOL_GPL(perf_budget_skip_key);

/* Whether such an event wants a hit can be told without its record or its registers. */
void perf_budget_allow_skips(struct perf_overhead *overhead)
{
	struct perf_event *event = overhead->event;

	if (overhead->skips || event->attr.exclude_kernel)
		return;

	static_branch_inc(&perf_budget_skip_key);
	WRITE_ONCE(overhead->skips, true);
}

void perf_budget_forbid_skips(struct perf_overhead *overhead)
{
	if (overhead->skips)
		static_branch_dec(&perf_budget_skip_key);
}

/*
 * In a storm, counts rest on the time that is left between hits once their cost is
 * taken off. A sample costs many times that, so samples must be few for their error
 * not to swamp it.
 */
static u32 perf_block_scale(struct perf_budget_cpu *cpu)
{
	return max(READ_ONCE(cpu->scale), READ_ONCE(cpu->in_storm) * STORM_SCALE);
}

/* @left is what remains of the block before. */
static void perf_block_start(struct perf_event *event, struct perf_budget_cpu *cpu, u32 left)
{
	u32 scale = round_up(perf_block_scale(cpu), PERF_SCALE_ONE);
	u32 one_in = min_t(u64, perf_scale_period(event->attr.sample_period, scale), S32_MAX);
	u32 pick = reciprocal_scale(prandom_u32_state(&cpu->random), one_in);

	event->cost->block.before = left + pick;
	event->cost->block.after = one_in - pick - 1;
	event->cost->block.one_in = one_in;
	event->cost->block.scale = scale;
}

/* A long block from a storm must not swallow the rare hits that come after it. */
static bool perf_block_is_stale(struct perf_event *event, struct perf_budget_cpu *cpu)
{
	return event->cost->block.scale / 2 > perf_block_scale(cpu) + PERF_SCALE_ONE;
}

/* For how many hits this one stands as far as pauses go. It may be none. */
static u32 perf_gate_weight(struct perf_overhead *overhead, struct perf_budget_cpu *cpu, u64 now)
{
	bool inside = perf_budget_own_time(cpu, now) - cpu->gate.start < cpu->gate.length;
	u32 weight = inside * cpu->gate.weight;

	/* Worked out in any case, so that a hit takes as long with a gate as without. */
	OPTIMIZER_HIDE_VAR(weight);
	return READ_ONCE(overhead->probe) ? weight : 1;
}

/* For a hit that has been counted once, and whose record has been built. */
bool perf_budget_skip(struct perf_overhead *overhead, struct perf_event *event,
		      struct perf_sample_data *data)
{
	struct perf_budget_cpu *cpu = this_cpu_ptr(overhead->budget->cpus);
	u32 weight;

	if (event->attr.freq)
		return false;

	weight = perf_gate_weight(overhead, cpu, sched_clock_noinstr());
	local64_add(data->period * ((s64)weight - 1), &event->count);
	if (!weight)
		return true;

	if (!event->cost->block.one_in || perf_block_is_stale(event, cpu))
		perf_block_start(event, cpu, 0);
	if (event->cost->block.before) {
		event->cost->block.before--;
		return true;
	}

	data->period *= (u64)event->cost->block.one_in * weight;
	event->cost->scale = min_t(u64, (u64)event->cost->block.scale * weight, U32_MAX);
	perf_block_start(event, cpu, event->cost->block.after);
	return false;
}

#ifdef CONFIG_EVENT_TRACING
/*
 * The same for a hit whose record has not been built, if one event is all that
 * wants it. Nothing is timed, so this takes the same path in a storm and out of
 * one: the caller's estimate of its cost then holds for both.
 */
bool __perf_budget_skips_hit(struct hlist_head *events, u64 count)
{
	struct hlist_node *first = rcu_dereference_raw(hlist_first_rcu(events));
	struct perf_event *event = hlist_entry_safe(first, struct perf_event, hlist_entry);
	struct perf_budget_cost cost = {};
	struct perf_overhead *overhead;
	struct perf_budget_cpu *cpu;
	u32 weight, before;
	u64 now;

	if (!event || READ_ONCE(first->next) || event->hw.state)
		return false;

	overhead = perf_overhead_of(event);
	if (!overhead || !event->cost->active || !READ_ONCE(overhead->skips) ||
	    READ_ONCE(overhead->event->filter))
		return false;

	cpu = this_cpu_ptr(overhead->budget->cpus);
	now = sched_clock_noinstr();
	weight = perf_gate_weight(overhead, cpu, now);
	before = READ_ONCE(event->cost->block.before);
	if (weight && (!before || perf_block_is_stale(event, cpu)))
		return false;

	WRITE_ONCE(event->cost->block.before, before - !!weight);
	local64_add(count * weight, &event->count);
	atomic64_inc(&event->cost->totals[PERF_OVERHEAD_SKIP].count);
	perf_budget_cost_of_hit(&cost, overhead, READ_ONCE(overhead->skip_ns));
	perf_budget_charge(overhead->budget, event, &cost, now);
	return true;
}
EXPORT_SYMBOL_GPL(__perf_budget_skips_hit);
#endif
