/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_REPLAY_H
#define _LINUX_PERF_REPLAY_H

#include <linux/compiler_types.h>
#include <linux/errno.h>
#include <uapi/linux/perf_replay.h>

struct perf_event;

#ifdef CONFIG_PERF_EVENTS_REPLAY
int perf_replay_ioctl(struct perf_event *event, struct perf_replay __user *uarg);
#else
static inline int perf_replay_ioctl(struct perf_event *event, struct perf_replay __user *uarg)
{
	return -ENOTTY;
}
#endif

#endif /* _LINUX_PERF_REPLAY_H */
