/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_HELD_FILE_H
#define __PERF_NAMES_HELD_FILE_H

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>
#include <linux/types.h>

#include "file-note.h"

/* A process that has the file mapped, and where. */
struct mapper {
	pid_t pid, parent;
	u64 start, end;
};

/* The first process that was seen to map a file, and the latest. */
#define NR_MAPPERS	2

/* A mapped file, or a JIT's perf map, and perf's grip on it. */
struct held_file {
	const char *path;
	struct dso_id id;
	/* For a perf map, its process. Otherwise 0. */
	pid_t jit;

	/* O_PATH descriptors, or -1. @folder is a JIT's /tmp, and @inner_pid its pid there. */
	int fd, folder;
	pid_t inner_pid;
	/* What these count against. */
	struct hold_pool *pool;
	u64 bytes;
	bool cloned;

	/* It was found, through this process unless that is 0. If not, @fate says why. */
	bool found;
	pid_t through;
	enum file_fate fate;
	/* As it was then. */
	u64 size;
	struct timespec mtime;
};

#define PROC_FD_SIZE	32

void held_files__set_limits(void);
bool held_file__catch(struct held_file *file, const struct mapper *mappers);
int held_file__open(struct held_file *file, const struct mapper *mappers);
bool held_file__has_changed(const struct held_file *file, int fd);
void held_file__look_again(struct held_file *file);
void held_file__release(struct held_file *file);
const char *proc_fd(int fd, char *path);
bool fd__is_elf(int fd);

#endif /* __PERF_NAMES_HELD_FILE_H */
