/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FOREIGN_H
#define __PERF_FOREIGN_H

#include <stdbool.h>

struct dso;
struct map;
struct perf_env;

bool perf_env__is_other_arch(struct perf_env *env);
bool perf_env__can_unwind(struct perf_env *env);

bool dso__is_foreign_file(struct dso *dso, const char *path);
bool dso__is_foreign_vmlinux(struct dso *dso, struct map *map, const char *path);
bool dso__refuse_running_kernel(struct dso *dso, struct map *map);
bool dso__has_foreign_kernel_id(struct dso *dso);

#endif /* __PERF_FOREIGN_H */
