/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_DESCRIPTORS_H
#define __PERF_WAITS_DESCRIPTORS_H

#include "waits.h"

struct waits_live;

/* An open file of some process. @task is the number of the folder in /proc that shows it. */
struct waits_descriptor {
	u32 pid, task;
	int fd;
	bool is_fuse;
};

struct waits_descriptors {
	/* Lists by inode. */
	struct hashmap *pipes, *sockets;
	/* Those with a path. */
	struct waits_array files;
	/* Some process is hidden or stuck, and could have any file open. */
	bool incomplete;

	/* What the resolvers add when they first need it. The first three are lists by inode. */
	struct hashmap *files_by_inode, *locks, *all_locks;
	struct waits_array daemons;
	bool has_daemons;
};

struct waits_descriptors *waits_live__descriptors(struct waits_live *live);
bool waits_descriptors__any_in_flight(struct waits_descriptors *all);
const struct waits_array *waits_live__files_of(struct waits_live *live, u64 ino);

#endif /* __PERF_WAITS_DESCRIPTORS_H */
