// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_regs.h>
#include <linux/perf_sleeping.h>
#include <linux/processor.h>
#include <linux/sched.h>
#include <asm/compiler.h>
#include <asm/insn.h>

static bool lr_is_caller(struct perf_user_stack *stack, unsigned long pc, unsigned long lr)
{
	unsigned long call = lr - AARCH64_INSN_SIZE, target = 0;
	__le32 word;
	u32 insn;

	if (!perf_user_stack_read(stack, call, &word, sizeof(word)))
		return false;

	insn = le32_to_cpu(word);
	if (aarch64_insn_is_bl(insn))
		target = call + aarch64_get_branch_offset(insn);
	else if (!aarch64_insn_is_blr(insn))
		return false;

	return perf_user_stack_link(stack, pc, lr, target) == PERF_USER_LINK_CALLER;
}

/* x29 points to a record of the caller's x29 and the return address. */
static bool next_record(struct perf_user_stack *stack, unsigned long *record, unsigned long *ip)
{
	unsigned long saved[2];

	if (!*record || !IS_ALIGNED(*record, 8) ||
	    !perf_user_stack_read(stack, *record, saved, sizeof(saved)))
		return false;

	*ip = ptrauth_strip_user_insn_pac(saved[1]);
	/* Each record lies above the last, so a loop ends the chain. */
	*record = saved[0] > *record ? saved[0] : 0;
	return true;
}

void perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs)
{
	unsigned long record = regs->regs[29], lr, ip;
	bool more;

	/* A 32-bit task has no one layout of frames. */
	if (compat_user_mode(regs))
		return;

	lr = perf_user_stack_caller(stack, regs->sp, ptrauth_strip_user_insn_pac(regs->regs[30]));
	more = next_record(stack, &record, &ip);

	/* A leaf function makes no record. */
	if ((!more || ip != lr) && lr_is_caller(stack, regs->pc, lr) &&
	    !perf_user_stack_store(stack, lr))
		return;

	while (more && perf_user_stack_store(stack, ip))
		more = next_record(stack, &record, &ip);
}

/* perf_reg_value() would give the profiler's vector length. */
u64 perf_sleeping_reg_value(struct task_struct *task, struct pt_regs *regs, int idx)
{
	return idx == PERF_REG_ARM64_VG ? task_get_sve_vl(task) / 8 : perf_reg_value(regs, idx);
}
