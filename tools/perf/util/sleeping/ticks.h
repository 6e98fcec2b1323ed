/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_TICKS_H
#define __PERF_SLEEPING_TICKS_H

#include <stdbool.h>
#include <linux/types.h>

struct epoll_event;
struct fdarray;
struct periodic;

/* Wakes perf record for its looks at the target's threads. */
struct ticks {
	bool started;
	int epoll;
	struct epoll_event *ready;
};

void ticks__shift(struct periodic *periodic);
u64 ticks__memoryless(u64 mean_ns);
int ticks__poll(struct ticks *ticks, struct fdarray *fds, u64 due, int timeout_ms);
void ticks__exit(struct ticks *ticks);

#endif /* __PERF_SLEEPING_TICKS_H */
