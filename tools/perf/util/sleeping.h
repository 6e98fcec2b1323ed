/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_H
#define __PERF_SLEEPING_H

#include "periodic.h"

struct cost_meter;
struct evlist;
struct option;
struct record_opts;
struct replay_output;

/* Takes the callchains of the blocked tasks, once or every so often. */
struct sleeping_stacks {
	bool enabled, idle;
	struct periodic period;
	u32 flags;
	u64 snapshots;
	/* The most that any one snapshot has left out. */
	struct sleeping_gaps {
		unsigned long denied, in_exec, mm_locked;
	} gaps;
};

int sleeping_stacks__parse(const struct option *opt, const char *text, int unset);
int sleeping_stacks__add_events(struct sleeping_stacks *stacks, struct evlist *evlist,
				struct record_opts *opts);
int sleeping_stacks__configure(struct sleeping_stacks *stacks, struct evlist *evlist,
			       struct record_opts *opts);
int sleeping_stacks__poll(struct sleeping_stacks *stacks, struct evlist *evlist,
			  const struct replay_output *out, struct cost_meter *costs);
void sleeping_stacks__warn(const struct sleeping_stacks *stacks);

#endif /* __PERF_SLEEPING_H */
