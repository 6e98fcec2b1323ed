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
/* With either of those: in a storm, the budget may turn the event's tracepoint off for a while. */
#define PERF_OVERHEAD_MAY_PAUSE		0x8

/* A budget of all of the profiled time. */
#define PERF_OVERHEAD_PPM_MAX		1000000
/* The most that an interrupt, or anything else that a caller estimates, can be said to cost. */
#define PERF_OVERHEAD_INTERRUPT_NS_MAX	1000000

/**
 * enum perf_overhead_type - index into the totals
 * @PERF_OVERHEAD_SAMPLE: taking samples; counts those written or lost
 * @PERF_OVERHEAD_CALLCHAIN: walking stacks
 * @PERF_OVERHEAD_TRACEPOINT: tracepoint hits, up to where a sample begins
 * @PERF_OVERHEAD_SIDE_BAND: preparing and writing records other than samples
 * @PERF_OVERHEAD_MULTIPLEX: being moved on or off the PMU to let others count
 * @PERF_OVERHEAD_SWITCH: being moved on or off the PMU with a task or a cgroup,
 *	and the PMU's own work at a context switch
 * @PERF_OVERHEAD_INTERRUPT: a count alone: timer and PMU interrupts
 * @PERF_OVERHEAD_SPARED: a count alone: samples that a budget did without
 * @PERF_OVERHEAD_LIFECYCLE: following a task through fork, exec and exit
 * @PERF_OVERHEAD_TICK: adjusting frequencies and ending throttling, at the tick
 * @PERF_OVERHEAD_PAUSE: turning tracepoints off and on again for a budget
 * @PERF_OVERHEAD_ENTRY: a count alone: hits of probes and of software events,
 *	other than those in @PERF_OVERHEAD_SKIP
 * @PERF_OVERHEAD_STEP: a count alone: instructions single-stepped after a uprobe
 * @PERF_OVERHEAD_SKIP: a count alone: tracepoint hits that a budget dropped before
 *	their record was built. They are in the count of @PERF_OVERHEAD_TRACEPOINT too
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
	PERF_OVERHEAD_LIFECYCLE		= 8,
	PERF_OVERHEAD_TICK		= 9,
	PERF_OVERHEAD_PAUSE		= 10,
	PERF_OVERHEAD_ENTRY		= 11,
	PERF_OVERHEAD_STEP		= 12,
	PERF_OVERHEAD_SKIP		= 13,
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
 * @reader_ns: in, with SET_BUDGET: what the budget is to charge for each KiB of
 *	samples, as the cost of whoever reads them
 * @entry_ns: in, with either budget flag: what the budget is to charge for each
 *	%PERF_OVERHEAD_ENTRY of this event, which the kernel cannot time
 * @step_ns: in, likewise: for each %PERF_OVERHEAD_STEP
 * @skip_ns: in, likewise: for each %PERF_OVERHEAD_SKIP. There are none if this is 0
 * @time_running: out: as with %PERF_FORMAT_TOTAL_TIME_RUNNING
 * @time_throttled: out: for how much of that the event took no samples because of
 *	kernel.perf_event_max_sample_rate. This is kept even while accounting is off
 * @budget_time: out: for how long the event's budget has been in use, on all CPUs
 * @budget_spent: out: what it has been charged in that time, without @reader_ns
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
	__u32 reader_ns;
	__u32 entry_ns;
	__u32 step_ns;
	__u32 skip_ns;
	__aligned_u64 time_running;
	__aligned_u64 time_throttled;
	__aligned_u64 budget_time;
	__aligned_u64 budget_spent;
};

#define PERF_OVERHEAD_SIZE_VER0		48
#define PERF_OVERHEAD_SIZE_VER1		96	/* add: reader_ns to budget_spent */

/* The number stays the same as the structure grows. */
#define PERF_EVENT_IOC_OVERHEAD		_IOWR('$', 0x42, __u8[PERF_OVERHEAD_SIZE_VER0])

#endif /* _UAPI_LINUX_PERF_OVERHEAD_H */
