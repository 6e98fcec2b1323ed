// SPDX-License-Identifier: GPL-2.0
/*
 * Running a function's instructions in .eh_frame up to an address, which gives its rule.
 *
 * Expressions are not evaluated. The few forms that compilers, linkers and the assembly
 * of the cryptographic libraries use are recognized, and any other gives no frame.
 */
#include <linux/bits.h>
#include <linux/elf.h>
#include <linux/minmax.h>

#include "eh_frame_read.h"

enum {
	DW_CFA_nop			= 0x00,
	DW_CFA_set_loc			= 0x01,
	DW_CFA_advance_loc1		= 0x02,
	DW_CFA_advance_loc2		= 0x03,
	DW_CFA_advance_loc4		= 0x04,
	DW_CFA_offset_extended		= 0x05,
	DW_CFA_restore_extended		= 0x06,
	DW_CFA_undefined		= 0x07,
	DW_CFA_same_value		= 0x08,
	DW_CFA_register			= 0x09,
	DW_CFA_remember_state		= 0x0a,
	DW_CFA_restore_state		= 0x0b,
	DW_CFA_def_cfa			= 0x0c,
	DW_CFA_def_cfa_register		= 0x0d,
	DW_CFA_def_cfa_offset		= 0x0e,
	DW_CFA_def_cfa_expression	= 0x0f,
	DW_CFA_expression		= 0x10,
	DW_CFA_offset_extended_sf	= 0x11,
	DW_CFA_def_cfa_sf		= 0x12,
	DW_CFA_def_cfa_offset_sf	= 0x13,
	DW_CFA_val_offset		= 0x14,
	DW_CFA_val_offset_sf		= 0x15,
	DW_CFA_val_expression		= 0x16,
	DW_CFA_negate_ra_state_with_pc	= 0x2c,
	DW_CFA_negate_ra_state		= 0x2d,
	DW_CFA_GNU_args_size		= 0x2e,
	/* These have an operand in their low bits. */
	DW_CFA_OPERAND			= 0x3f,
	DW_CFA_advance_loc		= 0x40,
	DW_CFA_offset			= 0x80,
	DW_CFA_restore			= 0xc0,
};

enum {
	DW_OP_deref		= 0x06,
	DW_OP_and		= 0x1a,
	DW_OP_mul		= 0x1e,
	DW_OP_plus		= 0x22,
	DW_OP_plus_uconst	= 0x23,
	DW_OP_shl		= 0x24,
	DW_OP_ge		= 0x2a,
	DW_OP_lit0		= 0x30,
	DW_OP_breg0		= 0x70,
};

#define X86_RIP			16
#define MAX_REMEMBERED		4

struct state {
	struct eh_frame_rule rule;
	/* Outlasts an expression, after which the register alone may be given. */
	s32 cfa_offset;
};

struct machine {
	struct eh_frame_file *file;
	const struct eh_frame_common *common;
	/* The address that is asked about, and where the row that is being built starts. */
	u64 address, location;
	struct state now, initial, remembered[MAX_REMEMBERED];
	unsigned int nr_remembered;
};

static s32 read_offset(struct machine *m, bool is_signed, s64 unit)
{
	s64 offset = eh_frame_read_leb(m->file, is_signed) * unit;

	if (offset != (s32)offset)
		eh_frame_fail(m->file, PERF_STACK_BAD_RULE);
	return offset;
}

static u8 read_reg(struct machine *m)
{
	u64 reg = eh_frame_read_leb(m->file, false);

	return reg < EH_FRAME_REGS ? reg : EH_FRAME_NO_REG;
}

static struct eh_frame_place *place_of(struct machine *m, struct state *state, u8 reg)
{
	if (reg == m->common->return_column)
		return &state->rule.return_address;

	for (int i = 0; i < EH_FRAME_KEPT; i++) {
		if (reg == m->file->kept[i])
			return &state->rule.kept[i];
	}

	return NULL;
}

static void set_place(struct machine *m, u8 reg, int how, u8 base, s32 offset)
{
	struct eh_frame_place *place = place_of(m, &m->now, reg);

	if (reg == EH_FRAME_NO_REG)
		return;

	if (place)
		*place = (struct eh_frame_place){ .how = how, .reg = base, .offset = offset };
	if (how == EH_FRAME_SAME)
		m->now.rule.changed &= ~BIT(reg);
	else
		m->now.rule.changed |= BIT(reg);
}

static void restore_place(struct machine *m, u8 reg)
{
	const struct eh_frame_place *place = place_of(m, &m->initial, reg);

	if (place)
		set_place(m, reg, place->how, place->reg, place->offset);
	else if (reg != EH_FRAME_NO_REG && !(m->initial.rule.changed & BIT(reg)))
		set_place(m, reg, EH_FRAME_SAME, 0, 0);
}

static void set_cfa(struct machine *m, u8 reg, s32 offset)
{
	m->now.rule.cfa = (struct eh_frame_cfa){ .reg = reg, .offset = offset };
	m->now.cfa_offset = offset;
}

/* Moves past the next operation of an expression that ends at @end, if that is @op. */
static bool accept(struct machine *m, u64 end, u8 op)
{
	if (m->file->at >= end || m->file->error)
		return false;
	if (eh_frame_read(m->file, 1) == op)
		return true;

	m->file->at -= !m->file->error;
	return false;
}

/* Likewise for one of the 32 operations from @first on. Returns which, or EH_FRAME_NO_REG. */
static u8 accept_among(struct machine *m, u64 end, u8 first)
{
	u8 which;

	if (m->file->at >= end || m->file->error)
		return EH_FRAME_NO_REG;

	which = eh_frame_read(m->file, 1) - first;
	if (which < 32)
		return which;

	m->file->at -= !m->file->error;
	return EH_FRAME_NO_REG;
}

/* Returns where the expression ends. */
static u64 begin_expression(struct machine *m)
{
	u32 length = read_offset(m, false, 1);

	return m->file->at + length;
}

/* Returns whether all of it has been understood. */
static bool end_expression(struct machine *m, u64 end)
{
	bool whole = m->file->at == end;

	if (!m->file->error)
		m->file->at = end;
	return whole;
}

/* Each slot of x86's PLT has 16 bytes, and pushes a word at some point. */
static bool read_plt(struct machine *m, u64 end, struct eh_frame_cfa *cfa, struct eh_frame_row *row)
{
	u8 pushed_at;

	if (!accept(m, end, DW_OP_lit0 + 15) || !accept(m, end, DW_OP_and))
		return false;

	pushed_at = accept_among(m, end, DW_OP_lit0);
	cfa->offset += (m->address & 15) >= pushed_at ? 8 : 0;
	row->start = m->address;
	row->end = m->address + 1;
	return accept(m, end, DW_OP_ge) && accept(m, end, DW_OP_lit0 + 3) &&
	       accept(m, end, DW_OP_shl) && accept(m, end, DW_OP_plus);
}

static bool read_cfa(struct machine *m, u64 end, struct eh_frame_cfa *cfa, struct eh_frame_row *row)
{
	cfa->reg = accept_among(m, end, DW_OP_breg0);
	if (cfa->reg == EH_FRAME_NO_REG)
		return false;

	cfa->offset = read_offset(m, true, 1);
	cfa->index = accept_among(m, end, DW_OP_breg0);
	if (cfa->index != EH_FRAME_NO_REG) {
		if (!accept(m, end, 0))
			return false;
		if (m->file->machine == EM_X86_64 && cfa->index == X86_RIP)
			return read_plt(m, end, cfa, row);
		if (!accept(m, end, DW_OP_lit0 + 8) || !accept(m, end, DW_OP_mul) ||
		    !accept(m, end, DW_OP_plus))
			return false;
	}

	if (!accept(m, end, DW_OP_deref))
		return cfa->index == EH_FRAME_NO_REG;

	cfa->indirect = true;
	cfa->slot = cfa->offset;
	cfa->offset = accept(m, end, DW_OP_plus_uconst) ? read_offset(m, false, 1) : 0;
	return true;
}

static void define_cfa_by_expression(struct machine *m, struct eh_frame_row *row)
{
	u64 end = begin_expression(m);
	struct eh_frame_cfa cfa = {};
	bool known = read_cfa(m, end, &cfa, row);

	if (!end_expression(m, end) || !known)
		cfa.reg = EH_FRAME_NO_REG;
	m->now.rule.cfa = cfa;
}

static void place_by_expression(struct machine *m, u8 reg, bool is_value)
{
	u64 end = begin_expression(m);
	u8 base = accept_among(m, end, DW_OP_breg0);
	s32 offset = base == EH_FRAME_NO_REG ? 0 : read_offset(m, true, 1);

	if (end_expression(m, end) && base != EH_FRAME_NO_REG)
		set_place(m, reg, is_value ? EH_FRAME_IN_REG : EH_FRAME_AT_REG, base, offset);
	else
		set_place(m, reg, EH_FRAME_UNKNOWN, 0, 0);
}

/* The instructions whose first operand is a register. Returns false for any other. */
static bool run_on_register(struct machine *m, u8 op)
{
	s64 unit = m->common->data_unit;
	u8 reg = read_reg(m);

	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_place(m, reg, EH_FRAME_AT_CFA, 0,
			  read_offset(m, op == DW_CFA_offset_extended_sf, unit));
		break;
	case DW_CFA_restore_extended:
		restore_place(m, reg);
		break;
	case DW_CFA_undefined:
		set_place(m, reg, EH_FRAME_UNDEFINED, 0, 0);
		break;
	case DW_CFA_same_value:
		set_place(m, reg, EH_FRAME_SAME, 0, 0);
		break;
	case DW_CFA_register:
		set_place(m, reg, EH_FRAME_IN_REG, read_reg(m), 0);
		break;
	case DW_CFA_def_cfa:
		set_cfa(m, reg, read_offset(m, false, 1));
		break;
	case DW_CFA_def_cfa_sf:
		set_cfa(m, reg, read_offset(m, true, unit));
		break;
	case DW_CFA_def_cfa_register:
		set_cfa(m, reg, m->now.cfa_offset);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		place_by_expression(m, reg, op == DW_CFA_val_expression);
		break;
	/* This is used for the stack pointer, which follows from the CFA anyway. */
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		eh_frame_read_leb(m->file, false);
		set_place(m, reg, EH_FRAME_UNKNOWN, 0, 0);
		break;
	default:
		return false;
	}

	return true;
}

static void set_cfa_offset(struct machine *m, s32 offset)
{
	m->now.cfa_offset = offset;
	if (!m->now.rule.cfa.indirect)
		m->now.rule.cfa.offset = offset;
}

/* Returns the location that follows the instruction. */
static u64 run_one(struct machine *m, struct eh_frame_row *row)
{
	const struct eh_frame_common *common = m->common;
	struct eh_frame_file *file = m->file;
	u8 op = eh_frame_read(file, 1), operand = op & DW_CFA_OPERAND;
	u8 reg = operand < EH_FRAME_REGS ? operand : EH_FRAME_NO_REG;
	bool valid = true;

	switch (op & ~DW_CFA_OPERAND ?: op) {
	case DW_CFA_advance_loc:
		return m->location + (u64)operand * common->code_unit;
	case DW_CFA_advance_loc1:
		return m->location + eh_frame_read(file, 1) * common->code_unit;
	case DW_CFA_advance_loc2:
		return m->location + eh_frame_read(file, 2) * common->code_unit;
	case DW_CFA_advance_loc4:
		return m->location + eh_frame_read(file, 4) * common->code_unit;
	case DW_CFA_set_loc:
		return eh_frame_read_pointer(file, common->encoding);
	case DW_CFA_offset:
		set_place(m, reg, EH_FRAME_AT_CFA, 0, read_offset(m, false, common->data_unit));
		break;
	case DW_CFA_restore:
		restore_place(m, reg);
		break;
	case DW_CFA_def_cfa_offset:
		set_cfa_offset(m, read_offset(m, false, 1));
		break;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa_offset(m, read_offset(m, true, common->data_unit));
		break;
	case DW_CFA_def_cfa_expression:
		define_cfa_by_expression(m, row);
		break;
	case DW_CFA_remember_state:
		valid = m->nr_remembered < MAX_REMEMBERED;
		if (valid)
			m->remembered[m->nr_remembered++] = m->now;
		break;
	case DW_CFA_restore_state:
		valid = m->nr_remembered;
		if (valid)
			m->now = m->remembered[--m->nr_remembered];
		break;
	case DW_CFA_GNU_args_size:
		eh_frame_read_leb(file, false);
		break;
	/* A signature is taken off every return address, whether it has one or not. */
	case DW_CFA_negate_ra_state:
	case DW_CFA_negate_ra_state_with_pc:
	case DW_CFA_nop:
		break;
	default:
		valid = run_on_register(m, op);
	}

	if (!valid)
		eh_frame_fail(file, PERF_STACK_BAD_RULE);
	return m->location;
}

/* Returns false once it has met the row that follows the one asked about. */
static bool run(struct machine *m, u64 start, u64 end, struct eh_frame_row *row)
{
	if (!m->file->error)
		m->file->at = start;

	while (m->file->at < end && eh_frame_step(m->file)) {
		u64 next = run_one(m, row);

		if (next > m->address) {
			row->end = min(row->end, next);
			return false;
		}

		m->location = next;
		row->start = max(row->start, next);
	}

	return true;
}

/* Gives @row the rule at @address, which is in @entry's function, and narrows it to that rule. */
void eh_frame_run(struct eh_frame_file *file, const struct eh_frame_entry *entry, u64 address,
		  struct eh_frame_row *row)
{
	u64 last = entry->address + entry->size - 1;
	struct machine m = {
		.file			= file,
		.common			= &entry->common,
		.address		= address,
		.location		= entry->address,
		.now.rule.cfa.reg	= EH_FRAME_NO_REG,
		.now.rule.signal	= entry->common.signal,
	};

	row->start = max(row->start, address == last ? last : entry->address);
	row->end = min(row->end, address == last ? last + 1 : last);
	if (run(&m, entry->common.program, entry->common.end, row)) {
		m.initial = m.now;
		run(&m, entry->program, entry->end, row);
	}

	row->rule = m.now.rule;
	row->rule.ends_function = address == last;
	if (row->rule.return_address.how == EH_FRAME_SAME)
		row->rule.return_address = (struct eh_frame_place){
			.how = EH_FRAME_IN_REG, .reg = entry->common.return_column,
		};
}
