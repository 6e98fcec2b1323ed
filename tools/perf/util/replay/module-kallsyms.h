/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_MODULE_KALLSYMS_H
#define __PERF_REPLAY_MODULE_KALLSYMS_H

#include <stdbool.h>

struct dso;
struct map;

bool dso__prepare_module_kallsyms(struct dso *dso, char *copy);
int dso__load_module_kallsyms(struct dso *dso, struct map *map);

#endif /* __PERF_REPLAY_MODULE_KALLSYMS_H */
