// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_OVERHEAD: a user callchain that is walked later is charged too.
 */
#include "overhead.h"

TEST(deferred_walk_is_charged_to_the_event_that_receives_it)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
	struct perf_event_header *record;
	int receiver, sampler;
	uint64_t walks = 0;
	struct ring ring;

	if (getuid() || access(TRACEFS "/events/" SEEKS, F_OK))
		SKIP(return, "needs root, and tracepoints for system calls");
	if (!kernel_has("PERF_EVENTS_OVERHEAD") || !kernel_has("UNWIND_USER"))
		SKIP(return, "needs CONFIG_PERF_EVENTS_OVERHEAD and CONFIG_UNWIND_USER");

	attr.defer_output = 1;
	receiver = open_event(&attr, 0, -1);
	ASSERT_EQ(ask(receiver, .flags = PERF_OVERHEAD_ENABLE), 0);
	ring_map(&ring, receiver, 64);

	attr = tracepoint(SEEKS);
	attr.defer_callchain = 1;
	sampler = open_accounted(attr, 1, PERF_SAMPLE_CALLCHAIN);
	enable(receiver, true);
	enable(sampler, true);
	seek(100);
	enable(sampler, false);

	while ((record = ring_next(&ring)))
		walks += record->type == PERF_RECORD_CALLCHAIN_DEFERRED;

	EXPECT_EQ(walks, 100);
	/* A walk that was preempted counts as a record like any other. */
	EXPECT_GT(COUNT(receiver, CALLCHAIN), 50);
	EXPECT_EQ(COUNT(receiver, CALLCHAIN) + COUNT(receiver, SIDE_BAND), 100);
	EXPECT_GT(NS(receiver, CALLCHAIN), 0);
}

TEST_HARNESS_MAIN
