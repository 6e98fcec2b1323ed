/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_HOTPLUG_H
#define _KERNEL_EVENTS_HOTPLUG_H

#include <linux/perf_event.h>
#include <uapi/linux/perf_hotplug.h>

/* All of these are called under the mutex of the context. */
int perf_hotplug_ioctl(struct perf_event *event, unsigned long arg);
void perf_hotplug_park(struct perf_event_context *ctx, int cpu);
void perf_hotplug_unpark(struct perf_event_context *ctx, int cpu);
bool perf_hotplug_defers(struct perf_event *event, bool enable);
void perf_hotplug_forget(struct perf_event *event);

/* In core.c. */
void perf_remove_from_context(struct perf_event *event, unsigned long flags);
void perf_install_in_context(struct perf_event_context *ctx, struct perf_event *event, int cpu);

#endif /* _KERNEL_EVENTS_HOTPLUG_H */
