/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_TOP_H
#define __PERF_OVERHEAD_TOP_H

#include "meter.h"

/* What perf top costs, for its header. */
struct top_overhead {
	struct overhead_meter meter;
	/* The meter's totals when @percent was worked out. */
	u64 ns, profiled, elapsed;
	/* Of the last interval. The thread that displays reads these. */
	float percent;
	bool known, idle;
};

int top_overhead__start(struct top_overhead *cost, struct evlist *evlist, struct target *target,
			int delay_secs);
void top_overhead__poll(struct top_overhead *cost);
int top_overhead__scnprintf(const struct top_overhead *cost, char *bf, size_t size);

#endif /* __PERF_OVERHEAD_TOP_H */
