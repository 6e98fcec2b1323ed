/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BLAME_IO_LIMIT_H
#define __PERF_BLAME_IO_LIMIT_H

#include <limits.h>

#include "util/periodic.h"
#include "util/waits/waits.h"

/* The limits in io.max of the cgroups that were watched. Their memory is that of @waits. */
struct io_limits {
	struct waits *waits;
	/* By the interned path of a cgroup; and by the pid of a process in it. */
	struct hashmap *by_path, *by_pid;
	struct waits_array limited;
	struct periodic slices;
	char mount[PATH_MAX];
};

void io_limits__init(struct io_limits *limits, struct waits *waits);
void io_limits__watch(struct io_limits *limits, u32 pid);
void io_limits__poll(struct io_limits *limits);
bool io_limits__held_back(struct io_limits *limits, u32 pid, struct waits *answer);

#endif /* __PERF_BLAME_IO_LIMIT_H */
