/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_METER_H
#define __PERF_COST_METER_H

#include "cost-table.h"
#include "periodic.h"
#include "synthetic-events.h"

struct option;
struct record_opts;
struct target;

/* Collects the costs of a set of open events, and perf's own. */
struct cost_meter {
	bool enabled;
	u32 budget_ppm;
	struct periodic series;
	/* Where records go, if anywhere. */
	const struct perf_tool *tool;
	perf_event__handler_t process;

	struct cost_table table;
	struct evlist *evlist;
	/* Events on a task all run for the same time, whichever CPU they are for. */
	bool per_task;
	u32 interrupt_ns;
	/* What each file descriptor has given so far; NULL if the kernel keeps no accounts. */
	struct kernel_costs *collected;
	size_t nr_fds;
	u64 profiled;
	/* Not yet collected. Any thread may add to these. */
	struct perf_overhead_total own[PERF_USER_OVERHEAD_NR];
};

int cost_meter__parse_budget(const struct option *opt, const char *text, int unset);
int cost_meter__parse_interval(const struct option *opt, const char *text, int unset);
int cost_meter__configure(struct cost_meter *meter, struct record_opts *opts);

int cost_meter__start(struct cost_meter *meter, struct evlist *evlist, struct target *target);
void cost_meter__started(struct cost_meter *meter);
int cost_meter__collect(struct cost_meter *meter);
void cost_meter__exit(struct cost_meter *meter);

static inline u64 cost_meter__begin(const struct cost_meter *meter)
{
	return meter->enabled ? clock__ns(CLOCK_MONOTONIC) : 0;
}

void cost_meter__end(struct cost_meter *meter, enum perf_user_overhead_type type, u64 begin);

int kernel_costs__read(struct kernel_costs *costs, int fd, struct perf_overhead_query *query);
u32 estimate_interrupt_ns(void);

#endif /* __PERF_COST_METER_H */
