// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/elf.h>
#include <linux/fpu.h>
#include <linux/mm.h>
#include <linux/perf_eh_frame_walk.h>
#include <linux/sched.h>
#include <asm/ctlreg.h>
#include <asm/sigcontext.h>
#include <asm/stacktrace.h>
#include <asm/ucontext.h>
#include <asm/vdso.h>

extern char vdso_start[];

/* DWARF has the floating point registers after the general ones, in this order. */
static const u8 floating[] = { 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15 };

/* larl %r1,got; lg %r1,0(%r1); br %r1; and then, to bind lazily: basr; lgf; jg */
#define PLT_SLOT	"\xc0\x10????\xe3\x10\x10\0\0\x04\x07\xf1\x0d\x10\xe3\x10\x10\x0c\0\x14\xc0\xf4"
#define FIRST_SLOT	"\xe3\x10\xf0\x38\0\x24\xc0\x10????\xd2\x07\xf0\x30\x10\x08\xe3\x10\x10\x10\0\x04"

static const struct eh_frame_stub stubs[] = {
	EH_FRAME_STUB(PLT_SLOT, BIT(0) | BIT(6) | BIT(12) | BIT(14) | BIT(16) | BIT(22), 0),
	EH_FRAME_STUB(FIRST_SLOT, BIT(0) | BIT(6) | BIT(12) | BIT(18) | BIT(24), 0),
	/* br %r14 */
	EH_FRAME_STUB("\x07\xfe", BIT(0), 0),
	{}
}, callers[] = {
	{}
}, signals[] = {
	/* svc __NR_rt_sigreturn. Its frame has room for that instruction before the siginfo. */
	EH_FRAME_STUB("\x0a\xad", BIT(0) | BIT(2),
		      __SIGNAL_FRAMESIZE + sizeof(long) + sizeof(siginfo_t) +
		      offsetof(struct ucontext, uc_mcontext)),
	/* svc __NR_sigreturn */
	EH_FRAME_STUB("\x0a\x77", BIT(0) | BIT(2), __SIGNAL_FRAMESIZE + sizeof(struct sigcontext)),
	{}
};

static const struct eh_frame_abi abi = {
	.machine	= EM_S390,
	.sp		= 15,
	.link		= 14,
	.kept		= { 11, 12 },
	.cfa_to_sp	= -(int)sizeof(struct stack_frame_user),
	.stubs		= stubs,
	.callers	= callers,
	.signals	= signals,
};

/*
 * A context switch enables interrupts before it loads the new user address space, so every
 * sample that fell due during the switch is taken without one.
 */
static bool is_switching(void)
{
	struct ctlreg asce;

	local_ctl_store(7, &asce);
	return asce.val == s390_invalid_asce.val;
}

bool perf_eh_frame_begin(struct eh_frame_walk *walk)
{
	if (walk->task == current && is_switching())
		walk->read = eh_frame_read_by_page_table;

	walk->abi = &abi;
	walk->address_mask = ~0UL;
	return !walk->regs || psw_bits(walk->regs->psw).eaba == PSW_BITS_AMODE_64BIT;
}

static size_t place_in_signal(unsigned int reg)
{
	if (reg == EH_FRAME_IP)
		return offsetof(_sigregs, regs.psw.addr);

	return reg < NUM_GPRS ? offsetof(_sigregs, regs.gprs[reg]) :
				offsetof(_sigregs, fpregs.fprs[floating[reg - NUM_GPRS]]);
}

bool perf_eh_frame_register(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value)
{
	if (walk->signal_regs)
		return eh_frame_walk_read(walk, walk->signal_regs + place_in_signal(reg), value,
					  sizeof(*value));

	if (reg == EH_FRAME_IP) {
		*value = walk->regs->psw.addr;
	} else if (reg < NUM_GPRS) {
		*value = walk->regs->gprs[reg];
	} else {
		/* Leaf functions park registers here. A sleeper's were saved when it left. */
		if (walk->task == current)
			save_user_fpu_regs();
		*value = READ_ONCE(walk->task->thread.ufpu.vxrs[floating[reg - NUM_GPRS]].high);
	}

	return true;
}

/* Code without a back chain leaves a stale word in its place, which the saved r15 shows up. */
enum perf_stack_end perf_eh_frame_guess(struct eh_frame_walk *walk, const u8 *ip)
{
	const size_t r14 = offsetof(struct stack_frame_user, gprs[14 - 6]);
	unsigned long caller, saved[2];

	if (!eh_frame_walk_read(walk, walk->sp, &caller, sizeof(caller)) || caller <= walk->sp ||
	    !eh_frame_walk_read(walk, caller + r14, saved, sizeof(saved)) || saved[1] != caller ||
	    !IS_ALIGNED(saved[0], 2))
		return PERF_STACK_NO_RULE;

	return eh_frame_step_to(walk, saved[0], caller);
}

const void *perf_eh_frame_vdso(struct mm_struct *mm, unsigned long start, size_t *size)
{
	*size = vdso_text_size();
	return start == READ_ONCE(mm->context.vdso_base) ? vdso_start : NULL;
}
