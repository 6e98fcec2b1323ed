/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What a perf event costs the kernel, and a limit on that.
 * See Documentation/userspace-api/perf_overhead.rst.
 */
#ifndef _UAPI_LINUX_PERF_OVERHEAD_H
#define _UAPI_LINUX_PERF_OVERHEAD_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Start accounting. It lasts until the event is closed. */
#define PERF_OVERHEAD_ENABLE		0x1
/* Either of these implies ENABLE. Give the event a budget, or change the one that it has. */
#define PERF_OVERHEAD_SET_BUDGET	0x2
/* Make the event draw on the budget of another. */
#define PERF_OVERHEAD_SHARE_BUDGET	0x4

/* A budget of all of the profiled time. */
#define PERF_OVERHEAD_PPM_MAX		1000000
/* The most that an interrupt can be said to cost. */
#define PERF_OVERHEAD_INTERRUPT_NS_MAX	1000000

/**
 * enum perf_overhead_type - index into the totals
 * @PERF_OVERHEAD_SAMPLE: taking samples; counts those written or lost
 * @PERF_OVERHEAD_CALLCHAIN: walking stacks
 * @PERF_OVERHEAD_TRACEPOINT: tracepoint hits, up to where a sample begins
 * @PERF_OVERHEAD_SIDE_BAND: records other than samples
 * @PERF_OVERHEAD_MULTIPLEX: being moved on or off the PMU to let others count
 * @PERF_OVERHEAD_SWITCH: being moved on or off the PMU with a task or a cgroup
 * @PERF_OVERHEAD_INTERRUPT: a count alone: timer and PMU interrupts
 * @PERF_OVERHEAD_SPARED: a count alone: samples that a budget did without
 * @PERF_OVERHEAD_MAX: not ABI
 */
enum perf_overhead_type {
	PERF_OVERHEAD_SAMPLE		= 0,
	PERF_OVERHEAD_CALLCHAIN		= 1,
	PERF_OVERHEAD_TRACEPOINT	= 2,
	PERF_OVERHEAD_SIDE_BAND		= 3,
	PERF_OVERHEAD_MULTIPLEX		= 4,
	PERF_OVERHEAD_SWITCH		= 5,
	PERF_OVERHEAD_INTERRUPT		= 6,
	PERF_OVERHEAD_SPARED		= 7,
	PERF_OVERHEAD_MAX,
};

/* The kernel's types stay below this. Tools use the rest for costs of their own. */
#define PERF_USER_OVERHEAD_TYPE_START	100

/**
 * struct perf_overhead_total - one kind of cost, since accounting began
 * @count: how often
 * @ns: for how long; no nanosecond is in two totals
 */
struct perf_overhead_total {
	__u64 count;
	__u64 ns;
};

/**
 * struct perf_overhead_query - argument of PERF_EVENT_IOC_OVERHEAD
 * @size: in: sizeof(struct perf_overhead_query)
 * @flags: in: PERF_OVERHEAD_* bits; without any, the call only reads
 * @totals: in: address of an array of struct perf_overhead_total
 * @nr_totals: in: its length, which may be 0. out: how many types there are;
 *	the lower of the two is how many were written
 * @budget_ppm: in, with SET_BUDGET: millionths of the profiled time
 * @interrupt_ns: in, with SET_BUDGET: what the budget is to charge for getting
 *	into and out of an interrupt, which the kernel cannot time
 * @budget_fd: in, with SHARE_BUDGET: an event that has a budget
 * @time: out: now, by the event's clock
 * @time_enabled: out: as with %PERF_FORMAT_TOTAL_TIME_ENABLED
 *
 * An input that the flags do not call for has to be zero.
 */
struct perf_overhead_query {
	__u32 size;
	__u32 flags;
	__aligned_u64 totals;
	__u32 nr_totals;
	__u32 budget_ppm;
	__u32 interrupt_ns;
	__s32 budget_fd;
	__aligned_u64 time;
	__aligned_u64 time_enabled;
};

#define PERF_OVERHEAD_SIZE_VER0		48

#define PERF_EVENT_IOC_OVERHEAD		_IOWR('$', 0x42, struct perf_overhead_query)

#endif /* _UAPI_LINUX_PERF_OVERHEAD_H */
