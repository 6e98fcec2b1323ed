/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_RECORD_H
#define __PERF_SLEEPING_RECORD_H

#include "util/periodic.h"
#include "util/replay/replay.h"

/* One word each, and all that comes before the period. */
#define BEFORE_PERIOD	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct cgroup;
struct budget;
struct evlist;
struct evsel;
struct option;
struct record_opts;

/* Takes the callchains of the blocked tasks, once or every so often. */
struct sleeping_stacks {
	bool enabled, idle;
	struct periodic period;
	u32 flags;
	/* Most of what is recorded will be overwritten. */
	bool overwrite;
	/* This file has had a snapshot; and the recording has had its last. */
	bool in_file, ended;
	/* By CLOCK_MONOTONIC: a budget has put the next snapshot off until then. */
	u64 held;
	/* The most that any one snapshot has left out. */
	struct sleeping_gaps {
		unsigned long denied, in_exec, mm_locked;
	} gaps;
};

enum look_occasion {
	LOOK_IF_DUE,
	LOOK_END_OF_FILE,
	LOOK_END,
};

int sleeping_stacks__parse(const struct option *opt, const char *text, int unset);
int sleeping_stacks__try_kernel_frames(u32 flags);
int sleeping_stacks__add_event(struct evlist *evlist, struct cgroup *cgroup);
int sleeping_stacks__add_events(struct sleeping_stacks *stacks, struct evlist *evlist,
				struct record_opts *opts);
int sleeping_stacks__configure(struct sleeping_stacks *stacks, struct evlist *evlist,
			       struct record_opts *opts);
int sleeping_stacks__poll(struct sleeping_stacks *stacks, struct evlist *evlist,
			  enum look_occasion occasion, const struct replay_output *out,
			  struct budget *budget);
u64 sleeping_stacks__due(const struct sleeping_stacks *stacks);

void sleeping_stacks__limit_fields(struct evsel *evsel, struct record_opts *opts);
int sleeping_stacks__replay(struct evsel *evsel, struct perf_replay *arg, replay_batch_fn fn,
			    void *data);

void sleeping_gaps__count(struct sleeping_gaps *gaps, const union perf_event *event);
void sleeping_gaps__keep_worst(struct sleeping_gaps *worst, const struct sleeping_gaps *gaps);
void sleeping_gaps__warn(const struct sleeping_gaps *gaps);

#endif /* __PERF_SLEEPING_RECORD_H */
