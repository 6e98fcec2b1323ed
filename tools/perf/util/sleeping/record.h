/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_RECORD_H
#define __PERF_SLEEPING_RECORD_H

#include "util/periodic.h"
#include "util/replay/replay.h"

/* One word each, and all that comes before the period. */
#define BEFORE_PERIOD	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct cgroup;
struct evlist;
struct evsel;
struct record_opts;

/* What a snapshot has left out. */
struct sleeping_gaps {
	unsigned long denied, in_exec, mm_locked;
};

int sleeping_stacks__add_event(struct evlist *evlist, struct cgroup *cgroup);
void sleeping_stacks__limit_fields(struct evsel *evsel, struct record_opts *opts);
int sleeping_stacks__replay(struct evsel *evsel, struct perf_replay *arg, replay_batch_fn fn,
			    void *data);

void sleeping_gaps__count(struct sleeping_gaps *gaps, const union perf_event *event);
void sleeping_gaps__keep_worst(struct sleeping_gaps *worst, const struct sleeping_gaps *gaps);
void sleeping_gaps__warn(const struct sleeping_gaps *gaps);

#endif /* __PERF_SLEEPING_RECORD_H */
