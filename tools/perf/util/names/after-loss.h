/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_AFTER_LOSS_H
#define __PERF_NAMES_AFTER_LOSS_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

#include "util/replay/replay.h"

struct evlist;
struct target;
union perf_event;

#define AFTER_LOSS_EXECS	1024

/* Replays the tasks again after a ring has overflowed. */
struct after_loss {
	/* NULL if there is to be no such replay. */
	struct evlist *evlist;
	struct target *target;
	struct replay_output out;

	bool lost;
	/* The last replay was too recent, until the monotonic clock says @not_before. */
	bool pausing;
	u64 not_before;
	/* If @due, the time that the records are to have. */
	bool due;
	u64 stamp;
	/* By pid, recent execs. */
	struct {
		pid_t pid;
		u64 time;
	} execs[AFTER_LOSS_EXECS];
};

void after_loss__start(struct after_loss *loss, struct evlist *evlist, struct target *target,
		       struct replay_output out);
void after_loss__hear(struct after_loss *loss, union perf_event *event);
size_t after_loss__stamp(struct after_loss *loss, void *records, size_t size);
int after_loss__replay(struct after_loss *loss);

#endif /* __PERF_NAMES_AFTER_LOSS_H */
