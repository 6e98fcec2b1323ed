// SPDX-License-Identifier: GPL-2.0
/*
 * Showing kernel addresses as vmlinux has them.
 */
#include <stdint.h>
#include <string.h>

#include "link-address.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"

/* @addr, or with --link-addresses and if @map is part of vmlinux, its address in there. */
u64 map__printed_address(struct map *map, u64 addr)
{
	struct machine *machine;
	struct map *kernel;
	struct kmap *kmap;

	kmap = symbol_conf.link_addresses && map ? __map__kmap(map) : NULL;
	if (!kmap || !kmap->kmaps)
		return addr;

	machine = maps__machine(kmap->kmaps);
	kernel = machine__kernel_map(machine);
	if (!kernel)
		return addr;

	/* Sections other than .text get maps of their own, which share vmlinux's path. */
	if (!__map__is_kernel(map) &&
	    (dso__is_kcore(map__dso(map)) ||
	     strcmp(dso__long_name(map__dso(map)), dso__long_name(map__dso(kernel)))))
		return addr;

	if (machine__knows_offset(machine))
		return addr <= UINT32_MAX ? (u32)(addr - machine->facts.offset) :
					    addr - machine->facts.offset;

	kmap = map__kmap(kernel);
	if (kmap->ref_reloc_sym && kmap->ref_reloc_sym->unrelocated_addr)
		return addr - map__reloc(kernel);

	pr_warning_once("The recording has no relocation offset: --link-addresses needs -k vmlinux.\n");
	return addr;
}
