// SPDX-License-Identifier: GPL-2.0
/*
 * Budgets: pausing a tracepoint in a storm.
 */
#include "overhead.h"

#define PAUSING		(PERF_OVERHEAD_SET_BUDGET | PERF_OVERHEAD_MAY_PAUSE)
/* How long the kernel waits after a pause was refused. */
#define RETRY_MS	500

FIXTURE(pausing) {
	struct ring ring;
	int fd;
};

FIXTURE_SETUP(pausing)
{
	if (getuid() || access(TRACEFS "/events/" SEEKS, F_OK))
		SKIP(return, "needs root, and tracepoints for system calls");
	if (!kernel_has("PERF_EVENTS_PAUSE"))
		SKIP(return, "needs CONFIG_PERF_EVENTS_PAUSE");

	self->fd = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_PERIOD);
	ring_map(&self->ring, self->fd, 512);
}

FIXTURE_TEARDOWN(pausing)
{
}

/* A hit is said to cost a quarter of the call, which makes a storm on any machine. */
static void start_pausing(int fd)
{
	uint64_t start = now(CLOCK_THREAD_CPUTIME_ID), call_ns;

	seek(10000);
	call_ns = (now(CLOCK_THREAD_CPUTIME_ID) - start) / 10000;
	must(!ask(fd, .flags = PAUSING, .budget_ppm = 50000, .skip_ns = call_ns / 4));
	enable(fd, true);
}

/* Seeks until the tracepoint has been paused so many more times. Returns how often. */
static uint64_t storm(int fd, uint64_t pauses)
{
	uint64_t seeks = 0, end = now(CLOCK_MONOTONIC) + 600000 * MSEC;

	for (pauses += COUNT(fd, PAUSE); COUNT(fd, PAUSE) < pauses; seeks += 1000) {
		must(now(CLOCK_MONOTONIC) < end);
		seek(1000);
	}
	return seeks;
}

/* Seeking all through the kernel's wait would take an emulator minutes. */
static void leave_alone(int other)
{
	close(other);
	usleep(RETRY_MS * 1000);
}

TEST_F(pausing, storm_is_paused_and_its_count_is_made_up)
{
	uint64_t seeks;

	start_pausing(self->fd);

	/* A window counts nothing if a hypervisor takes the CPU away just then. */
	seeks = storm(self->fd, 6);

	EXPECT_LT(COUNT(self->fd, TRACEPOINT), seeks / 2);
	EXPECT_GT(read_event(self->fd, 0), COUNT(self->fd, TRACEPOINT));
}

TEST_F(pausing, another_user_of_a_paused_tracepoint_misses_nothing)
{
	int other;

	start_pausing(self->fd);

	for (int round = 0; round < 2; round++) {
		storm(self->fd, 1);
		other = open_accounted(tracepoint(SEEKS), 0, 0);
		enable(other, true);
		seek(100000);
		EXPECT_EQ(read_event(other, 0), 100000);
		leave_alone(other);
	}

	/* Nor is it left off once its last user has gone in the middle of a pause. */
	storm(self->fd, 1);
	ring_unmap(&self->ring);
	close(self->fd);
	other = open_accounted(tracepoint(SEEKS), 0, 0);
	enable(other, true);
	seek(1000);
	EXPECT_EQ(read_event(other, 0), 1000);
}

TEST_F(pausing, pause_that_is_refused_is_seldom_tried_again)
{
	int other = open_accounted(tracepoint(SEEKS), 0, 0);
	uint64_t end = now(CLOCK_MONOTONIC) + 1000 * MSEC;

	start_pausing(self->fd);
	while (now(CLOCK_MONOTONIC) < end)
		seek(1000);

	EXPECT_EQ(COUNT(self->fd, PAUSE), 0);
	EXPECT_LT(sleeps_of(kernel_thread("perf_pause")), 15);

	leave_alone(other);
	storm(self->fd, 1);
}

TEST_F(pausing, synthetic_event_is_no_tracepoint)
{
	int fd;

	if (!kernel_has("SYNTH_EVENTS"))
		SKIP(return, "needs CONFIG_SYNTH_EVENTS");

	must(!write_text(TRACEFS "/synthetic_events", "made_up u64 value"));
	fd = open_accounted(tracepoint("synthetic/made_up"), 1, PERF_SAMPLE_PERIOD);
	EXPECT_EQ(ask(fd, .flags = PAUSING, .budget_ppm = 1000), EOPNOTSUPP);
	close(fd);
	EXPECT_EQ(write_text(TRACEFS "/synthetic_events", "!made_up"), 0);
}

TEST_F(pausing, pausing_needs_a_tracepoint_and_privilege)
{
	int clock = open_accounted(software_event(PERF_COUNT_SW_CPU_CLOCK), MSEC,
				   PERF_SAMPLE_PERIOD);

	EXPECT_EQ(ask(clock, .flags = PAUSING, .budget_ppm = 1000), EOPNOTSUPP);
	start_pausing(self->fd);

	become_nobody(0);
	EXPECT_EQ(ask(self->fd, .flags = PAUSING, .budget_ppm = 1000), EACCES);
}

TEST_HARNESS_MAIN
