/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_SLEEPING_USER_H
#define _KERNEL_EVENTS_SLEEPING_USER_H

#include <linux/perf_eh_frame.h>
#include <linux/perf_sleeping.h>

struct perf_replay_call;

/* As many as uretprobes nest. */
#define PERF_USER_MAX_RETURNS	64

/* The return addresses that uretprobes have replaced, by the stack pointer of each call. */
struct perf_user_returns {
	unsigned int nr;
	struct {
		unsigned long sp, ip;
	} calls[PERF_USER_MAX_RETURNS];
};

/* Another task's memory, and the callchain that is being found in it. */
struct perf_user_stack {
	/* With a reference, and mmap_lock held for reading. NULL if that lock is stuck. */
	struct mm_struct *mm;
	/* The page that was read last, with a reference, and its address. */
	struct page *page;
	unsigned long page_addr;
	const struct perf_user_returns *returns;
	u64 *next, *end;
	/* After a walk by .eh_frame: why it has ended, and the id of any file it has asked for. */
	enum perf_stack_end why;
	u64 awaits;
};

void perf_user_returns_save(struct perf_user_returns *returns, struct task_struct *task);
int perf_user_stack_open(struct perf_user_stack *stack, struct perf_replay_call *call,
			 struct task_struct *task, const struct perf_user_returns *returns);
size_t perf_user_stack_copy(struct perf_user_stack *stack, unsigned long addr, void *to,
			    size_t size);
size_t perf_user_stack_dump(struct perf_user_stack *stack, unsigned long sp, void *to, size_t size);
bool perf_user_stack_walk_by_eh_frame(struct perf_user_stack *stack, struct task_struct *task,
				      struct pt_regs *regs);
void perf_user_stack_close(struct perf_user_stack *stack);

#endif /* _KERNEL_EVENTS_SLEEPING_USER_H */
