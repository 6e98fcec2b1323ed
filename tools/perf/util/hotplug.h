/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HOTPLUG_H
#define __PERF_HOTPLUG_H

#include <stdbool.h>

struct evlist;

/* For a CPU that perf record has no events on. Returns whether it will be recorded after all. */
extern bool (*hotplug__on_new_cpu)(int cpu);

void evlist__survive_hotplug(struct evlist *evlist);

#endif /* __PERF_HOTPLUG_H */
