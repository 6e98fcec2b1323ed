/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an offset in an ELF file to the rule that finds the caller of the code there.
 *
 * The file is a user's, and may change while it is read. So no byte is trusted or read
 * twice, nothing is allocated, and every loop draws on a budget of steps. This part
 * knows nothing else of the kernel, so that it can be fuzzed in user space.
 */
#ifndef _KERNEL_EVENTS_EH_FRAME_RULE_H
#define _KERNEL_EVENTS_EH_FRAME_RULE_H

#include <linux/types.h>
#include <uapi/linux/perf_eh_frame.h>

/* DWARF's numbers for the registers. Rules for any above these are passed over. */
#define EH_FRAME_REGS		32
#define EH_FRAME_NO_REG		0xff
/* Besides the stack pointer, a caller's rule may be based on one of so many registers. */
#define EH_FRAME_KEPT		2

/* Where a value of the caller is now. The CFA is the address by which a frame is known. */
struct eh_frame_place {
	s32 offset;
	enum __packed {
		EH_FRAME_SAME,
		EH_FRAME_AT_CFA,
		EH_FRAME_AT_REG,
		EH_FRAME_IN_REG,
		EH_FRAME_UNDEFINED,
		EH_FRAME_UNKNOWN,
	} how;
	u8 reg;
} __packed;

struct eh_frame_rule {
	/* A bit for each register that no longer has the caller's value. */
	u32 changed;
	/* The CFA is @reg + @offset. If @indirect, it is *(@reg + @slot + 8 * @index) + @offset. */
	struct eh_frame_cfa {
		s32 offset, slot;
		u8 reg, index;
		bool indirect;
	} __packed cfa;
	struct eh_frame_place return_address, kept[EH_FRAME_KEPT];
	/* The code has no rule, and the rest is void. */
	bool missing;
	/* The caller made no call, but was interrupted. */
	bool signal;
	/* This is the last byte of the function, which is always a row of its own. */
	bool ends_function;
};

/* A rule, and the offsets in the file for which it holds. */
struct eh_frame_row {
	struct eh_frame_rule rule;
	u64 start, end;
};

/* As in .eh_frame_hdr: a function and its entry, both relative to one address. */
struct eh_frame_pair {
	s32 code, entry;
};

/* Stands in for .eh_frame_hdr, which a static program lacks. */
struct eh_frame_index {
	u64 address;
	u32 nr;
	struct eh_frame_pair pairs[];
};

struct eh_frame_file {
	/* The caller sets these. @index may be NULL. */
	u64 size;
	const struct eh_frame_index *index;
	int steps;
	u16 machine;
	u8 kept[EH_FRAME_KEPT];

	/* The @length bytes from the offset @start on. */
	const u8 *bytes;
	u64 start, length;

	/* The next byte to read, and the address of the file's offset 0 as seen from there. */
	u64 at, bias;
	/* The first thing that has gone wrong. All that is read after it is void. */
	enum perf_stack_end error;
	/* With PERF_STACK_NOT_READ: it is an index that is missing, and not the bytes at @at. */
	bool needs_index;
};

/* Whoever uses this part provides it: makes the window hold the byte at @file->at. */
enum perf_stack_end eh_frame_move_window(struct eh_frame_file *file);

void eh_frame_copy(struct eh_frame_file *file, u64 offset, u8 *to, size_t size);

/* Each returns 0, or else why a walk has to end here. */
enum perf_stack_end eh_frame_find_row(struct eh_frame_file *file, u64 offset,
				      struct eh_frame_row *row);
enum perf_stack_end eh_frame_list_pairs(struct eh_frame_file *file, struct eh_frame_index *index,
					u32 room);

#endif /* _KERNEL_EVENTS_EH_FRAME_RULE_H */
