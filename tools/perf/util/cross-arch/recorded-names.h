/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_RECORDED_NAMES_H
#define __PERF_CROSS_ARCH_RECORDED_NAMES_H

#include <stdbool.h>
#include <linux/types.h>

struct evlist;
struct perf_pmu;

bool pmu_type__same_everywhere(u32 type);
bool evlist__is_recorded(struct evlist *evlist);
const char *evlist__recorded_pmu(struct evlist *evlist, u32 type);
const char *evlist__recorded_tracepoint(struct evlist *evlist, u64 id);
struct perf_pmu *evlist__local_pmu(struct evlist *evlist, u32 type);

#endif /* __PERF_CROSS_ARCH_RECORDED_NAMES_H */
