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
	/* What runtime.c has found in it. */
	const struct waits_sign *signs[2];
	const char *function;
};

/* The file of a frame in code that a JIT has made. */
#define WAITS_GENERATED	"[generated]"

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

/* How likely a thread is to be part of a problem, from most to least. These are in recordings. */
enum waits_rank {
	/* It has work to do, and cannot do it. */
	RANK_BLOCKED	= 1,
	RANK_BUSY	= 2,
	/* For a time of its own choosing. */
	RANK_ASLEEP	= 3,
	/* On what may be a lock, and may be an empty queue. */
	RANK_UNSURE	= 4,
	/* Until another has done its work: a join, a child, or an empty pipe. */
	RANK_FOLLOWS	= 5,
	/* Until a client that is connected asks for something. */
	RANK_CLIENT	= 6,
	RANK_IDLE	= 7,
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
	enum waits_rank rank;
	/* For a poll on several files, a text on each socket and pipe. */
	struct waits_array watches;
	const struct waits_stack *stack;
	/* Its place in waits->threads. */
	size_t index;

	/* What the kernel said, which a recording does not keep. */
	const struct perf_record_wait *wait;
	union perf_event *sample;
};

/* These numbers are in recordings. */
enum waits_process_flag {
	/* In a wall-clock profile: it was recorded only because others waited for it. */
	WAITS_GUEST	= 1 << 0,
	/* Likewise: it listens on a socket, or has accepted one. */
	WAITS_SERVES	= 1 << 1,
	/* Likewise: its I/O went as fast as a cgroup's io.max allows. */
	WAITS_IO_LIMIT	= 1 << 2,
	/* Likewise: all CPUs were recorded for its sake, and for that of its children. */
	WAITS_ASKED	= 1 << 3,
};

struct waits_process {
	u32 pid, flags;
	/* Its command line or title. NULL if that is unknown. */
	const char *command;
	struct waits_array threads;
	size_t index;

	/* Only in a live snapshot. The maps are MMAP2 records, by address. */
	struct waits_array code, data, children;
	/* Lists of its threads, by the block of memory that their descriptor is in. */
	struct hashmap *by_descriptor;
	bool looked_at, has_data, has_children, hides_children;
	/* It has made a thread since it was looked at. */
	bool has_grown;
	/* The kernel has found it in an exec, or with its mmap_lock held. */
	bool is_locked;
};

/* One snapshot. It owns all the memory that its parts have. */
struct waits {
	struct waits_array threads, processes, stacks;
	/* What the reader should know is missing. */
	struct waits_array notes, indexes;
	struct hashmap by_tid, by_pid, known_texts, known_frames, known_stacks;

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
const char *waits__intern(struct waits *waits, const char *text);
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

void waits__print(struct waits *waits, bool full, FILE *out);
void waits__print_json(struct waits *waits, FILE *out);
/* Members of a JSON object, after its first. */
void waits__put_member(const char *key, const char *text, FILE *out);
void waits__put_stack(const struct waits_stack *stack, FILE *out);

#endif /* __PERF_WAITS_WAITS_H */
