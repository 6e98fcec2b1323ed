// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/elf.h>
#include <linux/mm_types.h>
#include <linux/perf_eh_frame_walk.h>
#include <linux/unaligned.h>
#include <asm/ptrace.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>
#include <asm/vdso.h>

/* In DWARF's order. */
enum { AX, DX, CX, BX, SI, DI, BP, SP };

#define PLACES(name) { offsetof(struct pt_regs, name), offsetof(struct sigcontext_64, name) }

static const struct {
	u8 in_regs, in_signal;
} places[] = {
	PLACES(ax), PLACES(dx), PLACES(cx), PLACES(bx), PLACES(si), PLACES(di), PLACES(bp),
	PLACES(sp), PLACES(r8), PLACES(r9), PLACES(r10), PLACES(r11), PLACES(r12), PLACES(r13),
	PLACES(r14), PLACES(r15), PLACES(ip),
};

#define ENDBR		"\xf3\x0f\x1e\xfa"
#define PUSH_BP		"\x55"
#define SET_BP		"\x48\x89\xe5"
#define RET		"\xc3"
/* Go puts a nop before a ret that would end at a multiple of 32. */
#define PADDED_RET	"\x90" RET
/* cmp 16(%r14),%rsp; or for a large frame, lea -N(%rsp),%r12; cmp 16(%r14),%r12 */
#define GO_STACK_CHECK	"\x49\x3b\x66\x10"
#define GO_ROOM_CHECK	"\x4d\x3b\x66\x10"
#define ALIGN_STACK	"\x48\x83\xec\x08"
#define JUMP_BY_GOT	"\xff\x25????"
/* sub $8,%rsp; call *%rcx; add $8,%rsp; ret */
#define PYTHON_ENTRY	ALIGN_STACK "\xff\xd1"
#define PYTHON_EXIT	"\x48\x83\xc4\x08\xc3"
/* Then: mov __gmon_start__,%rax; test %rax,%rax */
#define INIT		ALIGN_STACK "\x48\x8b\x05????\x48\x85\xc0"
#define LAZY_SLOT	JUMP_BY_GOT "\x68????\xe9"
#define FIRST_SLOT	"\xff\x35????" JUMP_BY_GOT

static const struct eh_frame_stub stubs[] = {
	EH_FRAME_STUB(RET, BIT(0), 0),
	EH_FRAME_STUB(PADDED_RET, BIT(0), 0),
	EH_FRAME_STUB(PUSH_BP SET_BP, BIT(0), 0),
	EH_FRAME_STUB(PUSH_BP SET_BP, BIT(1), 8),
	EH_FRAME_STUB(ENDBR PUSH_BP SET_BP, BIT(0), 0),
	EH_FRAME_STUB("\x4c\x8d\x64\x24?" GO_ROOM_CHECK, BIT(0), 0),
	EH_FRAME_STUB("\x4c\x8d\xa4\x24????" GO_ROOM_CHECK, BIT(0), 0),
	EH_FRAME_STUB(PYTHON_ENTRY, BIT(0), 0),
	EH_FRAME_STUB(PYTHON_ENTRY, BIT(4), 8),
	EH_FRAME_STUB(ENDBR PYTHON_ENTRY, BIT(0), 0),
	/* The _init() and _fini() of every program and library. */
	EH_FRAME_STUB(INIT, BIT(0), 0),
	EH_FRAME_STUB(INIT, BIT(4) | BIT(11) | BIT(14), 8),
	EH_FRAME_STUB(ALIGN_STACK PYTHON_EXIT, BIT(0), 0),
	/* The PLTs of lld and of static programs have no rules. */
	EH_FRAME_STUB(LAZY_SLOT, BIT(0) | BIT(6), 0),
	EH_FRAME_STUB(LAZY_SLOT, BIT(11), 8),
	EH_FRAME_STUB(FIRST_SLOT, BIT(0), 8),
	EH_FRAME_STUB(FIRST_SLOT, BIT(6), 16),
	EH_FRAME_STUB(JUMP_BY_GOT "\x66\x90", BIT(0), 0),
	EH_FRAME_STUB(ENDBR JUMP_BY_GOT, BIT(0) | BIT(4), 0),
	EH_FRAME_STUB(ENDBR "\xf2" JUMP_BY_GOT, BIT(0) | BIT(4), 0),
	{}
}, callers[] = {
	EH_FRAME_STUB(PYTHON_EXIT, BIT(0), 8),
	{}
}, signals[] = {
	/* mov $__NR_rt_sigreturn,%rax; syscall */
	EH_FRAME_STUB("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", BIT(0) | BIT(7) | BIT(9),
		      offsetof(struct ucontext, uc_mcontext)),
	{}
};

/* glibc ends the rules of clone() early, as they would be wrong in the child. */
static const struct eh_frame_stub clone =
	EH_FRAME_STUB("\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3",
		      BIT(0) | BIT(2) | BIT(5) | BIT(7), 0);

static const struct eh_frame_abi abi = {
	.machine	= EM_X86_64,
	.sp		= SP,
	/* The dynamic loader bases its frames on rbx. */
	.kept		= { BP, BX },
	.pushed		= sizeof(long),
	.stubs		= stubs,
	.callers	= callers,
	.signals	= signals,
};

bool perf_eh_frame_begin(struct eh_frame_walk *walk)
{
	walk->abi = &abi;
	walk->address_mask = ~0UL;
	return !walk->regs || user_64bit_mode(walk->regs);
}

bool perf_eh_frame_register(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value)
{
	if (reg == EH_FRAME_IP)
		reg = ARRAY_SIZE(places) - 1;
	else if (reg >= ARRAY_SIZE(places) - 1)
		return false;

	if (walk->signal_regs)
		return eh_frame_walk_read(walk, walk->signal_regs + places[reg].in_signal, value,
					  sizeof(*value));

	*value = *(unsigned long *)((void *)walk->regs + places[reg].in_regs);
	return true;
}

#define MAX_CALL	7

/* "call *operand" is 0xff, and then a ModRM byte that has a 2 in the middle. */
static bool is_indirect_call(const u8 *code, size_t length)
{
	u8 mod = code[1] >> 6, base = code[1] & 7;
	bool sib = mod != 3 && base == 4;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2 || (sib && length < 3))
		return false;
	if (mod == 2 || (!mod && (sib ? code[2] & 7 : base) == 5))
		return length == 2 + sib + sizeof(s32);

	return length == 2 + sib + (mod == 1);
}

/* If the call is a direct one, sets @callee. */
static bool read_call(struct eh_frame_walk *walk, unsigned long link, unsigned long *callee)
{
	u8 code[MAX_CALL], *end = code + MAX_CALL;

	if (!eh_frame_walk_code(walk, link - MAX_CALL, code, MAX_CALL))
		return false;

	if (end[-5] == 0xe8) {
		*callee = link + (s32)get_unaligned_le32(end - 4);
		return true;
	}

	for (size_t length = 2; length <= MAX_CALL; length++) {
		if (is_indirect_call(end - length, length))
			return true;
	}

	return false;
}

bool perf_eh_frame_follows_call(struct eh_frame_walk *walk, unsigned long ip)
{
	unsigned long callee;

	return read_call(walk, ip, &callee);
}

/* How far back the walk looks for the start of a function. */
#define MAX_LEAF	2048
#define CHUNK		64
/* Go aligns its functions to this, with int3. */
#define FUNCTION_ALIGN	32
#define INT3		0xcc

/* Go before 1.21 lowers rsp first, and saves rbp afterwards. */
static bool makes_frame(const u8 *code)
{
	return !memcmp(code, PUSH_BP SET_BP, 4) || !memcmp(code, "\x48\x83\xec", 3) ||
	       !memcmp(code, "\x48\x81\xec", 3) || !memcmp(code, "\x48\x83\xc4\x80", 4);
}

/*
 * The byte of int3 is in constants too, such as the one for dividing by ten. Padding is longer
 * than any of them, or it comes after a return, a jump, or a call that never returns.
 */
static bool follows_padding(struct eh_frame_walk *walk, unsigned long addr)
{
	u8 code[2 * sizeof(u64)], *end = code + sizeof(code);
	size_t padding;

	if (!eh_frame_walk_code(walk, addr - sizeof(code), code, sizeof(code)))
		return false;

	for (padding = 0; end[-1] == INT3; end--) {
		if (++padding > sizeof(u64))
			return true;
	}

	/* A single one is often the end of an instruction. */
	if (padding < 2)
		return padding && end[-1] == 0xc3;

	return end[-1] == 0xc3 || end[-2] == 0xeb || end[-5] == 0xe9 ||
	       (end[-6] == 0xe8 && end[-1] == 0x90);
}

static bool starts_function(struct eh_frame_walk *walk, const u8 *code, unsigned long addr)
{
	if (!memcmp(code, ENDBR, 4))
		return true;

	switch (addr % FUNCTION_ALIGN) {
	case 0:
		return !memcmp(code, GO_STACK_CHECK, 4) ||
		       (code[-1] == INT3 && follows_padding(walk, addr));
	/* The two lengths of the lea. */
	case 5:
	case 8:
		return !memcmp(code, GO_ROOM_CHECK, 4);
	default:
		return false;
	}
}

/*
 * The frame pointer of a function that has no frame is its caller's, who would be skipped.
 * A return address is then on top of the stack, and the code has come from its start as far
 * as the instruction pointer without making a frame.
 */
static bool is_frameless(struct eh_frame_walk *walk)
{
	unsigned long link, callee = 0, addr = walk->ip;
	u8 code[1 + CHUNK + 3];

	if (!eh_frame_walk_read(walk, walk->sp, &link, sizeof(link)) ||
	    !read_call(walk, link, &callee))
		return false;

	while (walk->ip - addr < MAX_LEAF) {
		size_t size = min_t(size_t, addr - walk->code->start + 1, CHUNK);
		size_t before = min_t(size_t, addr - walk->code->start + 1 - size, 1);

		code[0] = 0;
		if (!size || !eh_frame_walk_code(walk, addr + 1 - size - before, code + 1 - before,
						 before + size + 3))
			return false;

		for (const u8 *at = code + size; size--; at--, addr--) {
			if (addr == link || (addr < walk->ip && makes_frame(at)))
				return false;
			if (addr == callee || starts_function(walk, at, addr))
				return true;
		}
	}

	return false;
}

/*
 * Around these, the frame pointer is the caller's although the function has a frame. The
 * operand says how large that is. The first three are from Go's prologues before 1.21.
 */
static const struct {
	struct eh_frame_stub stub;
	u8 operand, size;
} edges[] = {
	/* mov %rbp,N(%rsp); lea N(%rsp),%rbp */
	{ EH_FRAME_STUB("\x48\x89\x2c\x24\x48\x8d\x2c\x24", BIT(0) | BIT(4), 8) },
	{ EH_FRAME_STUB("\x48\x89\x6c\x24?\x48\x8d\x6c\x24", BIT(0) | BIT(5), 8), 4, 1 },
	{ EH_FRAME_STUB("\x48\x89\xac\x24????\x48\x8d\xac\x24", BIT(0) | BIT(8), 8), 4, 4 },
	/* add $N,%rsp; ret */
	{ EH_FRAME_STUB("\x48\x83\xc4?" RET, BIT(0), 0), 3, 1 },
	{ EH_FRAME_STUB("\x48\x83\xc4?" PADDED_RET, BIT(0), 0), 3, 1 },
	{ EH_FRAME_STUB("\x48\x81\xc4????" RET, BIT(0), 0), 3, 4 },
	{ EH_FRAME_STUB("\x48\x81\xc4????" PADDED_RET, BIT(0), 0), 3, 4 },
	/* sub $-128,%rsp; ret */
	{ EH_FRAME_STUB("\x48\x83\xec\x80" RET, BIT(0), 128) },
	{ EH_FRAME_STUB("\x48\x83\xec\x80" PADDED_RET, BIT(0), 128) },
};

/* Returns how much the function has put on the stack, or a negative number. */
static int pushed_at_edge(const u8 *ip)
{
	for (int i = 0; i < ARRAY_SIZE(edges); i++) {
		const u8 *operand = ip + edges[i].operand;
		int pushed = 0;

		if (!eh_frame_stub_is_at(&edges[i].stub, ip))
			continue;

		if (edges[i].size)
			pushed = edges[i].size == 1 ? (s8)*operand : get_unaligned_le32(operand);
		return pushed < 0 ? pushed : pushed + edges[i].stub.offset;
	}

	return -1;
}

/* Go's mstart() and mcall() start a stack, and leave a frame pointer into another thread's. */
static bool starts_go_stack(struct eh_frame_walk *walk, const u8 *ip)
{
	static const struct eh_frame_stub mstart = EH_FRAME_STUB("\xe8????\xc3\xcc", BIT(5), 0),
		mcall = EH_FRAME_STUB("\x4c\x8b\x22\x41\xff\xd4\x58", BIT(6), 0);
	u8 code[8];

	if ((*ip != 0xc3 && *ip != 0x58) ||
	    !eh_frame_walk_code(walk, walk->ip - 6, code, sizeof(code)))
		return false;

	return eh_frame_stub_is_at(&mcall, code + 6) ||
	       (IS_ALIGNED(walk->ip - 5, FUNCTION_ALIGN) && eh_frame_stub_is_at(&mstart, code + 6));
}

enum perf_stack_end perf_eh_frame_guess(struct eh_frame_walk *walk, const u8 *ip)
{
	unsigned long child, record;
	int pushed;

	/* Around some calls, Go parks its frame pointer just below the stack, and points there. */
	if (eh_frame_walk_reg(walk, BP, &record) && walk->sp - record - 1 < 2 * sizeof(long))
		walk->kept[0] = (struct eh_frame_kept){ EH_FRAME_SAVED_AT, record };

	/* xchg %rax,%reg; ret: Go before 1.21 calls its write barrier so, without a frame. */
	if ((ip[0] & ~1) == 0x48 && (ip[1] & ~7) == 0x90 && ip[2] == 0xc3)
		return eh_frame_step_out(walk, 0);

	if (!walk->interrupted)
		return starts_go_stack(walk, ip) ? PERF_STACK_WHOLE : eh_frame_step_by_record(walk);

	if (eh_frame_stub_is_at(&clone, ip) && eh_frame_walk_reg(walk, AX, &child))
		return child ? eh_frame_step_out(walk, 0) : PERF_STACK_WHOLE;

	pushed = pushed_at_edge(ip);
	if (pushed >= 0)
		return eh_frame_step_out(walk, pushed);

	return is_frameless(walk) ? eh_frame_step_out(walk, 0) : eh_frame_step_by_record(walk);
}

const void *perf_eh_frame_vdso(struct mm_struct *mm, unsigned long start, size_t *size)
{
	const struct vdso_image *image = READ_ONCE(mm->context.vdso_image);

	if (!image || start != (unsigned long)READ_ONCE(mm->context.vdso))
		return NULL;

	*size = image->size;
	return image->data;
}
