// SPDX-License-Identifier: GPL-2.0
/*
 * Estimating the part of an interrupt that the kernel's hooks cannot see: getting
 * in, getting out, and programming the timer. A loop that reads the clock sees
 * the whole as a gap; the estimate is that less what the kernel charged.
 */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/perf_event.h>

#include "cost-meter.h"
#include "debug.h"

#define PERIOD_NS	(100 * NSEC_PER_USEC)
#define INTERRUPTS	32
#define MAX_GAPS	(4 * INTERRUPTS)

/* Spins through about INTERRUPTS. Fills @gaps with the longest, first to last, less a turn. */
static void find_gaps(u64 *gaps)
{
	u64 before = clock__ns(CLOCK_MONOTONIC), end = before + INTERRUPTS * PERIOD_NS;
	u64 turn = UINT64_MAX;

	memset(gaps, 0, MAX_GAPS * sizeof(*gaps));
	while (before < end) {
		u64 now = clock__ns(CLOCK_MONOTONIC), gap = now - before;
		int i = MAX_GAPS - 1;

		before = now;
		turn = min(turn, gap);
		if (gap <= 2 * turn || gap - turn <= gaps[i])
			continue;

		for (; i && gaps[i - 1] < gap - turn; i--)
			gaps[i] = gaps[i - 1];
		gaps[i] = gap - turn;
		before = clock__ns(CLOCK_MONOTONIC);
	}
}

/* 0 if there is no telling. */
u32 estimate_interrupt_ns(void)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= PERIOD_NS,
		.exclude_kernel	= 1,
	};
	int fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	struct perf_overhead_query query = { .flags = PERF_OVERHEAD_ENABLE };
	u64 gaps[MAX_GAPS], nr, charged, least = 0;
	struct kernel_costs before, after;

	/* The first round finds the caches cold, and any may be disturbed: the lowest counts. */
	for (int round = 0; round < 3 && !kernel_costs__read(&before, fd, &query); round++) {
		find_gaps(gaps);
		kernel_costs__read(&after, fd, &query);
		nr = after.of[PERF_OVERHEAD_INTERRUPT].count -
		     before.of[PERF_OVERHEAD_INTERRUPT].count;
		if (!nr || nr / 2 >= MAX_GAPS)
			continue;

		/* The median, because ticks and other interrupts make gaps too. */
		charged = (after.of[PERF_OVERHEAD_SAMPLE].ns - before.of[PERF_OVERHEAD_SAMPLE].ns) /
			  nr;
		if (gaps[nr / 2] > charged && (!least || gaps[nr / 2] - charged < least))
			least = gaps[nr / 2] - charged;
	}

	close(fd);
	pr_debug("An interrupt is taken to cost %llu ns more than is charged\n",
		 (unsigned long long)least);
	return min_t(u64, least, PERF_OVERHEAD_INTERRUPT_NS_MAX);
}
