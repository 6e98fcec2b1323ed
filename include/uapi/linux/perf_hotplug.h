/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Events that go on when their CPU comes back online.
 * See Documentation/userspace-api/perf_hotplug.rst.
 */
#ifndef _UAPI_LINUX_PERF_HOTPLUG_H
#define _UAPI_LINUX_PERF_HOTPLUG_H

#include <linux/ioctl.h>

/* For the leader of a group on a CPU. The argument has to be 0. */
#define PERF_EVENT_IOC_SURVIVE_HOTPLUG	_IO('$', 0x43)

#endif /* _UAPI_LINUX_PERF_HOTPLUG_H */
