/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_PROC_H
#define __PERF_WAITS_PROC_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "waits.h"

#define WAITS_PROC_SELF	((u32)-1)

struct waits_live;

/* An open file of some process. @task is the number of the folder in /proc that shows it. */
struct waits_descriptor {
	u32 pid, task;
	int fd;
	/* Of a pipe or socket; or else 0 for a file with a path. */
	u64 ino;
	bool is_socket, is_fuse;
	/* Of a file with a path, after waits_descriptors__read_inodes(). */
	u64 file_ino;
};

struct waits_descriptors {
	/* By inode. */
	struct waits_array all;
	/* Some process is stuck, and could have any file open. */
	bool incomplete;
	/* What the resolvers have made of the files with paths, each when it first needs to. */
	struct waits_array locks, daemons;
	bool has_inodes, has_locks, has_daemons;
};

u32 waits_proc__id(u32 tid);
bool waits_proc__is_zombie(u32 tid);
bool waits_proc__catches_signals(u32 tid);
FILE *waits_proc__fdinfo(u32 task, int fd);
bool waits_proc__field(u32 task, int fd, const char *key, u64 *value);
int waits_proc__open_namespace(u32 tid, const char *kind);
u32 waits_proc__outer_id(u32 tid, u32 id);
const char *waits_live__path(struct waits_live *live, u32 tid, int fd);
struct waits_descriptors *waits_live__descriptors(struct waits_live *live);
void waits_descriptors__read_inodes(struct waits_descriptors *descriptors);
size_t waits_descriptors__first(const struct waits_descriptors *descriptors, u64 ino);

#endif /* __PERF_WAITS_PROC_H */
