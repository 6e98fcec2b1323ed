/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIME_OF_DAY_PARSE_H
#define __PERF_TIME_OF_DAY_PARSE_H

#include <stdbool.h>
#include <time.h>
#include <linux/types.h>

/* A time as a user has typed it. */
struct tod_typed {
	enum { TOD_NONE, TOD_ANY_DAY, TOD_INSTANT } kind;
	/* For an instant: since the epoch. Or else since midnight, by the clock on the wall. */
	u64 ns;
	/* For any day: a zone was given, which is so many seconds ahead of UTC. */
	bool has_zone;
	long zone;
};

#define TOD_TEXT_SIZE	40

bool tod__parse(const char *text, struct tod_typed *typed);
bool tod__parse_duration(const char *text, u64 *ns);
u64 tod__near(const struct tod_typed *typed, u64 first, u64 last);
u64 tod__after(const struct tod_typed *typed, u64 start);
const char *tod__format(u64 tod, char *text);

#endif /* __PERF_TIME_OF_DAY_PARSE_H */
