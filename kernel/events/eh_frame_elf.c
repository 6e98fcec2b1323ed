// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a function's entry in an ELF file.
 */
#include <linux/elf.h>
#include <linux/minmax.h>

#include "eh_frame_read.h"

#define MAX_SEGMENTS	64U
#define MAX_SECTIONS	256U
/* So small a section, as that of a vdso, is simply read through. */
#define MAX_WITHOUT_TABLE	2048

/* A part of the file, and the address that the linker gave it. */
struct part {
	u64 offset, address, size;
};

struct segments {
	u64 at;
	unsigned int nr;
};

/* The sorted pairs of .eh_frame_hdr, at the offset @at; or else those of @file->index. */
struct table {
	u64 at, address;
	u32 nr;
};

static bool read_header(struct eh_frame_file *file, struct segments *segments)
{
	if (file->size < sizeof(Elf64_Ehdr))
		return false;

	for (int i = 0; i < SELFMAG; i++) {
		if (eh_frame_read_at(file, i, 1) != ELFMAG[i])
			return false;
	}

	/* In the other byte order, the machine's number would not match. */
	if (eh_frame_read_at(file, EI_CLASS, 1) != ELFCLASS64 ||
	    eh_frame_member(file, 0, Elf64_Ehdr, e_machine) != file->machine)
		return false;

	segments->at = eh_frame_member(file, 0, Elf64_Ehdr, e_phoff);
	segments->nr = min_t(u32, eh_frame_member(file, 0, Elf64_Ehdr, e_phnum), MAX_SEGMENTS);
	return true;
}

enum lookup { ANY, BY_OFFSET, BY_ADDRESS };

static bool find_segment(struct eh_frame_file *file, const struct segments *segments, u32 type,
			 enum lookup key, u64 value, struct part *part)
{
	for (unsigned int i = 0; i < segments->nr && eh_frame_step(file); i++) {
		u64 at = segments->at + i * sizeof(Elf64_Phdr);

		if (eh_frame_member(file, at, Elf64_Phdr, p_type) != type)
			continue;

		part->offset = eh_frame_member(file, at, Elf64_Phdr, p_offset);
		part->address = eh_frame_member(file, at, Elf64_Phdr, p_vaddr);
		part->size = eh_frame_member(file, at, Elf64_Phdr, p_filesz);
		if (key == ANY ||
		    value - (key == BY_OFFSET ? part->offset : part->address) < part->size)
			return true;
	}

	return false;
}

static bool is_called_eh_frame(struct eh_frame_file *file, u64 at)
{
	static const char name[] = ".eh_frame";

	for (size_t i = 0; i < sizeof(name); i++) {
		if (eh_frame_read_at(file, at + i, 1) != (u8)name[i])
			return false;
	}

	return true;
}

static bool find_section(struct eh_frame_file *file, struct part *part)
{
	u64 first = eh_frame_member(file, 0, Elf64_Ehdr, e_shoff);
	unsigned int nr = eh_frame_member(file, 0, Elf64_Ehdr, e_shnum);
	unsigned int strings = eh_frame_member(file, 0, Elf64_Ehdr, e_shstrndx);
	u64 names;

	/* A program runs as well with its section headers cut off. */
	if (strings >= nr || first > file->size || nr * sizeof(Elf64_Shdr) > file->size - first)
		return false;

	names = eh_frame_member(file, first + strings * sizeof(Elf64_Shdr), Elf64_Shdr, sh_offset);
	for (unsigned int i = 0; i < min(nr, MAX_SECTIONS) && eh_frame_step(file); i++) {
		u64 at = first + i * sizeof(Elf64_Shdr);
		u64 name = names + eh_frame_member(file, at, Elf64_Shdr, sh_name);
		u64 flags = eh_frame_member(file, at, Elf64_Shdr, sh_flags);

		if (!(flags & SHF_ALLOC) || flags & SHF_EXECINSTR ||
		    !is_called_eh_frame(file, name))
			continue;

		part->offset = eh_frame_member(file, at, Elf64_Shdr, sh_offset);
		part->address = eh_frame_member(file, at, Elf64_Shdr, sh_addr);
		part->size = eh_frame_member(file, at, Elf64_Shdr, sh_size);
		file->bias = part->address - part->offset;
		return true;
	}

	return false;
}

static bool find_own_table(struct eh_frame_file *file, const struct segments *segments,
			   struct table *table)
{
	u8 of_section, of_count;
	struct part header;

	if (!find_segment(file, segments, PT_GNU_EH_FRAME, ANY, 0, &header) || !header.size ||
	    eh_frame_read_at(file, header.offset, 1) != 1)
		return false;

	of_section = eh_frame_read(file, 1);
	of_count = eh_frame_read(file, 1);
	if (eh_frame_read(file, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;

	eh_frame_read_pointer(file, of_section & DW_EH_PE_FORMAT);
	table->nr = min_t(u64, eh_frame_read_pointer(file, of_count),
			  header.size / sizeof(struct eh_frame_pair));
	table->at = file->at;
	table->address = header.address;
	return true;
}

#define pair_member(file, table, i, member)						\
	((table)->address + ((file)->index ? (file)->index->pairs[i].member :		\
	 (s32)eh_frame_member(file, (table)->at + (i) * sizeof(struct eh_frame_pair),	\
			      struct eh_frame_pair, member)))

/* Returns how many functions start at @address or before. Lowers @next to the one after them. */
static u32 search(struct eh_frame_file *file, const struct table *table, u64 address, u64 *next)
{
	u32 low = 0, high = table->nr;

	while (low < high && eh_frame_step(file)) {
		u32 middle = low + (high - low) / 2;
		u64 code = pair_member(file, table, middle, code);

		if (code <= address) {
			low = middle + 1;
		} else {
			high = middle;
			*next = min(*next, code);
		}
	}

	return low;
}

/*
 * From here on the row is one of addresses. It starts out as the whole segment, without a rule.
 * Returns whether @entry is the function at @address.
 */
static bool narrow_by_entry(struct eh_frame_file *file, const struct eh_frame_entry *entry,
			    u64 address, struct eh_frame_row *row)
{
	if (entry->address > address)
		row->end = min(row->end, entry->address);
	else if (address - entry->address >= entry->size)
		row->start = max(row->start, entry->address + entry->size);
	else
		eh_frame_run(file, entry, address, row);

	return address - entry->address < entry->size;
}

static void narrow_by_table(struct eh_frame_file *file, const struct segments *segments,
			    const struct table *table, u64 address, struct eh_frame_row *row)
{
	u32 before = search(file, table, address, &row->end);
	struct eh_frame_entry entry = {};
	struct part data;
	u64 place;

	if (!before || file->error)
		return;

	place = pair_member(file, table, before - 1, entry);
	if (!find_segment(file, segments, PT_LOAD, BY_ADDRESS, place, &data)) {
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
		return;
	}

	file->bias = data.address - data.offset;
	if (eh_frame_read_entry(file, place - file->bias, &entry))
		narrow_by_entry(file, &entry, address, row);
	else
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
}

#define for_each_entry(file, section, at, entry)					\
	for (u64 at = (section)->offset;						\
	     at - (section)->offset < (section)->size && eh_frame_step(file); at = (entry)->end)

static void narrow_row(struct eh_frame_file *file, const struct segments *segments, u64 address,
		       struct eh_frame_row *row)
{
	struct eh_frame_entry entry = {};
	struct table table = {};
	struct part section;

	if (file->index) {
		table.address = file->index->address;
		table.nr = file->index->nr;
	}

	if (file->index || find_own_table(file, segments, &table)) {
		narrow_by_table(file, segments, &table, address, row);
		return;
	}

	if (!find_section(file, &section) || file->error)
		return;

	if (section.size > MAX_WITHOUT_TABLE) {
		file->needs_index = true;
		file->error = PERF_STACK_NOT_READ;
		return;
	}

	for_each_entry(file, &section, at, &entry) {
		if (eh_frame_read_entry(file, at, &entry) &&
		    narrow_by_entry(file, &entry, address, row))
			return;
	}
}

enum perf_stack_end eh_frame_find_row(struct eh_frame_file *file, u64 offset,
				      struct eh_frame_row *row)
{
	struct segments segments;
	struct part code;

	*row = (struct eh_frame_row){ .rule.missing = true, .end = U64_MAX };
	if (!read_header(file, &segments))
		return file->error;

	if (!find_segment(file, &segments, PT_LOAD, BY_OFFSET, offset, &code) ||
	    code.address + code.size < code.address) {
		row->start = offset;
		row->end = offset + 1;
		return file->error;
	}

	row->start = code.address;
	row->end = code.address + code.size;
	narrow_row(file, &segments, offset - code.offset + code.address, row);

	row->start += code.offset - code.address;
	row->end += code.offset - code.address;
	if (offset < row->start || offset >= row->end)
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
	return file->error;
}

/* Counts the functions of .eh_frame in @index->nr, and lists the first @room of them, unsorted. */
enum perf_stack_end eh_frame_list_pairs(struct eh_frame_file *file, struct eh_frame_index *index,
					u32 room)
{
	struct eh_frame_entry entry = {};
	struct part section;

	index->nr = 0;
	if (!find_section(file, &section))
		return file->error;

	index->address = section.address;
	for_each_entry(file, &section, at, &entry) {
		s64 code;

		if (!eh_frame_read_entry(file, at, &entry) || !entry.size)
			continue;

		code = entry.address - section.address;
		if (code != (s32)code)
			continue;

		if (index->nr < room)
			index->pairs[index->nr] = (struct eh_frame_pair){
				code, at - section.offset
			};
		index->nr++;
	}

	return file->error;
}
