/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_METER_H
#define __PERF_COST_METER_H

#include "cost-budget.h"
#include "cost-estimate.h"
#include "cost-table.h"
#include "periodic.h"
#include "synthetic-events.h"

struct option;
struct record_opts;
struct target;

/* Collects the costs of a set of open events, and perf's own. */
struct cost_meter {
	bool enabled;
	struct cost_budget budget;
	struct periodic series;
	/* The command has its own way to say that the budget does not hold. */
	bool silent;
	/* Where records go, if anywhere. */
	const struct perf_tool *tool;
	perf_event__handler_t process;

	struct cost_table table;
	struct evlist *evlist;
	/* Events on a task all run for the same time, whichever CPU they are for. */
	bool per_task;
	struct cost_estimates estimates;
	/* By the index of the event. */
	const struct cost_estimate **estimate_of;
	/* What each file descriptor has given so far; NULL if the kernel keeps no accounts. */
	struct kernel_costs *collected;
	size_t nr_fds;
	u64 profiled, collected_at, helpers;
	/* Not yet collected. Any thread may add to these. */
	struct perf_overhead_total own[PERF_USER_OVERHEAD_NR];
};

/* A stretch of one thread's CPU time. */
struct cost_span {
	u64 start, charged;
};

int cost_meter__parse_budget(const struct option *opt, const char *text, int unset);
int cost_meter__parse_interval(const struct option *opt, const char *text, int unset);
int cost_meter__config(struct cost_meter *meter, const char *name, const char *value);
int cost_meter__configure(struct cost_meter *meter, struct evlist *evlist,
			  struct record_opts *opts);

int cost_meter__start(struct cost_meter *meter, struct evlist *evlist, struct target *target);
void cost_meter__started(struct cost_meter *meter);
int cost_meter__announce(struct cost_meter *meter);
int cost_meter__collect(struct cost_meter *meter);
int cost_meter__poll(struct cost_meter *meter);
int cost_meter__timeout(const struct cost_meter *meter, int timeout);
void cost_meter__exit(struct cost_meter *meter);

struct cost_span cost_meter__begin(const struct cost_meter *meter);
u64 cost_meter__end(struct cost_meter *meter, enum perf_user_overhead_type type,
		    struct cost_span span);
struct cost_span cost_meter__begin_drain(const struct cost_meter *meter);
void cost_meter__drained(struct cost_meter *meter, struct cost_span span, size_t bytes);
void cost_meter__add_helper(struct cost_meter *meter, enum perf_user_overhead_type type, u64 ns);

#endif /* __PERF_COST_METER_H */
