/* SPDX-License-Identifier: GPL-2.0 */
/* A walk by .eh_frame: what an architecture provides for it, and can use in it. */
#ifndef _LINUX_PERF_EH_FRAME_WALK_H
#define _LINUX_PERF_EH_FRAME_WALK_H

#include <linux/types.h>
#include <uapi/linux/perf_eh_frame.h>

struct eh_frame_cache;
struct mm_struct;
struct pt_regs;
struct task_struct;

/* Registers go by DWARF's numbers, and this one. */
#define EH_FRAME_IP		32
/* How much of the code on each side of an instruction pointer a stub may take in. */
#define EH_FRAME_NEAR		32

/**
 * struct eh_frame_stub - code that has no rule, or a wrong one, and is known by its bytes
 * @code: the bytes, in which a question mark stands for any
 * @length: how many
 * @at: a bit for each of them that the instruction pointer may be at
 * @offset: how much it has pushed since it was called. For the return from a signal,
 *	how far above the stack pointer the interrupted registers are
 */
struct eh_frame_stub {
	const char *code;
	u8 length;
	u32 at;
	u16 offset;
};

#define EH_FRAME_STUB(bytes, where, how_far) { bytes, sizeof(bytes) - 1, where, how_far }

/**
 * struct eh_frame_abi - how the functions of an architecture call each other
 * @machine: its number in ELF
 * @sp: the stack pointer
 * @link: the register that a call leaves its return address in, unless @pushed
 * @kept: the frame pointer, and the one other register on which callers' rules are based
 * @pushed: the size of the return address, if a call pushes it
 * @cfa_to_sp: the caller's stack pointer, less the CFA
 * @stubs: functions without rules. The list ends with an empty one
 * @callers: likewise, but these may have called another function
 * @signals: likewise, the code that returns from a signal
 */
struct eh_frame_abi {
	u16 machine;
	u8 sp, link, kept[2], pushed;
	int cfa_to_sp;
	const struct eh_frame_stub *stubs, *callers, *signals;
};

/* One executable mapping, as it was at some time during the walk. */
struct eh_frame_code {
	unsigned long start, size;
	/* An address plus this is an offset in the file. */
	u64 to_offset;
	/* Stands for the file's contents. It is 0 for code that is in no file. */
	u64 id;
	/* The kernel's copy of the vdso, if it is that. */
	const void *image;
};

struct eh_frame_walk {
	/* The caller sets these. @task is current, unless @read is set. */
	struct task_struct *task;
	struct mm_struct *mm;
	struct pt_regs *regs;
	u64 *next, *end;
	bool (*read)(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size);
	/* Sees through a uretprobe. @sp is the one with which the function was entered. */
	unsigned long (*caller)(struct eh_frame_walk *walk, unsigned long sp, unsigned long ip);

	/* perf_eh_frame_begin() sets these. */
	const struct eh_frame_abi *abi;
	unsigned long address_mask;

	/* The frame that the walk has come to. */
	unsigned long ip, sp;
	struct eh_frame_kept {
		enum { EH_FRAME_LOST, EH_FRAME_VALUE, EH_FRAME_SAVED_AT } holds;
		unsigned long word;
	} kept[2];
	/* A bit for each register that is still as in @regs, or else as a signal has saved it. */
	u32 intact;
	unsigned long signal_regs;
	/* @ip is the next instruction, and not a return address. */
	bool interrupted;
	/* The last step was by a frame pointer. @sp may then be only a floor. */
	bool by_record, sp_lost;
	/* The last frame that had no rule: what follows it in the chain, and its stack pointer. */
	const u64 *guessed;
	unsigned long guessed_at;
	/* How often the walk has gone down the address space, to another stack. */
	unsigned int descents;

	/* The id of a file that has been asked for. */
	u64 awaits;
	struct eh_frame_cache *cache;
	int steps;
	unsigned int nr_code;
	struct eh_frame_code *code, seen[4];
};

bool eh_frame_walk_read(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size);
bool eh_frame_read_by_page_table(struct eh_frame_walk *walk, unsigned long addr, void *to,
				 size_t size);
bool eh_frame_walk_code(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size);
bool eh_frame_walk_reg(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value);
bool eh_frame_stub_is_at(const struct eh_frame_stub *stub, const u8 *ip);
enum perf_stack_end eh_frame_step_to(struct eh_frame_walk *walk, unsigned long ip,
				     unsigned long sp);
enum perf_stack_end eh_frame_step_out(struct eh_frame_walk *walk, unsigned int pushed);
enum perf_stack_end eh_frame_step_by_record(struct eh_frame_walk *walk);

bool perf_eh_frame_begin(struct eh_frame_walk *walk);
bool perf_eh_frame_register(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value);
bool perf_eh_frame_follows_call(struct eh_frame_walk *walk, unsigned long ip);
enum perf_stack_end perf_eh_frame_guess(struct eh_frame_walk *walk, const u8 *ip);
const void *perf_eh_frame_vdso(struct mm_struct *mm, unsigned long start, size_t *size);

#endif /* _LINUX_PERF_EH_FRAME_WALK_H */
