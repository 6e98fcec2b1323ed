/* SPDX-License-Identifier: GPL-2.0 */
/* For what an event loop does every so often, besides waiting in poll(). */
#ifndef __PERF_PERIODIC_H
#define __PERF_PERIODIC_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "debug.h"

#define PERIODIC_MAX_MS	86400000

struct periodic {
	/* 0 means never. */
	unsigned int interval_ms;
	/* When the next interval starts, and how far into it the work is due. */
	u64 next, offset;
};

/* Takes the argument of @option, which is NULL for never. */
static inline int periodic__parse(struct periodic *periodic, const char *option, const char *text)
{
	char *end = NULL;
	long ms = text ? strtol(text, &end, 10) : 0;
	long unit = !text || !*end || !strcmp(end, "ms") ? 1 : !strcmp(end, "s") ? MSEC_PER_SEC : 0;

	if (text && (!unit || ms < 1 || ms > PERIODIC_MAX_MS / unit)) {
		pr_err("--%s: '%s' is not a number of milliseconds from 1 to %d, such as 10, 10ms or 2s\n",
		       option, text, PERIODIC_MAX_MS);
		return -1;
	}

	periodic->interval_ms = ms * unit;
	return 0;
}

static inline u64 clock__ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* How many intervals have ended since this last returned any. The first call returns 1. */
static inline u64 periodic__due(struct periodic *periodic)
{
	u64 interval = (u64)periodic->interval_ms * NSEC_PER_MSEC, now, nr;

	now = interval ? clock__ns(CLOCK_MONOTONIC) : 0;
	if (!interval || now < periodic->next + periodic->offset)
		return 0;

	periodic->next = periodic->next ?: now;
	nr = (now - periodic->next - periodic->offset) / interval + 1;
	periodic->next += nr * interval;
	return nr;
}

/* The earlier of @timeout and the end of the interval, both as poll() takes them. */
static inline int periodic__timeout(const struct periodic *periodic, int timeout)
{
	s64 left;

	if (!periodic->interval_ms)
		return timeout;

	left = periodic->next + periodic->offset - clock__ns(CLOCK_MONOTONIC);
	left = left > 0 ? (left + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC : 0;
	return timeout < 0 || left < timeout ? left : timeout;
}

#endif /* __PERF_PERIODIC_H */
