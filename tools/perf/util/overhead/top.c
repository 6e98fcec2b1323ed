// SPDX-License-Identifier: GPL-2.0
/*
 * Showing what perf top costs, as a share of the CPU time that it profiles.
 */
#include "top.h"

#define OVER_BUDGET	1.25

/* Only a budget that cannot be set is a reason not to run. */
int top_overhead__start(struct top_overhead *cost, struct evlist *evlist, struct target *target,
			int delay_secs)
{
	struct overhead_meter *meter = &cost->meter;

	meter->series.interval_ms = meter->enabled ? delay_secs * MSEC_PER_SEC / 2 : 0;
	if (!overhead_meter__start(meter, evlist, target))
		return 0;

	meter->enabled = false;
	return meter->budget_ppm ? -1 : 0;
}

void top_overhead__poll(struct top_overhead *cost)
{
	const struct overhead_table *table = &cost->meter.table;
	u64 ns, profiled, elapsed;

	overhead_meter__poll(&cost->meter);
	elapsed = overhead_table__user(table, ELAPSED).ns - cost->elapsed;
	if (!elapsed || elapsed < cost->meter.series.interval_ms * NSEC_PER_MSEC / 2)
		return;

	ns = overhead_table__ns_after_start(table) - cost->ns;
	profiled = overhead_table__user(table, PROFILED).ns - cost->profiled;
	cost->ns += ns;
	cost->profiled += profiled;
	cost->elapsed += elapsed;

	cost->idle = profiled < OVERHEAD_LEAST_CPUS * elapsed;
	cost->percent = 100.0 * ns / (cost->idle ? elapsed : profiled);
	cost->known = true;
}

int top_overhead__scnprintf(const struct top_overhead *cost, char *bf, size_t size)
{
	double budget = 100.0 * cost->meter.budget_ppm / PERF_OVERHEAD_PPM_MAX;
	bool over = budget && cost->percent > OVER_BUDGET * budget;

	if (!cost->known)
		return 0;

	return scnprintf(bf, size, " cost: %.2f%%%s%s%s", cost->percent,
			 cost->idle ? " of a CPU" : "",
			 cost->meter.table.has_kernel ? "" : " in perf",
			 over ? ", over budget" : "");
}
