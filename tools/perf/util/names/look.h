/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_LOOK_H
#define __PERF_NAMES_LOOK_H

#include <sys/stat.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "file-note.h"
#include "store.h"

#define DEFAULT_COPY_LIMIT	SZ_1G

/* What holds for all looks of one recording. */
struct look_setup {
	/* Only its clock counts. */
	struct perf_event_attr attr;
	/* By the clock on the wall. */
	u64 started;
	/* How much may be copied for one output file. */
	u64 copy_limit;
	struct store_room *room;
	bool no_copies;
};

/* What a look has found, which the next one starts from. */
struct sight {
	struct file_version is;
	/* Of the inode, its size and its times. */
	u64 stamp, mtime;
	/* By the clock of the samples, since when it has surely had these contents. */
	s64 changed;
	/* The process that led to it, and whether its path leads to it in perf's own view. */
	pid_t through;
	bool at_home;

	/* For a JIT: its pid for itself, and its /tmp, which the worker @holder has open. */
	pid_t inner_pid, holder;
	int folder;
	/* Its map has changed in one step, by one line. */
	bool at_once;
	/* Its map was being written anew, so the look says nothing of the samples before it. */
	bool unsettled;
};

/* The process of the first sample, that of the last, and that one's parent. */
enum { FIRST_HIT, LAST_HIT, ITS_PARENT, NR_HITTERS };

/* A question about one file, and its answer. */
struct look {
	void *cookie;
	/* For a JIT's map, the generation is the time at which the process @jit was forked. */
	struct dso_id id;
	pid_t jit, pids[NR_HITTERS];
	/* Of the last sample. */
	u64 address, time;

	struct sight sight;
	bool jit_has_ended;
	/* Why there is no copy. */
	int err;
	char path[PATH_MAX];
};

#define PROC_FD_SIZE	32

static inline u64 statx__ns(struct statx_timestamp time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* look-find.c */
const char *proc_fd(int fd, char *path);
int look__stat(int fd, const char *path, struct statx *st);
int look__open_link(struct look *look, pid_t pid, const char *link);
int look__find(struct look *look, struct statx *st, u64 *changed);
s64 look__wall_offset(const struct look_setup *setup, const struct look *look);

/* look.c and look-jit.c */
void look__at_program(const struct look_setup *setup, struct look *look);
void look__at_jit_map(const struct look_setup *setup, struct look *look);
void look__await(int fd);

#endif /* __PERF_NAMES_LOOK_H */
