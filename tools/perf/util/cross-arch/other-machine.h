/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_OTHER_MACHINE_H
#define __PERF_CROSS_ARCH_OTHER_MACHINE_H

#include <stdbool.h>

struct dso;
struct map;
struct perf_env;

bool perf_env__is_other_arch(struct perf_env *env);
bool perf_env__can_unwind(struct perf_env *env);

bool dso__is_other_arch_file(struct dso *dso, const char *path);
bool dso__is_other_vmlinux(struct dso *dso, struct map *map, const char *path);
bool dso__refuse_running_kernel(struct dso *dso, struct map *map);
bool dso__has_other_kernel_id(struct dso *dso);

#endif /* __PERF_CROSS_ARCH_OTHER_MACHINE_H */
