// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/elf.h>
#include <linux/mm_types.h>
#include <linux/perf_eh_frame_walk.h>
#include <linux/processor.h>
#include <linux/signal_types.h>
#include <asm/insn.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>
#include <asm/vdso.h>

enum { FP = 29, LR = 30, SP = 31 };

/* adrp x16,got; ldr x17,[x16,offset]; add x16,x16,offset; br x17 */
#define PLT_SLOT	"????\x11??\xf9\x10??\x91\x20\x02\x1f\xd6"
/* stp x16,x30,[sp,-16]! */
#define FIRST_SLOT	"\xf0\x7b\xbf\xa9" PLT_SLOT

static const struct eh_frame_stub stubs[] = {
	EH_FRAME_STUB(FIRST_SLOT, BIT(0), 0),
	EH_FRAME_STUB(FIRST_SLOT, BIT(4) | BIT(8) | BIT(12) | BIT(16), 16),
	EH_FRAME_STUB(PLT_SLOT, BIT(0) | BIT(4) | BIT(8) | BIT(12), 0),
	/* ret */
	EH_FRAME_STUB("\xc0\x03\x5f\xd6", BIT(0), 0),
	{}
}, callers[] = {
	{}
}, signals[] = {
	/* mov x8,__NR_rt_sigreturn; svc 0 */
	EH_FRAME_STUB("\x68\x11\x80\xd2\x01\0\0\xd4", BIT(0) | BIT(4) | BIT(8),
		      sizeof(siginfo_t) + offsetof(struct ucontext, uc_mcontext)),
	{}
};

static const struct eh_frame_abi abi = {
	.machine	= EM_AARCH64,
	.sp		= SP,
	.link		= LR,
	.kept		= { FP, 19 },
	.stubs		= stubs,
	.callers	= callers,
	.signals	= signals,
};

bool perf_eh_frame_begin(struct eh_frame_walk *walk)
{
	walk->abi = &abi;
	/* The bits above an address may hold a signature. */
	walk->address_mask = TASK_SIZE_64 - 1;
	return !walk->regs || !compat_user_mode(walk->regs);
}

/* Both have the general registers, the stack pointer and the program counter in a row. */
bool perf_eh_frame_register(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value)
{
	size_t in_signal = offsetof(struct sigcontext, regs) + reg * sizeof(u64);

	static_assert(offsetof(struct user_pt_regs, pc) == EH_FRAME_IP * sizeof(u64));

	if (walk->signal_regs)
		return eh_frame_walk_read(walk, walk->signal_regs + in_signal, value, sizeof(u64));

	*value = ((u64 *)&walk->regs->user_regs)[reg];
	return true;
}

bool perf_eh_frame_follows_call(struct eh_frame_walk *walk, unsigned long ip)
{
	__le32 code;
	u32 insn;

	if (!eh_frame_walk_code(walk, ip - sizeof(code), &code, sizeof(code)))
		return false;

	insn = le32_to_cpu(code);
	return aarch64_insn_is_bl(insn) || aarch64_insn_is_blr(insn) ||
	       aarch64_insn_is_blr_auth(insn);
}

/*
 * The vdso has no rules, and makes no call that leaves it. So while the link register points
 * elsewhere, that is the caller. How much of the stack the vdso has taken stays unknown.
 */
static bool is_called_from_outside(struct eh_frame_walk *walk, unsigned long *link)
{
	if (!walk->interrupted || !walk->code->image || !eh_frame_walk_reg(walk, LR, link))
		return false;

	*link &= walk->address_mask;
	return *link - walk->code->start >= walk->code->size;
}

enum perf_stack_end perf_eh_frame_guess(struct eh_frame_walk *walk, const u8 *ip)
{
	unsigned long link, record, saved;
	enum perf_stack_end end;

	if (!is_called_from_outside(walk, &link) || !eh_frame_walk_reg(walk, FP, &record) ||
	    !eh_frame_walk_read(walk, record + sizeof(long), &saved, sizeof(saved)) ||
	    (saved & walk->address_mask) == link)
		return eh_frame_step_by_record(walk);

	end = eh_frame_step_out(walk, 0);
	walk->sp_lost = true;
	return end;
}

/* The first handler of a signal runs before the task has touched the page of the trampoline. */
const void *perf_eh_frame_vdso(struct mm_struct *mm, unsigned long start, size_t *size)
{
	*size = vdso_end - vdso_start;
	return start == (unsigned long)READ_ONCE(mm->context.vdso) ? vdso_start : NULL;
}
