// SPDX-License-Identifier: GPL-2.0
/*
 * Code that a KSYMBOL record announces has a map of its own, from then until it is
 * unregistered. kcore's maps cover those addresses too, and kallsyms has names for
 * them, but those are of whatever is there when the recording is read.
 */
#include "ksymbol-maps.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"

bool map__is_of_ksymbol(struct map *map)
{
	return __map__is_bpf_prog(map) || __map__is_bpf_image(map) || __map__is_ool(map);
}

/* The map that the symbol is to join, or NULL if it is to have a new one over what is there. */
struct map *machine__map_for_ksymbol(struct machine *machine,
				     const struct perf_record_ksymbol *ksymbol)
{
	struct map *map = maps__find(machine__kernel_maps(machine), ksymbol->addr);

	if (map && !RC_CHK_EQUAL(map, machine__kernel_map(machine)) &&
	    (dso__is_kcore(map__dso(map)) || map__is_of_ksymbol(map)))
		map__zput(map);
	return map;
}
