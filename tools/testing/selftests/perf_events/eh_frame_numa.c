// SPDX-License-Identifier: GPL-2.0
/*
 * Whole stacks while NUMA balancing keeps the pages of the outer frames inaccessible.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/resource.h>

#include "eh_frame.h"

#define BALANCING	"/proc/sys/kernel/numa_balancing"
/* Where there are huge pages, a whole one lies between the innermost frame and the outermost. */
#define HUGE_PAGE	(2UL << 20)
#define STACK		(3 * HUGE_PAGE)
#define FRAME_SIZE	(64 << 10)
#define DEPTH		72
#define UNTOUCHED	48

static struct ring ring;
static char *untouched;
static int samples, cut;
static bool was_hidden;

static bool touching_faults(const char *byte)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	asm volatile("" : : "r"(*byte) : "memory");
	getrusage(RUSAGE_THREAD, &after);
	return after.ru_minflt != before.ru_minflt;
}

static void count_samples(void)
{
	struct sample *sample;

	while ((sample = ring_next(&ring))) {
		int end = end_of(sample);

		if (sample->header.type != PERF_RECORD_SAMPLE || end == PERF_STACK_NOT_READ)
			continue;

		samples++;
		cut += end != PERF_STACK_WHOLE || sample->nr < DEPTH;
	}
}

/* Balancing comes by after some seconds of CPU time. */
static void spin_until_hidden(void)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK);
	int event;

	attr.sample_period = 2 * MSEC;
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.exclude_kernel = 1;
	attr.disabled = 1;
	event = open_event(&attr, 0, -1);
	must(!ioctl(event, PERF_EVENT_IOC_EH_FRAME, 0));
	ring_map(&ring, event, 64);
	must(!ioctl(event, PERF_EVENT_IOC_ENABLE, 0));

	for (int round = 0; round < 200 && !was_hidden; round++) {
		uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 300 * MSEC;

		while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
			for (int i = 0; i < 100000; i++)
				asm volatile("");
		}

		was_hidden = touching_faults(untouched);
		count_samples();
	}

	ring_unmap(&ring);
	close(event);
}

static __own_frame void descend(int depth)
{
	char room[FRAME_SIZE];

	room[0] = 1;
	if (depth == UNTOUCHED)
		untouched = room;

	if (depth < DEPTH)
		descend(depth + 1);
	else
		spin_until_hidden();
}

static void *run_thread(void *unused)
{
	descend(0);
	return NULL;
}

FIXTURE(eh_frame_numa) {
	int balancing;
};

FIXTURE_SETUP(eh_frame_numa)
{
	if (!kernel_has("PERF_EVENTS_EH_FRAME") || !kernel_has("NUMA_BALANCING") || geteuid())
		SKIP(return, "needs root, CONFIG_PERF_EVENTS_EH_FRAME and CONFIG_NUMA_BALANCING");

	self->balancing = read_number(BALANCING);
	write_number(BALANCING, 1);
}

FIXTURE_TEARDOWN(eh_frame_numa)
{
	write_number(BALANCING, self->balancing);
}

/* Balancing leaves a process alone if it has one thread, and its pages are on that one's node. */
TEST_F(eh_frame_numa, outer_frames_are_read_while_they_are_hidden)
{
	char *stack = aligned_alloc(HUGE_PAGE, STACK);
	pthread_attr_t attr;
	pthread_t thread;

	ASSERT_NE(stack, NULL);
	madvise(stack, STACK, MADV_HUGEPAGE);
	ASSERT_EQ(pthread_attr_init(&attr), 0);
	ASSERT_EQ(pthread_attr_setstack(&attr, stack, STACK), 0);
	ASSERT_EQ(pthread_create(&thread, &attr, run_thread, NULL), 0);
	ASSERT_EQ(pthread_join(thread, NULL), 0);

	EXPECT_TRUE(was_hidden);
	EXPECT_GT(samples, 100);
	EXPECT_EQ(cut, 0);
}

TEST_HARNESS_MAIN
