/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HOTPLUG_H
#define __PERF_HOTPLUG_H

struct evlist;

void evlist__survive_hotplug(struct evlist *evlist);

#endif /* __PERF_HOTPLUG_H */
