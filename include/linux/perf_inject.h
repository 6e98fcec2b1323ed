/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_INJECT_H
#define _LINUX_PERF_INJECT_H

#include <linux/errno.h>
#include <linux/types.h>
#include <uapi/linux/perf_inject.h>

struct perf_event;

/* An architecture whose kernel can move overrides this. */
int perf_inject_get_relocate_offset(u64 *offset);

#ifdef CONFIG_PERF_EVENTS_INJECT
int perf_inject_ioctl(struct perf_event *event, u32 mask);
#else
static inline int perf_inject_ioctl(struct perf_event *event, u32 mask)
{
	return -ENOTTY;
}
#endif

#endif /* _LINUX_PERF_INJECT_H */
