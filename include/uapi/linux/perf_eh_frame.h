/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * User callchains that the kernel finds by each program's .eh_frame.
 * See Documentation/userspace-api/perf_eh_frame.rst.
 */
#ifndef _UAPI_LINUX_PERF_EH_FRAME_H
#define _UAPI_LINUX_PERF_EH_FRAME_H

#include <linux/ioctl.h>

/* For an event with PERF_SAMPLE_CALLCHAIN. The argument is a mask of the flags below, by value. */
#define PERF_EVENT_IOC_EH_FRAME		_IO('$', 0x44)

/* The samples of PERF_REPLAY_SLEEPING may have more frames than attr.sample_max_stack. */
#define PERF_EH_FRAME_DEEP		0x1
#define PERF_EH_FRAME_DEEP_FRAMES	1024

/* These bits of a sample's header.misc hold an enum perf_stack_end. */
#define PERF_RECORD_MISC_STACK_END_SHIFT	8
#define PERF_RECORD_MISC_STACK_END_MASK		(15 << PERF_RECORD_MISC_STACK_END_SHIFT)

/**
 * enum perf_stack_end - why a callchain's last user frame has no caller
 * @PERF_STACK_UNKNOWN: there are no user frames, or they were found in another way
 * @PERF_STACK_WHOLE: the thread started there
 * @PERF_STACK_TOO_DEEP: the callchain is full
 * @PERF_STACK_NO_RULE: the code has neither a rule nor a frame pointer
 * @PERF_STACK_NOT_READ: its rule is not in memory, and has been asked for
 * @PERF_STACK_BAD_RULE: its rule is damaged, or needs what the kernel does not keep
 * @PERF_STACK_NO_MEMORY: that part of the stack is not in memory
 * @PERF_STACK_NO_CODE: its rule leads to an address that is not executable
 * @PERF_STACK_BUSY: its mapping was being changed, or the sample had used up its steps
 */
enum perf_stack_end {
	PERF_STACK_UNKNOWN	= 0,
	PERF_STACK_WHOLE	= 1,
	PERF_STACK_TOO_DEEP	= 2,
	PERF_STACK_NO_RULE	= 3,
	PERF_STACK_NOT_READ	= 4,
	PERF_STACK_BAD_RULE	= 5,
	PERF_STACK_NO_MEMORY	= 6,
	PERF_STACK_NO_CODE	= 7,
	PERF_STACK_BUSY		= 8,
};

#endif /* _UAPI_LINUX_PERF_EH_FRAME_H */
