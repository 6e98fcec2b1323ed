// SPDX-License-Identifier: GPL-2.0
/*
 * The numbers in .eh_frame, and the heads of its entries.
 */
#include <linux/bitops.h>

#include "eh_frame_read.h"

#define MAX_AUGMENTATION	8

/* For a number that is not wholly in the window. Leaves the position at a byte that is missing. */
u64 eh_frame_read_slowly(struct eh_frame_file *file, unsigned int size)
{
	u8 bytes[sizeof(u64)] = {};

	for (unsigned int i = 0; i < size && !file->error; i++) {
		if (file->at >= file->size)
			eh_frame_fail(file, PERF_STACK_BAD_RULE);
		else if (file->at - file->start >= file->length)
			eh_frame_fail(file, eh_frame_move_window(file));

		if (!file->error)
			bytes[i] = file->bytes[file->at++ - file->start];
	}

	if (file->error)
		file->length = 0;
	return eh_frame_load(bytes, size);
}

u64 eh_frame_read_leb(struct eh_frame_file *file, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u64 byte = eh_frame_read(file, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && shift < 57 ? sign_extend64(value, shift + 6) : value;
		file->steps--;
	}

	eh_frame_fail(file, PERF_STACK_BAD_RULE);
	return 0;
}

u64 eh_frame_read_pointer(struct eh_frame_file *file, u8 encoding)
{
	u64 base = encoding & DW_EH_PE_pcrel ? file->at + file->bias : 0;

	switch (encoding & ~DW_EH_PE_pcrel) {
	case DW_EH_PE_sdata4:
		return base + (s32)eh_frame_read(file, 4);
	case DW_EH_PE_udata4:
		return base + eh_frame_read(file, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return base + eh_frame_read(file, 8);
	case DW_EH_PE_sdata2:
		return base + (s16)eh_frame_read(file, 2);
	case DW_EH_PE_udata2:
		return base + eh_frame_read(file, 2);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return base + eh_frame_read_leb(file, encoding & 0x08);
	}

	eh_frame_fail(file, PERF_STACK_BAD_RULE);
	return 0;
}

/* Each letter after the "z" says what comes next in the data. */
static void read_augmentation(struct eh_frame_file *file, const char *letters,
			      struct eh_frame_common *common)
{
	u64 size = eh_frame_read_leb(file, false);

	common->program = file->at + size;
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			common->encoding = eh_frame_read(file, 1);
			break;
		case 'P':
			eh_frame_read_pointer(file, eh_frame_read(file, 1) & DW_EH_PE_FORMAT);
			break;
		case 'L':
			eh_frame_read(file, 1);
			break;
		case 'S':
			common->signal = true;
			break;
		/* arm64's second key for signatures, and its tagged stacks. */
		case 'B':
		case 'G':
			break;
		default:
			eh_frame_fail(file, PERF_STACK_BAD_RULE);
		}
	}
}

static void read_common(struct eh_frame_file *file, u64 at, struct eh_frame_common *common)
{
	u64 length = eh_frame_read_at(file, at, 4), id = eh_frame_read(file, 4), column;
	u8 version = eh_frame_read(file, 1);
	char letters[MAX_AUGMENTATION];
	unsigned int nr = 0;

	do
		letters[nr] = eh_frame_read(file, 1);
	while (letters[nr] && ++nr < MAX_AUGMENTATION);

	*common = (struct eh_frame_common){ .at = at, .end = at + 4 + length };
	if (id || (version != 1 && version != 3) || nr == MAX_AUGMENTATION ||
	    (nr && letters[0] != 'z')) {
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
		return;
	}

	common->code_unit = eh_frame_read_leb(file, false);
	common->data_unit = eh_frame_read_leb(file, true);
	column = version == 1 ? eh_frame_read(file, 1) : eh_frame_read_leb(file, false);
	common->return_column = column;
	common->program = file->at;
	common->augmented = nr;
	if (common->augmented)
		read_augmentation(file, letters + 1, common);

	if (column >= EH_FRAME_REGS || common->program > common->end)
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
}

/*
 * Returns whether a function's entry is at the offset @at. Sets @entry->end in any case.
 * @entry->common is that of the last call, or zeroes, and is kept if it is still right.
 */
bool eh_frame_read_entry(struct eh_frame_file *file, u64 at, struct eh_frame_entry *entry)
{
	u64 length = eh_frame_read_at(file, at, 4), back, size;

	entry->end = at + 4 + length;
	back = length ? eh_frame_read(file, 4) : 0;
	if (!back)
		return false;

	if (!entry->common.end || entry->common.at != at + 4 - back)
		read_common(file, at + 4 - back, &entry->common);
	if (file->error)
		return false;

	file->at = at + 8;
	entry->address = eh_frame_read_pointer(file, entry->common.encoding);
	entry->size = eh_frame_read_pointer(file, entry->common.encoding & DW_EH_PE_FORMAT);
	size = entry->common.augmented ? eh_frame_read_leb(file, false) : 0;
	entry->program = file->at + size;

	if (entry->program > entry->end || entry->size > U32_MAX)
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
	return !file->error;
}

void eh_frame_copy(struct eh_frame_file *file, u64 offset, u8 *to, size_t size)
{
	file->at = offset;
	file->steps -= size / 4;
	for (size_t i = 0; i < size; i++)
		to[i] = eh_frame_read(file, 1);
}
