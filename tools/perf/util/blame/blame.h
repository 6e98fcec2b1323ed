/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BLAME_BLAME_H
#define __PERF_BLAME_BLAME_H

#include "util/waits/kind.h"
#include "util/waits/waits.h"
#include "util/wall-clock/state.h"

/* A thread that tries again may be awake, or waiting for a CPU, during so many looks. */
#define BLAME_MAX_BREAK	4

/* One wait of a thread, or one sample of it while it ran. */
struct blame_span {
	struct blame_thread *thread;
	const char *comm;
	const struct waits_stack *stack;
	/* What the kernel has held it back for, or NULL. */
	const char *stall;
	enum wall_clock_state state;
	enum wait_kind kind;
	/* The time that it stands for, which includes that of waits like it which no look saw. */
	u64 ns;
	/* From here on, as in struct wall_detail. @name is that of its lock, or of its cgroup. */
	u32 first_look, last_look;
	u64 object, began, ended;
	const char *name;
	u8 cause, flags;
	u32 waker_pid, waker_tid;
	const char *waker_comm;
	const struct waits_stack *waker_stack;

	/* The last of the waits for this object that follow each other without a break. */
	const struct blame_span *last_try;
	/* For a futex: the waits for it that a thread has ended, by their last looks. */
	struct waits_array *handovers;
	/* What explain.c has worked out. */
	const char *words;
};

struct blame_thread {
	u32 pid, tid;
	/* Its last. */
	const char *comm;
	/* Of struct blame_span, in order. */
	struct waits_array waits, runs;
	u32 first_look, last_look;
	/* If its process began during the recording, the process that made it. */
	u32 parent;
	bool is_new, is_guest;
	/* Timers aside, devices have ended most of its waits. */
	bool serves_devices;
	u64 lost_ns;
	/* Whom the last snapshot finds it behind; and for a whole process, what that does. */
	const struct blame_thread *holder;
	const char *doubt;
	bool holder_sought;
};

/*
 * A tree in which the levels take turns: what some threads did, then who ended that,
 * then what those did meanwhile, and so on. Its texts are compared by address.
 */
struct blame_node {
	struct blame_key {
		struct blame_node *parent;
		const char *who, *function, *words;
		/* Of a group at the top, its rank. Of a waker, an enum perf_waker_cause or 0. */
		long sort;
	} key;
	u64 ns;
	struct waits_array children;

	/* Examples. @span is NULL for a waker, and for a thread of which nothing is known. */
	const struct blame_span *span;
	const struct waits_stack *stack;
	const char *name;
	u32 pid, tid;
	size_t nr_threads;
	bool several_objects;
	/* Some thread has left one of these waits, whether or not the kernel has said why. */
	bool was_left;
	/* For time on a CPU or waiting for one: spans that show where. */
	struct waits_array votes;
};

/* A wall-clock profile. Its memory, its stacks and its last snapshot are those of @waits. */
struct blame {
	struct waits *waits;
	struct waits_array threads;
	struct hashmap *by_tid, *by_pid;
	u64 first_time, last_time;
	bool has_wakers;

	struct blame_node top;
	struct hashmap *nodes;
};

/* read.c */
int blame__read(struct blame *blame, struct waits *waits, const char *path, bool force);

/* timeline.c */
u32 blame__flags(const struct blame *blame, u32 pid);
bool blame_span__is_ended_by_device(const struct blame_span *span);
void blame__order(struct blame *blame);
const struct blame_span *blame_thread__wait_at(const struct blame_thread *thread, u32 look);
const struct blame_span *blame_span__ending(const struct blame_span *span, u32 look);
size_t blame_thread__first_run(const struct blame_thread *thread, u64 time);

/* judge.c */
const struct waits_thread *blame__snapshot_of(struct blame *blame, const struct blame_span *span);
const char *blame__words(struct blame *blame, const struct blame_span *span);
enum waits_rank blame__judge(struct blame *blame, const struct blame_span *span,
			     const struct blame_span *ending, enum waits_rank of_waker);

/* holder.c */
void blame__find_holder(struct blame *blame, struct blame_thread *waiter,
			const struct waits_thread *seen);

/* explain.c */
void blame__explain(struct blame *blame);

/* print.c and json.c */
void blame__print(struct blame *blame, bool full, FILE *out);
void blame__print_json(struct blame *blame, FILE *out);
size_t blame__nr_idle(const struct blame *blame);

#endif /* __PERF_BLAME_BLAME_H */
