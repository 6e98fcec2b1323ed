/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_SPACES_H
#define __PERF_NAMES_SPACES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <linux/types.h>
#include <perf/event.h>

#include "util/hashmap.h"

struct evlist;
struct kept_file;
struct space;
struct space_news;

/* Which files the processes have mapped as code. */
struct spaces {
	struct evlist *evlist;
	/* Each mapping counts as if it had been sampled. */
	bool all;

	struct hashmap by_pid;
	struct space *last;
	/* What was heard since the last spaces__catch_up(). */
	struct space_news *news;
	size_t nr_news, room;
	/* The latest time that a record has had. */
	u64 now;
};

/* Most of a replay is not worth a call. @live says that the kernel wrote it to a ring. */
static inline bool spaces__need(const union perf_event *event, bool live)
{
	if (event->header.type == PERF_RECORD_MMAP2)
		return event->mmap2.prot & PROT_EXEC;

	return live || event->header.type == PERF_RECORD_SAMPLE;
}

void spaces__init(struct spaces *spaces, struct evlist *evlist, bool all);
void spaces__hear(struct spaces *spaces, union perf_event *event, bool live);
void spaces__catch_up(struct spaces *spaces);
size_t spaces__sweep(struct spaces *spaces);
void spaces__exit(struct spaces *spaces);

#endif /* __PERF_NAMES_SPACES_H */
