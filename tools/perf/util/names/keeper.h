/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_KEEPER_H
#define __PERF_NAMES_KEEPER_H

#include <pthread.h>
#include <linux/list.h>

#include "spaces.h"
#include "util/periodic.h"
#include "util/strbuf.h"
#include "util/synthetic-events.h"
#include "workers.h"

/* How long a process has to outlive a sample for perf to be sure of its file. */
#define KEEPER_TICK_MS	100
#define DELETED		" (deleted)"

/* What has happened to a file since it was last looked at. */
struct doubt {
	/* When it was first and last mapped, if it was, and when it was first hit. */
	bool mapped;
	u64 first_map, last_map, first_hit;
	pid_t pids[NR_HITTERS];
	u64 address;
};

/* A file that is mapped as code, or the perf map of the process @jit. */
struct kept_file {
	struct dso_id id;
	const char *path;
	pid_t jit;
	bool memfd, in_use;
	/* It was mapped by its path, and by that with " (deleted)". */
	bool named[2];

	/* The last spans in which it was hit, got a note and got a warning. */
	unsigned int span, noted_in, warned_in;
	struct file_version noted;
	struct sight sight;
	/* What is left for the next look, and what @worker's look is to settle. */
	struct doubt doubt, asked;

	/* It waits while it has a @worker, or another look is @wanted, since these rounds. */
	struct list_head node;
	struct worker *worker;
	u64 asked_in, wanted_in;
	/* If it is @refused, no worker is likely to take it soon. */
	bool wanted, refused;
	/* After looks that found nothing. */
	u64 misses, due_tick;
	/* Until its process has been seen to end. */
	struct list_head jit_node;
	/* The first sample that no look at its map has accounted for yet, or 0. */
	u64 unsettled_hit;
};

/* Notes which contents the sampled files have, and has them saved. */
struct keeper {
	bool on;
	pid_t pid;
	perf_event__handler_t write;
	struct periodic tick;
	u64 ticks, round;
	struct workers workers;

	/* For the threads that read rings. */
	pthread_mutex_t lock;
	struct spaces spaces;
	/* How many processes lived at the last sweep. */
	size_t swept;
	struct hashmap files;
	struct kept_file *last;
	/* A file that is new to the keeper may have notes all the same. */
	bool has_forgotten;
	struct list_head waiting, jits;

	/* A span is an output file, or a leg of the flight recorder. A dump has the last two. */
	unsigned int span, announced, warnings;
	u64 span_began;
	struct strbuf notes, earlier_notes;
	int err;
};

int keeper__start(struct keeper *keeper, struct perf_session *session, bool all,
		  perf_event__handler_t write);
void keeper__hear(struct keeper *keeper, union perf_event *event, bool live);
int keeper__timeout(const struct keeper *keeper, int timeout);
int keeper__poll(struct keeper *keeper);
bool keeper__ends_round(struct keeper *keeper);
void keeper__next_span(struct keeper *keeper, bool new_file);
int keeper__finish(struct keeper *keeper);
void keeper__exit(struct keeper *keeper);

/* part.c */
const struct strbuf *names__notes(bool earlier);

/* kept-files.c */
void keeper__init_files(struct keeper *keeper);
void keeper__forget_files(struct keeper *keeper, bool all);
void keeper__want(struct keeper *keeper, struct kept_file *file);
struct kept_file *keeper__program(struct keeper *keeper, const struct perf_record_mmap2 *map);
struct kept_file *keeper__jit_map(struct keeper *keeper, pid_t pid, u64 forked);
void keeper__mapped(struct kept_file *file, u64 time);
void keeper__hit(struct keeper *keeper, struct kept_file *file, pid_t pid, pid_t parent,
		 u64 address, u64 time);

static inline bool keeper__wants_hits(const struct keeper *keeper, const struct kept_file *file)
{
	return file->span != keeper->span || file->doubt.mapped || file->jit;
}

#endif /* __PERF_NAMES_KEEPER_H */
