/* SPDX-License-Identifier: GPL-2.0 */
/* Asking for costs and budgets, and work to incur them. */
#ifndef SELFTESTS_PERF_EVENTS_OVERHEAD_H
#define SELFTESTS_PERF_EVENTS_OVERHEAD_H

#include <linux/perf_overhead.h>

#include "helpers.h"

#define SEEKS	"syscalls/sys_enter_lseek"

struct costs {
	struct perf_overhead_total of[PERF_OVERHEAD_MAX];
};

#define COUNT(fd, type)	costs_of(fd).of[PERF_OVERHEAD_##type].count
#define NS(fd, type)	costs_of(fd).of[PERF_OVERHEAD_##type].ns

#define ask(fd, ...) errno_of(ioctl(fd, PERF_EVENT_IOC_OVERHEAD,	\
	&(struct perf_overhead_query){ .size = sizeof(struct perf_overhead_query), __VA_ARGS__ }))
#define set_budget(fd, ppm)	ask(fd, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = ppm)
#define share_budget(fd, with)	ask(fd, .flags = PERF_OVERHEAD_SHARE_BUDGET, .budget_fd = with)

static const struct perf_event_attr cycles = {
	.size	= sizeof(cycles),
	.type	= PERF_TYPE_HARDWARE,
	.config	= PERF_COUNT_HW_CPU_CYCLES,
};

static inline bool has_pmu(void)
{
	return !close(syscall(__NR_perf_event_open, &cycles, 0, -1, -1, 0));
}

static inline struct costs costs_of(int fd)
{
	struct costs costs;

	must(!ask(fd, .totals = (uintptr_t)&costs, .nr_totals = PERF_OVERHEAD_MAX));
	return costs;
}

static inline uint64_t total_ns(int fd)
{
	struct costs costs = costs_of(fd);
	uint64_t ns = 0;

	for (int type = 0; type < PERF_OVERHEAD_MAX; type++)
		ns += costs.of[type].ns;
	return ns;
}

/* On this task, with accounting on, and not yet enabled. */
static inline int open_accounted(struct perf_event_attr attr, uint64_t period, uint64_t fields)
{
	int fd;

	attr.sample_period = period;
	attr.sample_type = fields;
	attr.read_format = PERF_FORMAT_LOST;
	attr.disabled = 1;
	fd = open_event(&attr, 0, -1);
	must(!ask(fd, .flags = PERF_OVERHEAD_ENABLE));
	return fd;
}

static inline void enable(int fd, bool on)
{
	must(!ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0));
}

static inline void seek(int times)
{
	while (times--)
		lseek(-1, times % 2, SEEK_SET);
}

static inline void spin(unsigned int ms)
{
	for (uint64_t end = now(CLOCK_MONOTONIC) + ms * MSEC; now(CLOCK_MONOTONIC) < end; )
		;
}

/* The samples' first field has to be their period. */
struct tally {
	uint64_t samples, periods, longest;
};

static inline struct tally tally(struct ring *ring)
{
	struct tally tally = {};
	uint64_t *words;

	while ((words = ring_next(ring))) {
		if (((struct perf_event_header *)words)->type != PERF_RECORD_SAMPLE)
			continue;
		tally.samples++;
		tally.periods += words[1];
		tally.longest = words[1] > tally.longest ? words[1] : tally.longest;
	}
	return tally;
}

#endif /* SELFTESTS_PERF_EVENTS_OVERHEAD_H */
