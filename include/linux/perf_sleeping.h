/* SPDX-License-Identifier: GPL-2.0 */
/* What an architecture provides for, and can use in, walking a sleeping task's user stack. */
#ifndef _LINUX_PERF_SLEEPING_H
#define _LINUX_PERF_SLEEPING_H

#include <linux/sched.h>
#include <linux/types.h>

struct perf_user_stack;
struct pt_regs;

enum perf_user_link {
	PERF_USER_LINK_CALLER,
	PERF_USER_LINK_LEFT_OVER,
	PERF_USER_LINK_UNKNOWN,
};

bool perf_user_stack_read(struct perf_user_stack *stack, unsigned long addr, void *to, size_t size);
unsigned long perf_user_stack_caller(struct perf_user_stack *stack, unsigned long sp,
				     unsigned long ip);
enum perf_user_link perf_user_stack_link(struct perf_user_stack *stack, unsigned long ip,
					 unsigned long link, unsigned long target);
bool perf_user_stack_store(struct perf_user_stack *stack, unsigned long ip);

void perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs);
u64 perf_sleeping_reg_value(struct task_struct *task, struct pt_regs *regs, int idx);

/* With proxy execution, a task that is blocked on a mutex stays on its run queue. */
static inline bool perf_task_wants_cpu(struct task_struct *task)
{
	return task_is_runnable(task) && !task->is_blocked;
}

#endif /* _LINUX_PERF_SLEEPING_H */
