/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A replay puts a mark on each thread that it finds asleep. Whoever wakes that thread
 * fills the mark in, and a later replay hands it out. A waker can be any task on any
 * CPU, so it has no ring to write to; and this way the reader's rights can be checked.
 *
 * A mark's fields, and its place among those of its task, are under that task's pi_lock.
 * The lock of the event's set nests inside.
 */
#ifndef _KERNEL_EVENTS_WAKERS_H
#define _KERNEL_EVENTS_WAKERS_H

#include <linux/perf_event.h>
#include <linux/perf_wakers.h>
#include <uapi/linux/perf_wakers.h>

/* For the callchains of all the wakers between two replays. */
#define WAKERS_WORDS	16000

struct perf_wakers {
	struct perf_event *event;
	raw_spinlock_t lock;
	struct list_head waiting, ended;
	/* Starts from 0 again whenever no mark has ended. */
	unsigned int used;
	u64 words[WAKERS_WORDS];
};

struct perf_wake_mark {
	struct hlist_node of_task;
	struct list_head of_set;
	struct perf_wakers *set;
	/* With a reference. */
	struct task_struct *task;
	u32 pid, tid;
	unsigned long switches;

	/* 0 while the wait lasts. */
	enum perf_waker_cause cause;
	u64 time;
	/* After a time-out, the futex that the task may well wait on again. */
	unsigned long futex;

	/* With references, if a task ended the wait: who that was at the time. */
	struct task_struct *waker;
	const struct cred *cred;
	u64 exec_id;
	u32 waker_pid, waker_tid;
	char comm[TASK_COMM_LEN];
	/* Its callchain in the set's words. */
	unsigned int first, nr;
	enum perf_stack_end stack_end;
};

/* wakers.c */
void perf_wakers_unlink(struct perf_wake_mark *mark);
void perf_wakers_drop(struct perf_wake_mark *mark);

/* wakers_cause.c */
enum perf_waker_cause perf_wakers_cause(struct task_struct *task);

#endif /* _KERNEL_EVENTS_WAKERS_H */
