/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WAITS_H
#define __PERF_WAITS_WAITS_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "util/hashmap.h"

struct ip_callchain;
struct perf_record_mmap2;
struct perf_record_wait;
union perf_event;

/* A function, or else an offset in a file. Equal frames are one object, and so are stacks. */
struct waits_frame {
	const char *name, *file;
	bool kernel;
};

/* The innermost frame comes first. */
struct waits_stack {
	u32 id, nr;
	const struct waits_frame **frames;
};

struct waits_array {
	void **items;
	size_t nr, room;
};

#define waits_array__for_each(array, item)						\
	for (size_t item##_at = 0;							\
	     item##_at < (array)->nr && ((item) = (array)->items[item##_at]); item##_at++)

/* These numbers are in recordings. */
enum waits_thread_flag {
	/* Its holders are processes, not threads. */
	WAITS_HELD_BY_PROCESS	= 1 << 0,
	/* Only a holder can end the wait: there is no time-out, and no holder is missing. */
	WAITS_ONLY_HOLDERS	= 1 << 1,
	/* The wait can never end, as the thread is in a deadlock or behind one. */
	WAITS_STUCK		= 1 << 2,
	WAITS_OWNER_EXITED	= 1 << 3,
	/* It waits for good on what may be a lock, and its owner is not known. */
	WAITS_OWNER_UNKNOWN	= 1 << 4,
};

struct waits_thread {
	struct waits_process *process;
	u32 tid, flags;
	/* From 1, the deadlock that it is a member of. */
	u32 deadlock;
	/* In order. Threads that wait for one object may share them. */
	u32 nr_holders, *holders;
	u64 waited_ns;
	const char *comm, *state, *call, *waits_for;
	const struct waits_stack *stack;
	/* Its place in waits->threads. */
	size_t index;

	/* What the kernel said, which a recording does not keep. */
	const struct perf_record_wait *wait;
	union perf_event *sample;
};

struct waits_process {
	u32 pid;
	struct waits_array threads;
	size_t index;

	/* Only in a live snapshot. The maps are MMAP2 records, by address. */
	struct waits_array code, data, children;
	/* Lists of its threads, by the block of memory that their descriptor is in. */
	struct hashmap *by_descriptor;
	bool looked_at, has_data, has_children, hides_children;
	/* It has made a thread since it was looked at. */
	bool has_grown;
};

/* One snapshot. It owns all the memory that its parts have. */
struct waits {
	struct waits_array threads, processes, stacks;
	/* What the reader should know is missing. */
	struct waits_array notes, indexes;
	struct hashmap by_tid, by_pid, known_frames, known_stacks;

	struct waits_chunk *chunks;
	void *next;
	size_t left;
};

void waits__init(struct waits *waits);
void waits__exit(struct waits *waits);

/* None of these fails: without memory, the command ends. */
void *waits__room(struct waits *waits, size_t size);
void waits__take(struct waits *waits, size_t size);
void *waits__zalloc(struct waits *waits, size_t size);
char *waits__text(struct waits *waits, const char *format, ...) __printf(2, 3);
void waits__append(struct waits *waits, struct waits_array *array, const void *item);
void waits__init_index(struct hashmap *index);
void waits__index(struct hashmap *index, long key, const void *value);
void *waits__lookup(const struct hashmap *index, long key);
struct hashmap *waits__new_index(struct waits *waits);
void waits__file(struct waits *waits, struct hashmap *lists, long key, const void *item);
const struct waits_array *waits__filed(const struct hashmap *lists, long key);

struct waits_process *waits__process(struct waits *waits, u32 pid);
struct waits_thread *waits__add_thread(struct waits *waits, u32 pid, u32 tid);
const struct waits_frame *waits__frame(struct waits *waits, const char *name, const char *file,
				       bool kernel);
const struct waits_stack *waits__stack(struct waits *waits, const struct waits_frame **frames,
				       u32 nr);

void waits__print(struct waits *waits, FILE *out);
void waits__print_json(struct waits *waits, FILE *out);

#endif /* __PERF_WAITS_WAITS_H */
