/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_THROTTLE_H
#define __PERF_OVERHEAD_THROTTLE_H

#include "util/synthetic-events.h"

struct evlist;
struct perf_session;

/* For how long the kernel has kept each event from sampling. Zeroes are an empty one. */
struct throttle_table {
	/* By the index of the event. */
	struct throttle_times {
		u64 running, throttled;
	} *events;
	size_t nr_events;
	/* The last value of kernel.perf_event_max_sample_rate. */
	u64 max_rate;
};

int throttle_table__collect(struct throttle_table *table, struct evlist *evlist,
			    const struct perf_tool *tool, perf_event__handler_t process);
void throttle_table__warn(const struct throttle_table *table, struct evlist *evlist);
void perf_session__warn_about_throttling(struct perf_session *session);

#endif /* __PERF_OVERHEAD_THROTTLE_H */
