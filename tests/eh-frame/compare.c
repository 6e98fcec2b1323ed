// SPDX-License-Identifier: GPL-2.0
/*
 * compare FILE...: goes through every row of each file's code, and checks the kernel's rule
 * against libdw's at both ends of the row. The two are compared by what they give for made-up
 * registers and memory. Prints for each file: rows, those that differ, those that the kernel
 * does not follow, and the most steps that one has taken.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "file.h"

/* No arithmetic on the others gives these. */
#define UNDEFINED	1
#define UNKNOWN		2

static struct {
	struct image image;
	Dwarf_CFI *cfi;
	u64 address;
	unsigned long rows, wrong, not_followed;
	int most_steps;
} it;

static u64 memory(u64 address)
{
	return (address ^ address >> 29) * 0x9e3779b97f4a7c15;
}

static u64 reg(unsigned int nr)
{
	return it.image.file.machine == EM_X86_64 && nr == 16 ? it.address : memory(nr + 100);
}

static u64 binary(u8 op, u64 left, u64 right)
{
	return op == DW_OP_plus ? left + right : op == DW_OP_mul ? left * right :
	       op == DW_OP_and ? left & right : op == DW_OP_shl ? left << right : left >= right;
}

static u64 evaluate(const Dwarf_Op *ops, size_t nr, u64 cfa, bool is_location)
{
	u64 stack[64], *top = stack;

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		switch (op->atom) {
		case DW_OP_breg0 ... DW_OP_breg31:
			*++top = reg(op->atom - DW_OP_breg0) + op->number;
			break;
		case DW_OP_bregx:
			*++top = reg(op->number) + op->number2;
			break;
		case DW_OP_lit0 ... DW_OP_lit31:
			*++top = op->atom - DW_OP_lit0;
			break;
		case DW_OP_call_frame_cfa:
			*++top = cfa;
			break;
		case DW_OP_plus_uconst:
			*top += op->number;
			break;
		case DW_OP_deref:
			*top = memory(*top);
			break;
		case DW_OP_plus:
		case DW_OP_mul:
		case DW_OP_and:
		case DW_OP_shl:
		case DW_OP_ge:
			top--;
			*top = binary(op->atom, top[0], top[1]);
			break;
		case DW_OP_regx:
			return reg(op->number);
		case DW_OP_stack_value:
			return *top;
		default:
			return UNKNOWN;
		}
	}

	return is_location ? memory(*top) : *top;
}

static u64 theirs(Dwarf_Frame *frame, int nr, u64 cfa)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, nr, room, &ops, &count))
		return UNKNOWN;

	return count ? evaluate(ops, count, cfa, true) : ops ? UNDEFINED : reg(nr);
}

static u64 our_cfa(const struct eh_frame_cfa *cfa)
{
	u64 index = cfa->index == EH_FRAME_NO_REG ? 0 : 8 * reg(cfa->index);

	if (cfa->reg == EH_FRAME_NO_REG)
		return UNKNOWN;

	return cfa->offset + (cfa->indirect ? memory(reg(cfa->reg) + cfa->slot + index) :
					      reg(cfa->reg));
}

static u64 ours(struct eh_frame_place place, int nr, u64 cfa)
{
	switch (place.how) {
	case EH_FRAME_SAME:
		return reg(nr);
	case EH_FRAME_AT_CFA:
		return memory(cfa + place.offset);
	case EH_FRAME_AT_REG:
		return memory(reg(place.reg) + place.offset);
	case EH_FRAME_IN_REG:
		return reg(place.reg) + place.offset;
	case EH_FRAME_UNDEFINED:
		return UNDEFINED;
	default:
		return UNKNOWN;
	}
}

enum verdict { SAME, NOT_FOLLOWED, WRONG };

static enum verdict compare_places(const struct eh_frame_rule *rule, Dwarf_Frame *frame, int column,
				   u64 cfa)
{
	enum verdict verdict = SAME;

	for (int i = -1; i < EH_FRAME_KEPT; i++) {
		struct eh_frame_place place = i < 0 ? rule->return_address : rule->kept[i];
		int nr = i < 0 ? column : it.image.file.kept[i];
		u64 value = ours(place, nr, cfa), right = theirs(frame, nr, cfa);

		/* Of a register without a rule, libdw may assume less: x86's rbx, s390x's r0. */
		if (value == reg(nr) && right == UNDEFINED && !(rule->changed & BIT(nr)) &&
		    (i >= 0 || !nr))
			continue;

		if (value == UNKNOWN)
			verdict = NOT_FOLLOWED;
		else if (value != right)
			return WRONG;
	}

	for (int nr = 0; nr < EH_FRAME_REGS; nr++) {
		u64 right = theirs(frame, nr, cfa);

		/* s390x's stack pointer has a rule by default. */
		if (!(rule->changed & BIT(nr)) && right != reg(nr) && right != UNDEFINED &&
		    right != cfa && right != cfa - 160)
			return WRONG;
	}

	return verdict;
}

static enum verdict compare_frame(const struct eh_frame_rule *rule, Dwarf_Frame *frame)
{
	u64 cfa = our_cfa(&rule->cfa);
	Dwarf_Op *ops;
	size_t count;
	bool signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &signal);

	if (cfa == UNKNOWN)
		return NOT_FOLLOWED;
	if (signal != rule->signal || dwarf_frame_cfa(frame, &ops, &count) ||
	    evaluate(ops, count, 0, false) != cfa)
		return WRONG;

	return compare_places(rule, frame, column, cfa);
}

static enum verdict compare_at(const struct eh_frame_rule *rule, u64 address)
{
	enum verdict verdict;
	Dwarf_Frame *frame;

	it.address = address;
	if (dwarf_cfi_addrframe(it.cfi, address, &frame))
		return rule->missing ? SAME : WRONG;

	verdict = rule->missing ? WRONG : compare_frame(rule, frame);
	free(frame);
	return verdict;
}

static void compare_segment(const GElf_Phdr *code)
{
	u64 bias = code->p_vaddr - code->p_offset;
	struct eh_frame_row row;

	for (u64 at = code->p_offset; at < code->p_offset + code->p_filesz; at = row.end) {
		enum verdict verdict = NOT_FOLLOWED;

		if (image__find_row(&it.image, at, &row))
			row.end = at + 1;
		else
			verdict = max(compare_at(&row.rule, row.start + bias),
				      compare_at(&row.rule, row.end - 1 + bias));

		it.rows++;
		it.wrong += verdict == WRONG;
		it.not_followed += verdict == NOT_FOLLOWED;
		it.most_steps = max(it.most_steps, it.image.steps);
		if (verdict != SAME && it.wrong + it.not_followed <= 10)
			warnx("%#" PRIx64 " %s", at + bias, verdict == WRONG ? "differs" : "is not followed");
	}
}

int main(int argc, char **argv)
{
	elf_version(EV_CURRENT);
	for (int i = 1; i < argc; i++) {
		Elf *elf = elf_begin(open(argv[i], O_RDONLY), ELF_C_READ_MMAP, NULL);
		GElf_Phdr part;

		memset(&it, 0, sizeof(it));
		it.cfi = dwarf_getcfi_elf(elf);
		if (!it.cfi)
			errx(1, "%s has no .eh_frame", argv[i]);

		it.image.bytes = (u8 *)elf_rawfile(elf, &it.image.size);
		it.image.page_size = 4096;
		for (int j = 0; gelf_getphdr(elf, j, &part); j++) {
			if (part.p_type == PT_LOAD && part.p_flags & PF_X)
				compare_segment(&part);
		}

		printf("%lu %lu %lu %d %s\n", it.rows, it.wrong, it.not_followed, it.most_steps, argv[i]);
		dwarf_cfi_end(it.cfi);
		elf_end(elf);
	}

	return 0;
}
