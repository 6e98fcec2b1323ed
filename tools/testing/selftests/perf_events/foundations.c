// SPDX-License-Identifier: GPL-2.0
/*
 * Counters, tracepoints and callchains, each against a known amount of work.
 */
#include "helpers.h"

FIXTURE(foundations) {
	struct ring ring;
};

FIXTURE_SETUP(foundations)
{
	if (getuid() || access(TRACEFS "/events/syscalls", F_OK))
		SKIP(return, "needs root, and syscall tracepoints in " TRACEFS);
}

FIXTURE_TEARDOWN(foundations)
{
}

static uint64_t count_faults(int pages)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	size_t size = (pages + 1UL) * getpagesize();
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_event(&attr, 0, -1);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (int i = 0; i < pages; i++)
		memory[(size_t)i * getpagesize()] = 1;
	return read_event(fd, 0);
}

TEST_F(foundations, counter_counts_each_page_fault)
{
	/* The first call faults in the test's own code and stack. */
	count_faults(1);
	EXPECT_EQ(count_faults(1000), 1000);
}

static void seek(int times, off_t offset)
{
	while (times--)
		syscall(__NR_lseek, -1, offset, SEEK_SET);
}

TEST_F(foundations, tracepoint_counts_and_samples_what_its_filter_passes)
{
	struct perf_event_attr attr = tracepoint("syscalls/sys_enter_lseek");
	int all = open_event(&attr, 0, -1), some = open_event(&attr, 0, -1);
	struct perf_event_header *record;
	int samples = 0;

	ring_map(&self->ring, some, 4);
	ASSERT_EQ(ioctl(some, PERF_EVENT_IOC_SET_FILTER, "offset == 42"), 0);
	seek(30, 42);
	seek(70, 43);

	EXPECT_EQ(read_event(all, 0), 100);
	EXPECT_EQ(read_event(some, 0), 30);
	while ((record = ring_next(&self->ring)))
		samples += record->type == PERF_RECORD_SAMPLE;
	EXPECT_EQ(samples, 30);
}

/* A dynamic tracepoint cannot be deleted while anything holds it. */
TEST_F(foundations, tracepoint_is_released_on_close)
{
	struct perf_event_attr attr;
	int fd;

	if (write_text(TRACEFS "/kprobe_events", "p:selftest/held vfs_read"))
		SKIP(return, "needs kprobe events");

	attr = tracepoint("selftest/held");
	fd = open_event(&attr, 0, -1);
	EXPECT_EQ(write_text(TRACEFS "/kprobe_events", "-:selftest/held"), EBUSY);
	close(fd);
	EXPECT_EQ(write_text(TRACEFS "/kprobe_events", "-:selftest/held"), 0);
}

/* libc keeps no frame pointer, which hides its direct caller: this one is spare. */
static __own_frame void nap(void)
{
	struct timespec time = { .tv_nsec = 50 * MSEC };

	syscall(__NR_nanosleep, &time, NULL);
}

FRAME(inner)
{
	nap();
}

FRAME(middle)
{
	inner();
}

FRAME(outer)
{
	middle();
}

TEST_F(foundations, callchain_has_kernel_then_user_frames_in_order)
{
	struct perf_event_attr attr = tracepoint("sched/sched_switch");
	uint64_t *chain;
	int fd, at;

	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.disabled = 1;
	fd = open_event(&attr, 0, -1);
	ring_map(&self->ring, fd, 4);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "prev_state == 1"), 0);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
	outer();

	chain = ring_next(&self->ring);
	ASSERT_NE(chain++, NULL);
	EXPECT_EQ(chain[1], PERF_CONTEXT_KERNEL);
	at = find_kernel_frame(chain, 2, "schedule");
	at = find_kernel_frame(chain, at, "hrtimer_nanosleep");
	ASSERT_GT(at, 0);
	at = find_frame(chain, at, PERF_CONTEXT_USER, PERF_CONTEXT_USER);
	at = find_user_frame(chain, at, inner);
	ASSERT_GT(at, 0);
	EXPECT_EQ(find_user_frame(chain, at, middle), at + 1);
	EXPECT_EQ(find_user_frame(chain, at, outer), at + 2);
}

TEST_HARNESS_MAIN
