/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_JIT_MAP_H
#define __PERF_NAMES_JIT_MAP_H

#include <sys/types.h>
#include <linux/time64.h>
#include <linux/types.h>

struct dso;
struct file_history;

/* Neither the start of a process nor the time of a file is exact. */
#define BIRTH_SLACK_NS	NSEC_PER_SEC

int dso__load_jit_map(struct dso *dso, const char *path);
void jit_map__show(struct file_history *history, u64 time);
void jit_map__exit(struct file_history *history);

#endif /* __PERF_NAMES_JIT_MAP_H */
