/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_RECORD_H
#define __PERF_WALL_CLOCK_RECORD_H

#include "ledger.h"
#include "util/recorder/recorder.h"
#include "util/sleeping/record.h"

/* Takes the place of the plain copying from the rings to the file. */
struct wall_clock {
	struct evsel *evsel;
	struct periodic period;
	struct wall_output out;
	struct wall_ledger ledger;
	struct sleeping_gaps gaps;
	/* What the rings said of threads since the last tick: struct wall_record. */
	struct list_head news;

	/* Time is being accounted for; and the last look was a roll call. */
	bool active, called_roll;
	/* By CLOCK_MONOTONIC. */
	u64 due, roll_call_due;
	/* The kernel's mark of the last look. */
	u64 since;
};

int wall_clock__add_descendants(struct wall_clock *wall, const struct record_opts *opts);
int wall_clock__take(struct wall_clock *wall, void *records, size_t size);
int wall_clock__tick(struct wall_clock *wall, enum record_occasion occasion);

#endif /* __PERF_WALL_CLOCK_RECORD_H */
