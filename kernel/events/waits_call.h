/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_WAITS_CALL_H
#define _KERNEL_EVENTS_WAITS_CALL_H

struct perf_record_wait;
struct pid_namespace;
struct task_struct;

/* For @out_fd: there is one file, and how it was opened says which way the data goes. */
#define PERF_WAIT_BY_MODE	(-2)

struct perf_replay_call;

int perf_wait_describe_call(struct perf_record_wait *wait, struct perf_replay_call *call,
			    struct task_struct *task);
void perf_wait_describe_file(struct perf_record_wait *wait, struct task_struct *task, int out_fd);

#ifdef CONFIG_PERF_EVENTS_WAITS_LOCKS
void perf_wait_describe_lock(struct perf_record_wait *wait, struct task_struct *task,
			     struct pid_namespace *ns);
#else
static inline void perf_wait_describe_lock(struct perf_record_wait *wait, struct task_struct *task,
					   struct pid_namespace *ns) { }
#endif

#endif /* _KERNEL_EVENTS_WAITS_CALL_H */
