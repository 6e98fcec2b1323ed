/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_KSYMBOL_MAPS_H
#define __PERF_NAMES_KSYMBOL_MAPS_H

#include <stdbool.h>

struct machine;
struct map;
struct perf_record_ksymbol;

bool map__is_of_ksymbol(struct map *map);
struct map *machine__map_for_ksymbol(struct machine *machine,
				     const struct perf_record_ksymbol *ksymbol);

#endif /* __PERF_NAMES_KSYMBOL_MAPS_H */
