// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_regs.h>
#include <linux/perf_sleeping.h>
#include <linux/sched.h>
#include <linux/unaligned.h>
#include <asm/stacktrace.h>

/* Compilers call with "brasl %r14,target" or "basr %r14,register". */
static enum perf_user_link r14_holds(struct perf_user_stack *stack, unsigned long ip,
				     unsigned long r14)
{
	u8 call[6];

	if (!IS_ALIGNED(r14, 2) || !perf_user_stack_read(stack, r14 - 6, call, sizeof(call)))
		return PERF_USER_LINK_LEFT_OVER;
	if (call[0] == 0xc0 && call[1] == 0xe5)
		return perf_user_stack_link(stack, ip, r14,
					    r14 - 6 + 2L * (s32)get_unaligned_be32(call + 2));
	if (call[4] == 0x0d && call[5] >> 4 == 14)
		return perf_user_stack_link(stack, ip, r14, 0);

	return PERF_USER_LINK_LEFT_OVER;
}

/*
 * Code built with -mbackchain starts each frame with the address of its caller's,
 * and has saved its return address, r14, and that same address, r15, in that one.
 * Other code leaves a stale word where the chain would be, which r15 shows up.
 */
static bool next_frame(struct perf_user_stack *stack, unsigned long *frame, unsigned long *ip)
{
	const size_t r14 = offsetof(struct stack_frame_user, gprs[14 - 6]);
	unsigned long caller, saved[2];

	/* Each frame lies above the last, so a loop ends the chain. */
	if (!perf_user_stack_read(stack, *frame, &caller, sizeof(caller)) ||
	    caller <= *frame || !IS_ALIGNED(caller, 8) ||
	    !perf_user_stack_read(stack, caller + r14, saved, sizeof(saved)) ||
	    !IS_ALIGNED(saved[0], 2) || saved[1] != caller)
		return false;

	*frame = caller;
	*ip = perf_user_stack_caller(stack, caller, saved[0]);
	return true;
}

void perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs)
{
	unsigned long frame = regs->gprs[15], r14, ip;
	enum perf_user_link link;
	bool more;

	/* A 31-bit task's frames are laid out differently. */
	if (psw_bits(regs->psw).eaba != PSW_BITS_AMODE_64BIT)
		return;

	r14 = perf_user_stack_caller(stack, frame, regs->gprs[14]);
	link = r14_holds(stack, regs->psw.addr, r14);
	more = next_frame(stack, &frame, &ip);

	/* A function that has saved r14 and not changed it since is found by the chain. */
	if (!more || ip != r14) {
		if (link == PERF_USER_LINK_UNKNOWN ||
		    (link == PERF_USER_LINK_CALLER && !perf_user_stack_store(stack, r14)))
			return;
	}

	while (more && perf_user_stack_store(stack, ip))
		more = next_frame(stack, &frame, &ip);
}

/* Compilers park other registers in the floating point ones, so unwinding needs these. */
u64 perf_sleeping_reg_value(struct task_struct *task, struct pt_regs *regs, int idx)
{
	if (idx < PERF_REG_S390_FP0 || idx > PERF_REG_S390_FP15)
		return perf_reg_value(regs, idx);

	/* They were saved when the task was switched out. */
	return READ_ONCE(task->thread.ufpu.vxrs[idx - PERF_REG_S390_FP0].high);
}
