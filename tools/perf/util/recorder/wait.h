/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDER_WAIT_H
#define __PERF_RECORDER_WAIT_H

#include <stdbool.h>
#include <linux/types.h>

struct epoll_event;
struct fdarray;

struct record_wait {
	bool started;
	int epoll;
	struct epoll_event *ready;
};

int record_wait__poll(struct record_wait *state, struct fdarray *fds, u64 due, int timeout_ms);
void record_wait__exit(struct record_wait *state);

#endif /* __PERF_RECORDER_WAIT_H */
