/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_WORKERS_H
#define __PERF_NAMES_WORKERS_H

#include "look.h"

#define MAX_WORKERS	8

struct perf_session;

struct worker {
	pid_t pid;
	/* It is -1 for a worker of the parent's. */
	int fd;
	/* The device that it has looks for, and how many. */
	u64 device;
	unsigned int looks;
	/* It was idle at the last check. */
	bool fresh;
	/* Its CPU time at that check, when that was, and for how long it had been blocked. */
	u64 cpu, checked_at, still;
};

struct workers {
	struct perf_session *session;
	struct look_setup setup;
	struct worker all[MAX_WORKERS];
	/* The CPU time of all of them, which the caller may take from. */
	u64 cpu;
	/* Why the last one could not be started, or 0. */
	int start_error;
};

/* @look is NULL if the worker has died, with all the looks that it had. */
typedef void (*answer_fn)(struct workers *workers, struct worker *worker, struct look *look);

struct worker *workers__give(struct workers *workers, const struct look *look);
void workers__collect(struct workers *workers, answer_fn answer, int timeout);
bool worker__is_stuck(const struct worker *worker);
bool workers__are_busy(const struct workers *workers);
bool workers__cache_answers(struct workers *workers, answer_fn answer);
void workers__disown(struct workers *workers, answer_fn answer);
void workers__exit(struct workers *workers);

#endif /* __PERF_NAMES_WORKERS_H */
