/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPORT_PROFILE_H
#define __PERF_EXPORT_PROFILE_H

#include "util/folder/query.h"
#include "util/waits/waits.h"

/* At most so many slices of time, of equal width. */
#define PROFILE_SLICES	128

/* These numbers are in flame graphs. */
enum profile_kind {
	PROFILE_USER,
	PROFILE_KERNEL,
	PROFILE_JIT,
	/* The roots of the stacks. */
	PROFILE_COMMAND,
	PROFILE_IDLE,
	/* In a wall-clock profile, what is below the root if the thread was not running. */
	PROFILE_RUNNABLE,
	PROFILE_ASLEEP,
};

/* Which thread a stack is of. */
struct profile_labels {
	const char *process, *thread, *cgroup, *state;
	long pid, tid;
};

struct profile_cell {
	u64 slice, period;
};

/* One frame of the stacks that agree up to it. Texts are compared by address. */
struct profile_node {
	struct profile_key {
		struct profile_node *parent;
		const char *name, *file;
		long kind;
		/* Of a root, if the profile has them. */
		struct profile_labels labels;
	} key;
	/* The last that was met of the names which the key stands for. */
	const char *name, *file;
	size_t index;
	/* Of the samples that end here: their periods in each range, and their number. */
	u64 self[2], samples;
	/* The same periods by slice, if the profile has those. */
	struct profile_cell *cells;
	u32 nr_cells, room;
};

/* The samples of one event, added up by stack. */
struct profile {
	/* What is wanted: labels; slices; and only the innermost frame of each stack. */
	bool has_labels, has_slices, is_flat;
	bool force;

	/* Has all the memory. */
	struct waits pool;
	/* A parent comes before its children. */
	struct waits_array nodes;
	struct hashmap by_key;

	const char *event;
	/* The periods are nanoseconds. */
	bool is_time;
	int nr_ranges;
	/* For each range: from when to when it has samples, and for how long it was recorded. */
	struct folder_range spans[2];
	u64 covered_ns[2];
	/* The spans and the slices are by the time of day. */
	bool has_tod;
	u64 slice_ns;
};

int profile__read(struct profile *profile, const char *path);
void profile__exit(struct profile *profile);
void profile__move_cells(struct profile *profile, struct profile_node *from,
			 struct profile_node *to);

int profile__write_folded(struct profile *profile, FILE *out);
int profile__write_pprof(struct profile *profile, FILE *out);
int profile__write_flamegraph(struct profile *profile, FILE *out);
int profile__compare(int argc, const char **argv, bool force);

/* The page before and after its data. */
extern const char flamegraph_head[], flamegraph_tail[];

/* The files that perf data convert is to write. */
struct profile_exports {
	const char *flamegraph, *pprof, *folded;
};

extern struct profile_exports profile_exports;

static inline bool profile_exports__any(void)
{
	return profile_exports.flamegraph || profile_exports.pprof || profile_exports.folded;
}

int profile_exports__write(const char *path, bool force);

#endif /* __PERF_EXPORT_PROFILE_H */
