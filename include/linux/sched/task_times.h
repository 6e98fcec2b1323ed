/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_SCHED_TASK_TIMES_H
#define _LINUX_SCHED_TASK_TIMES_H

#include <linux/types.h>

struct task_struct;

/* The scheduler's account of a task at one instant. Times are in nanoseconds. */
struct task_times {
	u64 running, runnable, off_cpu;
	unsigned long switches, sleeps;
	/* As task_state_index(), but 0 for any task that could run. */
	unsigned int state;
	bool on_cpu, throttled;
	/* It would still be on its CPU if current had not taken that. */
	bool displaced;
};

void sched_task_times(struct task_struct *p, struct task_times *times);
bool sched_task_ran_since(struct task_struct *p, u64 since);

#endif /* _LINUX_SCHED_TASK_TIMES_H */
