// SPDX-License-Identifier: GPL-2.0
/*
 * Budgets: lowering the rate, which PMUs allow it, and skipping hits early.
 */
#include "overhead.h"

FIXTURE(budget) {
	struct ring ring;
	int fd;
};

FIXTURE_SETUP(budget)
{
	if (getuid() || access(TRACEFS "/events/" SEEKS, F_OK))
		SKIP(return, "needs root, and tracepoints for system calls");
	if (!kernel_has("PERF_EVENTS_BUDGET"))
		SKIP(return, "needs CONFIG_PERF_EVENTS_BUDGET");

	self->fd = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_PERIOD);
	ring_map(&self->ring, self->fd, 512);
}

FIXTURE_TEARDOWN(budget)
{
}

TEST_F(budget, bad_requests_are_refused)
{
	int plain = open_accounted(software_event(PERF_COUNT_SW_PAGE_FAULTS), 1, 0);
	int other = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_PERIOD);

	EXPECT_EQ(share_budget(self->fd, STDOUT_FILENO), EBADF);
	EXPECT_EQ(share_budget(self->fd, plain), ENOENT);
	EXPECT_EQ(set_budget(plain, 1000), EINVAL);

	EXPECT_EQ(set_budget(self->fd, 1000), 0);
	EXPECT_EQ(set_budget(other, 1000), 0);
	EXPECT_EQ(share_budget(self->fd, other), EBUSY);
}

TEST_F(budget, thins_tracepoints_and_weights_what_is_kept)
{
	int fd = self->fd;
	int other = open_accounted(tracepoint("syscalls/sys_exit_lseek"), 1, PERF_SAMPLE_PERIOD);
	struct tally kept;

	ASSERT_EQ(set_budget(fd, 20000), 0);
	ASSERT_EQ(share_budget(other, fd), 0);
	enable(fd, true);
	enable(other, true);
	seek(100000);

	kept = tally(&self->ring);
	EXPECT_EQ(read_event(fd, 0), 100000);
	EXPECT_LT(kept.samples, 50000);
	EXPECT_LT(COUNT(other, SAMPLE), 50000);
	EXPECT_EQ(kept.periods, kept.samples + COUNT(fd, SPARED));
}

static void stretches(struct __test_metadata *_metadata, struct perf_event_attr attr,
		      uint64_t period)
{
	int fd = open_accounted(attr, period, PERF_SAMPLE_PERIOD);
	struct tally kept;
	struct ring ring;

	ring_map(&ring, fd, 64);
	ASSERT_EQ(ask(fd, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = 5000,
		      .interrupt_ns = 20000), 0);
	enable(fd, true);
	while (COUNT(fd, SAMPLE) < 40)
		spin(10);
	enable(fd, false);

	kept = tally(&ring);
	EXPECT_GT(COUNT(fd, SPARED), 0);
	EXPECT_GT(kept.longest, attr.freq ? 0 : 2 * period);
	/* A sample stands for what was counted before it; some PMUs' drivers are one ahead. */
	EXPECT_LE(kept.periods, read_event(fd, 0) + 2 * kept.longest);
}

/* Entering an interrupt is said to be so dear that the time inside one hardly counts. */
TEST_F(budget, holds_the_cost_to_its_share)
{
	int fd = open_accounted(software_event(PERF_COUNT_SW_CPU_CLOCK), MSEC, PERF_SAMPLE_PERIOD);
	uint64_t samples, time;

	ASSERT_EQ(ask(fd, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = 20000,
		      .interrupt_ns = 100000), 0);
	enable(fd, true);
	spin(1000);
	samples = COUNT(fd, SAMPLE);
	time = read_event(fd, 0);
	spin(2000);

	/* 2% of the time pays for one sample in 5 ms. */
	EXPECT_LT((COUNT(fd, SAMPLE) - samples) * 100000, (read_event(fd, 0) - time) * 22 / 1000);
	EXPECT_GT(COUNT(fd, SAMPLE), samples);
}

TEST_F(budget, stretches_a_timers_period)
{
	stretches(_metadata, software_event(PERF_COUNT_SW_TASK_CLOCK), 500000);
}

TEST_F(budget, stretches_a_pmus_period_and_lowers_its_frequency)
{
	struct perf_event_attr attr = cycles;

	if (!has_pmu())
		SKIP(return, "needs a PMU");

	stretches(_metadata, attr, 500000);
	attr.freq = 1;
	stretches(_metadata, attr, 2000);
}

/* Returns the errno of asking for a budget on the module's PMU. */
static int budget_on_fixed_rate(uint64_t period)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.sample_period	= period,
		.sample_type	= PERF_SAMPLE_PERIOD,
	};
	int fd, err;

	attr.type = read_number("/sys/bus/event_source/devices/fixed_rate/type");
	fd = open_event(&attr, -1, 0);
	err = set_budget(fd, 10000);
	must(!ask(fd, .flags = PERF_OVERHEAD_ENABLE));
	close(fd);
	return err;
}

TEST_F(budget, pmu_has_to_opt_in_unless_the_event_only_counts)
{
	if (!load_module("fixed_rate", ""))
		SKIP(return, "needs PERF_TEST_MODULES");

	EXPECT_EQ(budget_on_fixed_rate(100000), EOPNOTSUPP);
	EXPECT_EQ(budget_on_fixed_rate(0), 0);
	unload_module("fixed_rate");

	load_module("fixed_rate", "opts_in=1");
	EXPECT_EQ(budget_on_fixed_rate(100000), 0);
	unload_module("fixed_rate");
}

TEST_F(budget, hits_that_are_skipped_early_still_count)
{
	struct tally kept;

	ASSERT_EQ(ask(self->fd, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = 20000,
		      .skip_ns = 1), 0);
	enable(self->fd, true);
	seek(100000);
	enable(self->fd, false);

	kept = tally(&self->ring);
	EXPECT_EQ(read_event(self->fd, 0), 100000);
	EXPECT_EQ(COUNT(self->fd, TRACEPOINT), 100000);
	EXPECT_EQ(COUNT(self->fd, SKIP) + COUNT(self->fd, ENTRY), 100000);
	EXPECT_LT(COUNT(self->fd, ENTRY), 50000);
	EXPECT_LT(llabs(100000 - (int64_t)kept.periods), 10000 + 2 * kept.longest);
}

TEST_F(budget, hit_is_not_skipped_early_if_another_event_or_a_filter_needs_it)
{
	int other = open_accounted(tracepoint(SEEKS), 1, 0);

	ASSERT_EQ(ask(self->fd, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = 1000,
		      .skip_ns = 1), 0);
	enable(other, true);
	enable(self->fd, true);
	seek(20000);
	EXPECT_EQ(COUNT(other, SAMPLE), 20000);

	close(other);
	ASSERT_EQ(ioctl(self->fd, PERF_EVENT_IOC_SET_FILTER, "offset == 1"), 0);
	seek(20000);
	EXPECT_EQ(read_event(self->fd, 0), 30000);
	EXPECT_EQ(COUNT(self->fd, SKIP), 0);
}

TEST_F(budget, reader_is_charged_for)
{
	/* Large samples, so that reading them outweighs making them even on a slow machine. */
	int dear = open_accounted(tracepoint(SEEKS), 1,
				  PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN);

	ASSERT_EQ(set_budget(self->fd, PERF_OVERHEAD_PPM_MAX), 0);
	ASSERT_EQ(ask(dear, .flags = PERF_OVERHEAD_SET_BUDGET, .budget_ppm = 500000,
		      .reader_ns = PERF_OVERHEAD_INTERRUPT_NS_MAX), 0);
	enable(self->fd, true);
	enable(dear, true);
	seek(100000);

	EXPECT_LT(COUNT(dear, SAMPLE), COUNT(self->fd, SAMPLE) * 3 / 4);
}

TEST_HARNESS_MAIN
