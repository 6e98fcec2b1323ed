/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_STATE_H
#define __PERF_WALL_CLOCK_STATE_H

#include <stdbool.h>
#include <linux/types.h>

#define WALL_CLOCK_EVENT	"wall-clock"

/* These numbers are in recordings. */
enum wall_clock_state {
	WALL_CLOCK_RUNNING,
	WALL_CLOCK_RUNNABLE,
	WALL_CLOCK_THROTTLED,
	WALL_CLOCK_ASLEEP,
	WALL_CLOCK_FROZEN,
	/* The thread came and went between two looks, and its last figures were lost. */
	WALL_CLOCK_UNSEEN,
};

/* The weight of a sample. @kind is an enum wait_kind. */
#define WALL_CLOCK_WEIGHT(state, kind)	((state) | (kind) << 8)

static inline unsigned int wall_clock__state(u64 weight)
{
	return weight & 0xff;
}

static inline unsigned int wall_clock__kind(u64 weight)
{
	return weight >> 8 & 0xff;
}

struct evlist;
struct evsel;

extern struct sort_entry sort_thread_state, sort_waits_for;

bool evsel__is_wall_clock(struct evsel *evsel);
const char *wall_clock__state_name(unsigned int state);
const char *evsel__thread_state(struct evsel *evsel, u64 weight);
const char *evsel__waits_for(struct evsel *evsel, u64 weight);
const char *evlist__wall_clock_sort_order(struct evlist *evlist);

#endif /* __PERF_WALL_CLOCK_STATE_H */
