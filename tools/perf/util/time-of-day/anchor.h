/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIME_OF_DAY_ANCHOR_H
#define __PERF_TIME_OF_DAY_ANCHOR_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/perf_event.h>
#include <linux/types.h>

struct perf_session;
union perf_event;

/* As a kind of PERF_RECORD_EVENT_UPDATE, which every perf passes over or passes on. */
#define PERF_EVENT_UPDATE__TIME_OF_DAY	0x10001
/* In HEADER_CLOCK_DATA: the clock that events have by default, which has no id. */
#define PERF_OWN_CLOCKID		(-1)

/* One instant, by the events' clock and by the clock on the wall. */
struct tod_anchor {
	u64 time, tod;
	/* Is the same for all recordings of one boot of one machine. */
	u64 boot;
};

struct tod_record {
	struct perf_event_header header;
	u64 type, id;
	/* Little-endian, as no reader swaps it. */
	struct tod_anchor anchor;
};

/* Those of a file, in their order. Each holds from its time until that of the next. */
struct tod_anchors {
	struct tod_anchor *all;
	size_t nr, current;
};

bool tod_record__read(const union perf_event *event, struct tod_anchor *anchor);
int perf_session__add_anchor(struct perf_session *session, const union perf_event *event);
void perf_session__follow_anchors(struct perf_session *session, u64 time);

#endif /* __PERF_TIME_OF_DAY_ANCHOR_H */
