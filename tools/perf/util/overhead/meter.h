/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_METER_H
#define __PERF_OVERHEAD_METER_H

#include "estimate.h"
#include "table.h"
#include "util/periodic.h"
#include "util/synthetic-events.h"

struct option;
struct target;

/* Collects the costs of a set of open events, and perf's own. */
struct overhead_meter {
	bool enabled;
	struct periodic series;
	/* Of a budget that the costs are held to, or 0. It is recorded with them. */
	u32 budget_ppm;
	/* Where records go, if anywhere. */
	const struct perf_tool *tool;
	perf_event__handler_t process;

	struct overhead_table table;
	struct evlist *evlist;
	/* Events on a task all run for the same time, whichever CPU they are for. */
	bool per_task;
	struct overhead_estimates estimates;
	/* By the index of the event. */
	const struct overhead_estimate **estimate_of;
	/* What each file descriptor has given so far; NULL if the kernel keeps no accounts. */
	struct kernel_overhead *collected;
	size_t nr_fds;
	/* The events that perf opens for itself, and what each of their descriptors has given. */
	struct evlist *side_band;
	struct kernel_overhead *side_band_collected;
	u64 profiled, collected_at, helpers;
	/* Not yet collected. Any thread may add to these. */
	struct perf_overhead_total own[PERF_USER_OVERHEAD_NR];
};

/* A stretch of one thread's CPU time. */
struct overhead_span {
	u64 start, charged;
};

int overhead_meter__parse_interval(const struct option *opt, const char *text, int unset);
int overhead_meter__config(struct overhead_meter *meter, const char *name, const char *value);
void overhead_meter__configure(struct overhead_meter *meter, struct evlist *evlist, bool sampling);

int overhead_meter__start(struct overhead_meter *meter, struct evlist *evlist,
			  struct target *target);
int overhead_meter__add_side_band(struct overhead_meter *meter, struct evlist *side_band);
void overhead_meter__started(struct overhead_meter *meter);
int overhead_meter__announce(struct overhead_meter *meter);
int overhead_meter__collect(struct overhead_meter *meter);
int overhead_meter__poll(struct overhead_meter *meter);
int overhead_meter__timeout(const struct overhead_meter *meter, int timeout);
void overhead_meter__exit(struct overhead_meter *meter);

struct overhead_span overhead_meter__begin(const struct overhead_meter *meter);
u64 overhead_meter__end(struct overhead_meter *meter, enum perf_user_overhead_type type,
			struct overhead_span span);
u64 overhead_meter__own_ns(const struct overhead_meter *meter);
void overhead_meter__add_helper(struct overhead_meter *meter, enum perf_user_overhead_type type,
				u64 ns);

#endif /* __PERF_OVERHEAD_METER_H */
