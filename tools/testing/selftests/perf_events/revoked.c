// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls that do without the context's mutex still refuse an event whose PMU has gone.
 */
#include <linux/perf_inject.h>
#include <linux/perf_replay.h>

#include "overhead.h"

static int replay_tasks(int fd)
{
	static char buf[PERF_REPLAY_BATCH_MAX];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= PERF_REPLAY_TASKS,
		.buf		= (uintptr_t)buf,
		.buf_size	= sizeof(buf),
	};

	return errno_of(ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg));
}

TEST(event_of_a_pmu_that_was_unloaded_is_refused)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.sample_period	= 100000,
		.sample_type	= PERF_SAMPLE_PERIOD,
		.comm		= 1,
	};
	struct ring ring;
	int fd;

	if (!load_module("fixed_rate", "opts_in=1 revocable=1"))
		SKIP(return, "needs fixed_rate.ko in PERF_TEST_MODULES");

	attr.type = read_number("/sys/bus/event_source/devices/fixed_rate/type");
	fd = open_event(&attr, -1, 0);
	ring_map(&ring, fd, 1);
	EXPECT_EQ(errno_of(ioctl(fd, PERF_EVENT_IOC_INJECT, PERF_INJECT_HZ)), 0);
	EXPECT_EQ(replay_tasks(fd), 0);
	EXPECT_EQ(set_budget(fd, 10000), 0);

	ASSERT_EQ(syscall(__NR_delete_module, "fixed_rate", 0), 0);
	EXPECT_EQ(errno_of(ioctl(fd, PERF_EVENT_IOC_INJECT, PERF_INJECT_HZ)), ENODEV);
	EXPECT_EQ(replay_tasks(fd), ENODEV);
	EXPECT_EQ(set_budget(fd, 10000), ENODEV);
	ring_unmap(&ring);
	EXPECT_EQ(close(fd), 0);
}

TEST_HARNESS_MAIN
