/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_FINISHER_H
#define __PERF_ROTATION_FINISHER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct perf_session;

/* Completes one switched file at a time, while the recording goes on. */
struct finisher {
	struct perf_session *session;
	/* Writes the features and the header. Returns 0 if the file is then whole. */
	int (*finish)(struct finisher *finisher);
	/* The process that is at work, or 0, and the name that its file is to get. */
	pid_t pid;
	char name[PATH_MAX];
};

void finisher__rescue(const char *path);
int finisher__switch(struct finisher *finisher, bool at_exit, char **name);
u64 finisher__reap(struct finisher *finisher, bool wait);
int finisher__timeout(const struct finisher *finisher, int timeout);

#endif /* __PERF_ROTATION_FINISHER_H */
