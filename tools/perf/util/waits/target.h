/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_TARGET_H
#define __PERF_WAITS_TARGET_H

#include "live.h"

/* What the user has asked about: lists with commas. Without either, it is all processes. */
struct waits_target {
	const char *pids, *cgroups;
	/* It has been looked at before, so some of it may have ended. */
	bool again;
};

int waits_target__walk_cgroups(const struct waits_target *target,
			       void (*take)(u32 tid, void *data), void *data);
int waits_live__add_target(struct waits_live *live, const struct waits_target *target);
void waits_live__finish(struct waits_live *live);

#endif /* __PERF_WAITS_TARGET_H */
