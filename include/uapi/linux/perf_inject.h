/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Facts about the running kernel, written into a perf event's ring buffer.
 * See Documentation/userspace-api/perf_inject.rst.
 */
#ifndef _UAPI_LINUX_PERF_INJECT_H
#define _UAPI_LINUX_PERF_INJECT_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

/* The argument is a 32-bit mask of PERF_INJECT_* bits, passed by value. */
#define PERF_EVENT_IOC_INJECT		_IO('$', 0x40)

/* Jiffies per second. */
#define PERF_INJECT_HZ			0x01
/* A kernel address at run time, minus the same address in vmlinux. */
#define PERF_INJECT_RELOCATE_OFFSET	0x02
/* Not a fact but a subscription: a PERF_RECORD_MMAP2 for each module loaded from now on. */
#define PERF_INJECT_MODULE_MAPS		0x04

#define PERF_RECORD_INJECT		48

/**
 * struct perf_record_inject - one fact; sample_id follows if attr.sample_id_all is set
 * @header: has type %PERF_RECORD_INJECT
 * @id: the PERF_INJECT_* bit that asked for this fact
 * @reserved: zero
 * @value: the fact
 */
struct perf_record_inject {
	struct perf_event_header header;
	__u32 id;
	__u32 reserved;
	__u64 value;
};

#endif /* _UAPI_LINUX_PERF_INJECT_H */
