/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_RECORD_H
#define __PERF_WALL_CLOCK_RECORD_H

#include "ledger.h"
#include "util/mmap.h"
#include "util/record-splitter.h"
#include "util/sleeping/record.h"

/* Takes the place of the plain copying from the rings to the file. */
struct wall_clock {
	/* The list that the option adds its event to. */
	struct evlist **evlist;
	struct evsel *evsel;
	struct periodic period;
	struct wall_output out;
	struct wall_ledger ledger;
	struct sleeping_gaps gaps;
	/* No ring, only the buffer to compress into. Those of the rings go with their tasks. */
	struct mmap scratch;

	/* If not NULL, it gets each stack as it is taken, maybe long before it is written. */
	void (*hear_stack)(struct wall_clock *wall, union perf_event *sample);

	struct record_splitter *splitter;
	/* What the rings said of threads since the last tick: struct wall_record. */
	struct list_head news;

	/* Time is being accounted for; and the last look was a roll call. */
	bool active, called_roll;
	/* By CLOCK_MONOTONIC. */
	u64 due, roll_call_due;
	/* The kernel's mark of the last look. */
	u64 since;
};

int wall_clock__parse(const struct option *opt, const char *text, int unset);
int wall_clock__check(struct wall_clock *wall, struct record_opts *opts, bool sleeping_stacks);
int wall_clock__add_descendants(struct wall_clock *wall, const struct record_opts *opts);
int wall_clock__configure(struct wall_clock *wall, struct record_opts *opts,
			  const struct perf_tool *tool, wall_write_fn write);
int wall_clock__take(struct wall_clock *wall, void *records, size_t size);
int wall_clock__tick(struct wall_clock *wall, enum look_occasion occasion,
		     struct budget *budget);
void wall_clock__exit(struct wall_clock *wall);

#endif /* __PERF_WALL_CLOCK_RECORD_H */
