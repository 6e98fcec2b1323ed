/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the rest of the kernel does so that perf can say who ended a wait. Each hook
 * costs a static branch until some event asks for wakers.
 */
#ifndef _LINUX_PERF_WAKERS_H
#define _LINUX_PERF_WAKERS_H

#include <linux/jump_label.h>
#include <linux/list.h>
#include <linux/sched.h>

struct perf_event;

#ifdef CONFIG_PERF_EVENTS_WAKERS
DECLARE_STATIC_KEY_FALSE(perf_wakers_key);

void __perf_wakers_wake(struct task_struct *task);
void __perf_wakers_queue_packet(int cpu);
void __perf_wakers_deliver_packet(bool begin);
void __perf_wakers_softirq(unsigned int vec_nr);
void perf_wakers_free(struct perf_event *event);

/* @task is about to be woken, under its pi_lock. */
static inline void perf_wakers_wake(struct task_struct *task)
{
	if (static_branch_unlikely(&perf_wakers_key) && !hlist_empty(&task->perf_wake_marks))
		__perf_wakers_wake(task);
}

/* A packet joins the backlog of @cpu. */
static inline void perf_wakers_queue_packet(int cpu)
{
	if (static_branch_unlikely(&perf_wakers_key))
		__perf_wakers_queue_packet(cpu);
}

/* Before and after a packet of the backlog is delivered. */
static inline void perf_wakers_deliver_packet(bool begin)
{
	if (static_branch_unlikely(&perf_wakers_key))
		__perf_wakers_deliver_packet(begin);
}

static inline void perf_wakers_softirq(unsigned int vec_nr)
{
	if (static_branch_unlikely(&perf_wakers_key))
		__perf_wakers_softirq(vec_nr);
}

static inline void perf_wakers_init_task(struct task_struct *child)
{
	INIT_HLIST_HEAD(&child->perf_wake_marks);
}
#else
static inline void perf_wakers_wake(struct task_struct *task) { }
static inline void perf_wakers_queue_packet(int cpu) { }
static inline void perf_wakers_deliver_packet(bool begin) { }
static inline void perf_wakers_softirq(unsigned int vec_nr) { }
static inline void perf_wakers_init_task(struct task_struct *child) { }
static inline void perf_wakers_free(struct perf_event *event) { }
#endif

#endif /* _LINUX_PERF_WAKERS_H */
