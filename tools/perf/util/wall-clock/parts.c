// SPDX-License-Identifier: GPL-2.0
/*
 * A sample of a wall-clock profile stands for the period before its time, which may be
 * an hour. Where a reader divides time, it gets the sample in parts that each lie on one side.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "parts.h"
#include "state.h"
#include "util/sample.h"
#include "util/sort.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

static struct perf_time_interval *windows;
static int nr_windows;

/* Those of --time. */
void wall_clock__set_windows(const struct perf_time_interval *chosen, int nr)
{
	free(windows);
	windows = memdup(chosen, nr * sizeof(*chosen));
	nr_windows = windows ? nr : 0;
}

static bool sorts_by_time(void)
{
	return symbol_conf.time_quantum &&
	       (strstr(sort_order ?: "", "time") || strstr(field_order ?: "", "time"));
}

/* The first instant after @start and before @end at which time is divided; or else @end. */
static u64 next_cut(u64 start, u64 end)
{
	u64 quantum = symbol_conf.time_quantum;
	bool wanted = !nr_windows;

	for (int i = 0; i < nr_windows; i++) {
		if (windows[i].start > start)
			end = min(end, windows[i].start);
		else if (!windows[i].end || windows[i].end > start)
			wanted = true;
		if (windows[i].end > start)
			end = min(end, windows[i].end);
	}

	return wanted && sorts_by_time() ? min(end, start - start % quantum + quantum) : end;
}

/* Makes @sample the next part of @rest. Returns false if that is the last. */
bool wall_clock__cut_part(struct evsel *evsel, struct perf_sample *sample, struct wall_rest *rest)
{
	u64 start = rest->time - rest->period, cut = rest->time;

	sample->time = rest->time;
	sample->period = rest->period;
	if (evsel__is_wall_clock(evsel) && start < rest->time)
		cut = next_cut(start, rest->time);
	if (cut == rest->time)
		return false;

	sample->time = cut - 1;
	sample->period = cut - start;
	rest->period -= sample->period;
	return true;
}
