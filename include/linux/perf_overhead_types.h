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
};

#endif /* _LINUX_PERF_OVERHEAD_TYPES_H */
