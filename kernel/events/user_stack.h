/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_USER_STACK_H
#define _KERNEL_EVENTS_USER_STACK_H

#include <linux/perf_sleeping.h>

/* Another task's memory, and the callchain that is being found in it. */
struct perf_user_stack {
	/* With a reference, and mmap_lock held for reading. NULL if that meant waiting. */
	struct mm_struct *mm;
	/* The page that was read last, with a reference, and its address. */
	struct page *page;
	unsigned long page_addr;
	u64 *next, *end;
};

void perf_user_stack_open(struct perf_user_stack *stack, struct task_struct *task);
size_t perf_user_stack_copy(struct perf_user_stack *stack, unsigned long addr, void *to,
			    size_t size);
void perf_user_stack_close(struct perf_user_stack *stack);

#endif /* _KERNEL_EVENTS_USER_STACK_H */
