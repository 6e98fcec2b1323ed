/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic of a budget: from what sampling has just cost to how much less of it to do. */
#ifndef _KERNEL_EVENTS_BUDGET_CONTROL_H
#define _KERNEL_EVENTS_BUDGET_CONTROL_H

#include <linux/minmax.h>
#include <linux/time64.h>

#include "overhead.h"

#define PERF_SCALE_MAX		(PERF_SCALE_ONE << 16)
#define PERF_SCALE_STEP		8

/* A window ends when this much time's worth of the budget has been spent, or earned. */
#define PERF_WINDOW_NS		(10 * NSEC_PER_MSEC)
/* However small the budget, a window needs room for enough samples to average over. */
#define PERF_WINDOW_MIN_COST_NS	(100 * NSEC_PER_USEC)

/* What happened on one CPU since the scale was last chosen. */
struct perf_window {
	/* For how long any of the budget's events was active, and the CPU was not idle. */
	u64 profiled;
	/* The cost that falls with the rate, and the cost that does not. */
	u64 sampling, fixed;
};

static inline u64 perf_window_quantum(u32 ppm)
{
	return max_t(u64, (u64)ppm * (PERF_WINDOW_NS / PERF_OVERHEAD_PPM_MAX),
		     PERF_WINDOW_MIN_COST_NS);
}

/* The profiled time in which a quantum is earned. */
static inline u64 perf_window_length(u32 ppm)
{
	return div_u64(perf_window_quantum(ppm) * PERF_OVERHEAD_PPM_MAX, ppm);
}

/*
 * Has a window that is @elapsed long spent enough to be judged? Not while it is little more
 * than the later parts of one dear sample: those would look like a storm. It has no branch.
 */
static inline bool perf_window_is_spent(u64 sampling, s64 elapsed, u64 quantum)
{
	return (sampling >= quantum) & (elapsed / 2 >= (s64)sampling);
}

/*
 * The scale under which @window would have been on budget. Samples always get
 * half of the budget: taking none would not save a budget that tracepoint hits
 * have used up, and would leave nothing to say which ones those were.
 */
static inline u32 perf_window_scale(const struct perf_window *window, u32 scale, u32 ppm)
{
	u64 earned = mul_u64_u32_div(window->profiled, ppm, PERF_OVERHEAD_PPM_MAX);
	u64 allowed = max_t(u64, earned - min(window->fixed, earned / 2), 1);
	u64 wanted =
		div64_u64(min_t(u64, window->sampling, U32_MAX) * scale + allowed - 1, allowed);

	/*
	 * Down by steps, since a window without samples says nothing about their cost. Up by
	 * steps, or one sample that a hypervisor has paused would stop a timer for seconds.
	 */
	return clamp_t(u64, wanted, max(scale / 4, PERF_SCALE_ONE),
		       min_t(u64, (u64)scale * PERF_SCALE_STEP, PERF_SCALE_MAX));
}

/* Periods have to leave the top bit clear. */
static inline u64 perf_scale_period(u64 period, u32 scale)
{
	if (period > S64_MAX / (PERF_SCALE_MAX >> PERF_SCALE_SHIFT))
		return period;

	return mul_u64_u32_shr(period, scale, PERF_SCALE_SHIFT);
}

#endif /* _KERNEL_EVENTS_BUDGET_CONTROL_H */
