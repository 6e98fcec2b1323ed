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

	/* The kernel says who ends each wait. */
	bool wakers;
	/* Is told, if it is set, of each process outside the scope that has ended one. */
	void (*meet)(u32 pid);
	u32 strangers[32], nr_strangers;
	bool has_guests;
};

extern struct wall_clock record_wall;

/* wakers.c */
void wall_clock__take_waker(struct wall_clock *wall, const struct perf_record_waker *waker);
int wall_clock__ask_for_wakers(struct wall_clock *wall);
void wall_clock__meet_strangers(struct wall_clock *wall);

/* follow.c */
int wall_clock__follow(struct wall_clock *wall, u32 pid);
void wall_clock__adopt(struct wall_clock *wall, union perf_event *event);

int wall_clock__add_descendants(struct wall_clock *wall, const struct record_opts *opts);
int wall_clock__take(struct wall_clock *wall, void *records, size_t size);
int wall_clock__tick(struct wall_clock *wall, enum record_occasion occasion);

#endif /* __PERF_WALL_CLOCK_RECORD_H */
