/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_PARTS_H
#define __PERF_WALL_CLOCK_PARTS_H

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;
struct perf_time_interval;

/* What has yet to be delivered of a sample. It starts as the whole. */
struct wall_rest {
	u64 time, period;
};

void wall_clock__set_windows(const struct perf_time_interval *windows, int nr);
bool wall_clock__cut_part(struct evsel *evsel, struct perf_sample *sample, struct wall_rest *rest);

#endif /* __PERF_WALL_CLOCK_PARTS_H */
