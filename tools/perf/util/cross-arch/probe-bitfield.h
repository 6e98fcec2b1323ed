/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_PROBE_BITFIELD_H
#define __PERF_CROSS_ARCH_PROBE_BITFIELD_H

#include <stdbool.h>

#include "util/dwarf-aux.h"

/**
 * struct probe_bitfield - how a probe fetches a bitfield
 * @offset: of the integer to load, in bytes from the start of the structure
 * @size: of that integer, in bits: 8, 16, 32 or 64
 * @shift: how many of its bits are less significant than the field
 * @width: of the field, in bits
 */
struct probe_bitfield {
	long	offset;
	int	size;
	int	shift;
	int	width;
};

int probe_bitfield__init(struct probe_bitfield *field, Dwarf_Die *member, bool big_endian);

#endif /* __PERF_CROSS_ARCH_PROBE_BITFIELD_H */
