/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Who ended a wait that a replay has seen.
 * See Documentation/userspace-api/perf_wakers.rst.
 */
#ifndef _UAPI_LINUX_PERF_WAKERS_H
#define _UAPI_LINUX_PERF_WAKERS_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define PERF_RECORD_WAKER		51

/* A record has no more words of callchain than this. */
#define PERF_WAKER_MAX_FRAMES		512

/**
 * enum perf_waker_cause - what ended a wait
 * @PERF_WAKER_TASK: a thread, by itself or by a packet that it sent within this machine
 * @PERF_WAKER_KERNEL_THREAD: a kernel thread
 * @PERF_WAKER_TIMER: a timer
 * @PERF_WAKER_DISK: the end of some I/O
 * @PERF_WAKER_NETWORK: a packet from a device
 * @PERF_WAKER_INTERRUPT: any other interrupt
 */
enum perf_waker_cause {
	PERF_WAKER_TASK			= 1,
	PERF_WAKER_KERNEL_THREAD	= 2,
	PERF_WAKER_TIMER		= 3,
	PERF_WAKER_DISK			= 4,
	PERF_WAKER_NETWORK		= 5,
	PERF_WAKER_INTERRUPT		= 6,
};

/**
 * struct perf_record_waker - PERF_RECORD_WAKER, up to its sample_id
 * @header: as for any record; its misc says why the user frames end, as in a sample
 * @pid: the process that slept
 * @tid: its thread
 * @switches: as in the PERF_RECORD_WAIT that showed the wait
 * @time: when the wait was ended, by the event's clock
 * @waker_pid: the process that ended it, or 0 if none did or the caller may not know
 * @waker_tid: its thread, or 0
 * @comm: that thread's name, padded with zeros
 * @cause: an enum perf_waker_cause
 * @nr: how many words follow
 * @ips: that thread's callchain, as in a sample
 */
struct perf_record_waker {
	struct perf_event_header header;
	__u32 pid;
	__u32 tid;
	__aligned_u64 switches;
	__aligned_u64 time;
	__u32 waker_pid;
	__u32 waker_tid;
	char comm[16];
	__u32 cause;
	__u32 nr;
	__aligned_u64 ips[];
};

#endif /* _UAPI_LINUX_PERF_WAKERS_H */
