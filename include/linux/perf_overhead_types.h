/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_OVERHEAD_TYPES_H
#define _LINUX_PERF_OVERHEAD_TYPES_H

#include <linux/atomic.h>
#include <uapi/linux/perf_overhead.h>

struct perf_event;

/*
 * What one event has cost. Each child of an inherited event has its own, so that
 * CPUs do not compete for a cache line, and hands it to the parent when it ends.
 */
struct perf_event_cost {
	struct {
		atomic64_t count;
		atomic64_t ns;
	} totals[PERF_OVERHEAD_MAX];
	/* While a switch or a rotation is being timed: the list of the events that share it. */
	struct perf_event *next_sharer;
	unsigned int shares;

	/* A budget keeps one hit, at random, of each block. That one weighs @one_in. */
	struct {
		u32 before, after;
		u32 one_in, scale;
	} block;

	/* Not 0 while the event is throttled and on a CPU. */
	u64 throttled_since;
	/* On parents only. */
	atomic64_t time_throttled;
};

#endif /* _LINUX_PERF_OVERHEAD_TYPES_H */
