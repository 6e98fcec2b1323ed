/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_MODULE_FILES_H
#define __PERF_REPLAY_MODULE_FILES_H

#include <stdbool.h>

struct build_id;
struct dso;
struct machine;
struct map;

struct machine *map__module_machine(struct map *map);
const char *machine__find_module_file(struct machine *machine, const char *name,
				      const struct build_id *bid);
void dso__check_module_file(struct dso *dso);
void dso__find_module_file(struct dso *dso, struct machine *machine);
bool dso__module_is_loaded(struct dso *dso);

#endif /* __PERF_REPLAY_MODULE_FILES_H */
