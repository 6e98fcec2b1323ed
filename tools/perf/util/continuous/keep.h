/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CONTINUOUS_KEEP_H
#define __PERF_CONTINUOUS_KEEP_H

#include <stdbool.h>
#include <time.h>
#include <linux/list.h>
#include <linux/types.h>

#include "util/hashmap.h"

/* What the folder of perf record --continuous has, and how much it may have. */
struct keep {
	const char *folder;
	/* NULL if the user has a build-id cache of their own, which is left alone. */
	const char *programs;
	/* In bytes and in nanoseconds. 0 is no limit. */
	u64 size, age;

	/* Finished files, from the oldest on. They are numbered in that order, from 1. */
	struct list_head files;
	long newest;
	/* By the name of each saved program, the number of the last file that needs it. */
	struct hashmap needs;
	/* What the folder held after the last pruning. */
	u64 held;
};

void keep__init(struct keep *keep);
void keep__prune(struct keep *keep, bool is_recording);
void keep__exit(struct keep *keep);

/* programs.c */
void keep__init_programs(struct keep *keep);
void keep__note_needs(struct keep *keep, const void *build_ids, size_t size, long file);
void keep__note_all_needed(struct keep *keep, long file);
u64 keep__size_of_programs(struct keep *keep);
void keep__sync_programs(struct keep *keep, time_t since);
u64 keep__drop_programs(struct keep *keep, long oldest_kept);
void keep__exit_programs(struct keep *keep);

#endif /* __PERF_CONTINUOUS_KEEP_H */
