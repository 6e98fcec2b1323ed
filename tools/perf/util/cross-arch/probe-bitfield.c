// SPDX-License-Identifier: GPL-2.0
/*
 * Turns DWARF's two descriptions of a bitfield into a load that a probe can do.
 *
 * Both are first reduced to a position: the number of bits that the compiler
 * allocated before the field. It allocates from the least significant bit of
 * each byte on little-endian targets, and from the most significant on
 * big-endian ones.
 */
#include <errno.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/log2.h>

#include "probe-bitfield.h"
#include "util/debug.h"

/* The most that the kernel loads for one argument. */
#define MAX_LOAD_BITS	64

static int type_bits(Dwarf_Die *member)
{
	int bytes = dwarf_bytesize(member);
	Dwarf_Die type;

	if (bytes <= 0 && die_get_real_type(member, &type))
		bytes = dwarf_bytesize(&type);

	return bytes * BITS_PER_BYTE;
}

static int find_position(Dwarf_Die *member, bool big_endian, Dwarf_Word *position)
{
	Dwarf_Attribute attr;
	Dwarf_Word unit = 0;
	Dwarf_Sword above;

	if (dwarf_attr_integrate(member, DW_AT_data_bit_offset, &attr))
		return dwarf_formudata(&attr, position);

	/* The members of a union need not state their location. */
	if (dwarf_hasattr(member, DW_AT_data_member_location) &&
	    die_get_data_member_location(member, &unit) < 0)
		return -1;

	*position = unit * BITS_PER_BYTE;
	if (!dwarf_attr_integrate(member, DW_AT_bit_offset, &attr))
		return 0;

	/*
	 * The older way: the number of bits above the field in a storage unit.
	 * It is negative if the structure is packed and the field sticks out.
	 */
	if (dwarf_formsdata(&attr, &above) || type_bits(member) <= 0)
		return -1;

	*position += big_endian ? above : type_bits(member) - above - dwarf_bitsize(member);
	return 0;
}

/* Returns 0, or a negative error after telling the user why. */
int probe_bitfield__init(struct probe_bitfield *field, Dwarf_Die *member, bool big_endian)
{
	int size = type_bits(member), width = dwarf_bitsize(member), before;
	Dwarf_Word position;

	if (size <= 0 || find_position(member, big_endian, &position)) {
		pr_warning("Failed to get the position of bitfield %s.\n", dwarf_diename(member));
		return -ENOENT;
	}

	/* Load an aligned integer of the declared type, unless packing has broken that up. */
	before = position % size;
	if (before + width > size || size > MAX_LOAD_BITS) {
		before = position % BITS_PER_BYTE;
		size = roundup_pow_of_two(max(before + width, BITS_PER_BYTE));
	}
	if (size > MAX_LOAD_BITS) {
		pr_warning("Bitfield %s spans more than the %d bytes that a probe can load.\n",
			   dwarf_diename(member), MAX_LOAD_BITS / BITS_PER_BYTE);
		return -E2BIG;
	}

	field->offset = (position - before) / BITS_PER_BYTE;
	field->size = size;
	field->shift = big_endian ? size - before - width : before;
	field->width = width;
	return 0;
}
