/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WATCHED_H
#define __PERF_WAITS_WATCHED_H

#include "live.h"

/* One of the files of an epoll, a poll or a select. */
struct waits_watched {
	int fd;
	/* The type is S_IFSOCK, S_IFIFO or 0. */
	u32 mode;
	u64 ino;
	/* It is waiting to write only if it could not: an epoll may ask for every change. */
	bool reads, writes;
};

void waits_live__list_watched(struct waits_live *live, const struct perf_record_wait *wait,
			      const struct wait_facts *facts, struct waits_array *list);
bool waits_live__is_watching(struct waits_live *live, u32 pid, u64 ino);

#endif /* __PERF_WAITS_WATCHED_H */
