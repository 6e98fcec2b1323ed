// SPDX-License-Identifier: GPL-2.0
/*
 * Estimating the part of an interrupt that the kernel's hooks cannot see: getting
 * in, getting out, and programming a timer. A loop that reads the clock sees
 * the whole as a gap; the estimate is that less what the kernel charged for it.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/perf_event.h>
#include <linux/ring_buffer.h>

#include "estimate.h"
#include "table.h"
#include "util/periodic.h"

/* In nanoseconds, or in cycles. */
#define PERIOD		(250 * NSEC_PER_USEC)
#define WANTED		21
#define ENOUGH		5
#define PATIENCE_NS	(100 * NSEC_PER_MSEC)

/*
 * Spins until the ring says that our own event has interrupted, and returns the
 * gap that this left. Ticks and other tasks make gaps too, but leave the ring alone.
 */
static s64 next_gap(struct perf_event_mmap_page *ring, u64 end)
{
	u64 before = clock__ns(CLOCK_MONOTONIC), head = ring_buffer_read_head(ring);
	u64 turn = UINT64_MAX, now = clock__ns(CLOCK_MONOTONIC);

	while (ring_buffer_read_head(ring) == head) {
		if (now > end)
			return -1;

		turn = min(turn, now - before);
		before = now;
		now = clock__ns(CLOCK_MONOTONIC);
	}

	/* It came in this turn or at the end of the last. */
	now = clock__ns(CLOCK_MONOTONIC);
	return turn == UINT64_MAX ? -1 : (s64)(now - before - 2 * turn);
}

static int measure(int fd, struct perf_event_mmap_page *ring, s64 *unseen)
{
	u64 end = clock__ns(CLOCK_PROCESS_CPUTIME_ID) + PATIENCE_NS;
	struct kernel_overhead before, after;
	int nr = 0;

	while (nr < WANTED && clock__ns(CLOCK_PROCESS_CPUTIME_ID) < end) {
		s64 gap;

		if (kernel_overhead__read(&before, fd, &(struct perf_overhead_query){}))
			break;

		gap = next_gap(ring, clock__ns(CLOCK_MONOTONIC) + PATIENCE_NS);
		kernel_overhead__read(&after, fd, &(struct perf_overhead_query){});
		if (gap > 0 && after.of[PERF_OVERHEAD_INTERRUPT].count ==
			       before.of[PERF_OVERHEAD_INTERRUPT].count + 1)
			unseen[nr++] = gap - (after.of[PERF_OVERHEAD_SAMPLE].ns -
					      before.of[PERF_OVERHEAD_SAMPLE].ns);
	}

	return nr;
}

static int compare(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

/* 0 if there is no telling. */
u32 estimate_interrupt_ns(enum overhead_kind kind)
{
	bool timer = kind == OVERHEAD_KIND_TIMER;
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= timer ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.config		= timer ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_HW_CPU_CYCLES,
		.sample_period	= PERIOD,
		.exclude_kernel	= 1,
	};
	struct perf_overhead_query query = { .flags = PERF_OVERHEAD_ENABLE };
	struct perf_event_mmap_page *ring;
	struct timespec resolution;
	struct kernel_overhead costs;
	s64 unseen[WANTED];
	int fd, nr = 0;

	/* Without high-resolution timers, a sample rides on the tick, whose cost is not ours. */
	if (timer && (clock_getres(CLOCK_MONOTONIC, &resolution) || resolution.tv_nsec > PERIOD))
		return 0;

	fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	ring = mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		if (!kernel_overhead__read(&costs, fd, &query))
			nr = measure(fd, ring, unseen);
		munmap(ring, 2 * page_size);
	}
	close(fd);

	qsort(unseen, nr, sizeof(*unseen), compare);
	if (nr < ENOUGH || unseen[nr / 2] <= 0 || unseen[nr / 2] > PERF_OVERHEAD_INTERRUPT_NS_MAX)
		return 0;

	pr_debug("An interrupt of %s is taken to cost %lld ns more than is charged\n",
		 timer ? "the timer" : "the PMU", (long long)unseen[nr / 2]);
	return unseen[nr / 2];
}
