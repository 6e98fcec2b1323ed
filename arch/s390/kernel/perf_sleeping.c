// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_regs.h>
#include <linux/perf_sleeping.h>
#include <linux/sched.h>
#include <asm/stacktrace.h>

/*
 * Code built with -mbackchain starts each frame with the address of its caller's,
 * and has saved its return address, r14, in that one.
 */
void perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs)
{
	const size_t r14 = offsetof(struct stack_frame_user, gprs[14 - 6]);
	unsigned long frame = regs->gprs[15], caller, ip;

	/* A 31-bit task's frames are laid out differently. */
	if (psw_bits(regs->psw).eaba != PSW_BITS_AMODE_64BIT)
		return;

	/* Each frame lies above the last, so a loop ends the chain. */
	while (perf_user_stack_read(stack, frame, &caller, sizeof(caller)) &&
	       caller > frame && IS_ALIGNED(caller, 8) &&
	       perf_user_stack_read(stack, caller + r14, &ip, sizeof(ip)) &&
	       IS_ALIGNED(ip, 2) &&
	       perf_user_stack_store(stack, perf_user_stack_caller(stack, caller, ip)))
		frame = caller;
}

/* Compilers park other registers in the floating point ones, so unwinding needs these. */
u64 perf_sleeping_reg_value(struct task_struct *task, struct pt_regs *regs, int idx)
{
	if (idx < PERF_REG_S390_FP0 || idx > PERF_REG_S390_FP15)
		return perf_reg_value(regs, idx);

	/* They were saved when the task was switched out. */
	return READ_ONCE(task->thread.ufpu.vxrs[idx - PERF_REG_S390_FP0].high);
}
