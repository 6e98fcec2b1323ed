/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TOP_COST_H
#define __PERF_TOP_COST_H

#include "cost-meter.h"

/* What perf top costs, for its header. */
struct top_cost {
	struct cost_meter meter;
	/* The meter's totals when @percent was worked out. */
	u64 ns, profiled, elapsed;
	/* Of the last interval. The thread that displays reads these. */
	float percent;
	bool known, idle;
};

int top_cost__start(struct top_cost *cost, struct evlist *evlist, struct target *target,
		    int delay_secs);
void top_cost__poll(struct top_cost *cost);
int top_cost__scnprintf(const struct top_cost *cost, char *bf, size_t size);

#endif /* __PERF_TOP_COST_H */
