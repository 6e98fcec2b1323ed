/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the rule finder share: reading numbers, and the entries of .eh_frame. */
#ifndef _KERNEL_EVENTS_EH_FRAME_READ_H
#define _KERNEL_EVENTS_EH_FRAME_READ_H

#include <linux/compiler.h>
#include <linux/unaligned.h>

#include "eh_frame_rule.h"

/* How a pointer is encoded: a format, and what it is relative to. */
enum {
	DW_EH_PE_absptr		= 0x00,
	DW_EH_PE_uleb128	= 0x01,
	DW_EH_PE_udata2		= 0x02,
	DW_EH_PE_udata4		= 0x03,
	DW_EH_PE_udata8		= 0x04,
	DW_EH_PE_sleb128	= 0x09,
	DW_EH_PE_sdata2		= 0x0a,
	DW_EH_PE_sdata4		= 0x0b,
	DW_EH_PE_sdata8		= 0x0c,
	DW_EH_PE_FORMAT		= 0x0f,
	DW_EH_PE_pcrel		= 0x10,
	DW_EH_PE_datarel	= 0x30,
};

/* What several functions have in common. DWARF calls it a CIE. */
struct eh_frame_common {
	/* Offsets in the file: of the entry, and of its instructions. */
	u64 at, program, end;
	s64 code_unit, data_unit;
	u8 return_column, encoding;
	bool augmented, signal;
};

/* One function. DWARF calls it an FDE. */
struct eh_frame_entry {
	struct eh_frame_common common;
	u64 address, size;
	u64 program, end;
};

static inline void eh_frame_fail(struct eh_frame_file *file, enum perf_stack_end error)
{
	file->error = file->error ?: error;
}

/* Loops call this once a turn. */
static inline bool eh_frame_step(struct eh_frame_file *file)
{
	if (unlikely(--file->steps < 0))
		eh_frame_fail(file, PERF_STACK_BUSY);

	return !file->error;
}

u64 eh_frame_read_slowly(struct eh_frame_file *file, unsigned int size);

static __always_inline u64 eh_frame_load(const void *bytes, unsigned int size)
{
	u64 value = size == 1 ? *(const u8 *)bytes :
		    size == 2 ? get_unaligned((const u16 *)bytes) :
		    size == 4 ? get_unaligned((const u32 *)bytes) :
				get_unaligned((const u64 *)bytes);

	/* Or the compiler could check one load of it, and use another. */
	OPTIMIZER_HIDE_VAR(value);
	return value;
}

static __always_inline u64 eh_frame_read(struct eh_frame_file *file, unsigned int size)
{
	u64 in_window = file->at - file->start;

	if (unlikely(in_window >= file->length || file->length - in_window < size))
		return eh_frame_read_slowly(file, size);

	file->at += size;
	return eh_frame_load(file->bytes + in_window, size);
}

static __always_inline u64 eh_frame_read_at(struct eh_frame_file *file, u64 at, unsigned int size)
{
	if (!file->error)
		file->at = at;

	return eh_frame_read(file, size);
}

/* A member of the struct that is at the offset @at. */
#define eh_frame_member(file, at, type, member) \
	eh_frame_read_at(file, (at) + offsetof(type, member), sizeof_field(type, member))

u64 eh_frame_read_leb(struct eh_frame_file *file, bool is_signed);
u64 eh_frame_read_pointer(struct eh_frame_file *file, u8 encoding);
bool eh_frame_read_entry(struct eh_frame_file *file, u64 at, struct eh_frame_entry *entry);
void eh_frame_run(struct eh_frame_file *file, const struct eh_frame_entry *entry, u64 address,
		  struct eh_frame_row *row);

#endif /* _KERNEL_EVENTS_EH_FRAME_READ_H */
