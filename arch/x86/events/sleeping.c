// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_sleeping.h>
#include <asm/ptrace.h>

/* A frame is the caller's frame pointer and then the return address, in the task's word size. */
void perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs)
{
	size_t size = user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
	unsigned long floor = regs->sp, frame = regs->bp;

	if (size == sizeof(u32)) {
		floor = (u32)floor;
		frame = (u32)frame;
	}

	/* Each frame lies above the last, so a loop ends the chain. */
	while (frame >= floor) {
		unsigned long next = 0, ip = 0;

		if (!perf_user_stack_read(stack, frame, &next, size) ||
		    !perf_user_stack_read(stack, frame + size, &ip, size) ||
		    !perf_user_stack_store(stack, perf_user_stack_caller(stack, frame + size, ip)))
			return;

		floor = frame + 2 * size;
		frame = next;
	}
}
