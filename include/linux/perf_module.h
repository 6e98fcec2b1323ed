/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_MODULE_H
#define _LINUX_PERF_MODULE_H

#include <linux/buildid.h>
#include <linux/types.h>

struct module;
struct perf_event;

struct perf_code_range {
	unsigned long start;
	unsigned long size;
};

/* What a profiler needs to know about a module. The build id is zero if there is none. */
struct perf_module_layout {
	struct perf_code_range text;
	struct perf_code_range init_text;
	u8 build_id[BUILD_ID_SIZE_MAX];
};

#ifdef CONFIG_PERF_EVENTS_MODULE_MAPS
int perf_module_add(struct module *mod, const struct perf_module_layout *layout);
void perf_module_maps_unsubscribe(struct perf_event *event);
#else
static inline void perf_module_maps_unsubscribe(struct perf_event *event) { }
#endif

#endif /* _LINUX_PERF_MODULE_H */
