/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_MODULE_MAPS_H
#define __PERF_REPLAY_MODULE_MAPS_H

#include <stdbool.h>
#include <linux/types.h>

struct build_id;
struct dso;
struct ip_callchain;
struct machine;
struct map;
union perf_event;

bool perf_event__is_module_map(const union perf_event *event);
int machine__process_module_map(struct machine *machine, union perf_event *event,
				struct build_id *bid);
int dso__load_module_init(struct dso *dso, struct map *map, int *result);
void machine__forget_module_at(struct machine *machine, u64 addr);
bool map__is_still_loaded(struct map *map, u64 address_now);
void machine__mark_module_callers_hit(struct machine *machine, const struct ip_callchain *chain);
void machine__mark_modules_hit(struct machine *machine);
void map__mark_hit(struct map *map);

#endif /* __PERF_REPLAY_MODULE_MAPS_H */
