/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_KEEPER_H
#define __PERF_NAMES_KEEPER_H

#include <pthread.h>
#include <stdbool.h>
#include <linux/list.h>

#include "held-file.h"
#include "util/hashmap.h"
#include "util/periodic.h"

union perf_event;

/* How long a process has to live for perf to be sure of its files. */
#define KEEPER_TICK_MS	100
#define KEEPER_PARENTS	1024

struct kept_file {
	/* The worker's while it is not idle. */
	struct held_file held;
	/* The rest are under the keeper's lock. */
	struct mapper mappers[NR_MAPPERS];
	/* In the queue, or among those to try again, or in neither. */
	struct list_head node;
	bool caught;
	u64 tries, due_tick;
	/* The last span of the recording in which it was mapped. */
	unsigned int span;
	char path[];
};

/* Follows the files that are mapped as code during a recording. */
struct keeper {
	bool on;
	struct periodic tick;
	u64 ticks;
	unsigned int span;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct hashmap files;
	struct list_head queue, later;
	bool has_worker, working;
	/* Of recent forks, by the child's pid. */
	struct {
		pid_t pid, parent;
	} parents[KEEPER_PARENTS];
};

void keeper__start(struct keeper *keeper);
void keeper__hear(struct keeper *keeper, const union perf_event *event);
int keeper__timeout(const struct keeper *keeper, int timeout);
void keeper__poll(struct keeper *keeper);
bool keeper__settle(struct keeper *keeper);
void keeper__next_span(struct keeper *keeper, bool new_file);
struct kept_file *keeper__find(struct keeper *keeper, const char *path, const struct dso_id *id);
void keeper__exit(struct keeper *keeper);

#endif /* __PERF_NAMES_KEEPER_H */
