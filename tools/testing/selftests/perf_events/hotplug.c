// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_SURVIVE_HOTPLUG. Takes CPU 1 offline, so it needs DISPOSABLE_KERNEL.
 */
#include <linux/perf_hotplug.h>

#include "helpers.h"

#define ONLINE		"/sys/devices/system/cpu/cpu1/online"
#define survive(fd)	errno_of(ioctl(fd, PERF_EVENT_IOC_SURVIVE_HOTPLUG, 0))

static int open_faults(pid_t pid, int leader)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	int fd = syscall(__NR_perf_event_open, &attr, pid, 1, leader, 0);

	must(fd >= 0);
	return fd;
}

static bool counts(int fd)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before = read_event(fd, 0);

	run_on(1);
	*page = 1;
	return read_event(fd, 0) > before;
}

static void set_online(bool online)
{
	run_on(0);
	must(!write_text(ONLINE, online ? "1" : "0"));
}

FIXTURE(hotplug) {
	int fd;
};

FIXTURE_SETUP(hotplug)
{
	if (getuid() || !getenv("DISPOSABLE_KERNEL") || write_text(ONLINE, "1"))
		SKIP(return, "needs root, DISPOSABLE_KERNEL and a second CPU");

	self->fd = open_faults(-1, -1);
	if (survive(self->fd) == ENOTTY)
		SKIP(return, "needs PERF_EVENT_IOC_SURVIVE_HOTPLUG");
}

FIXTURE_TEARDOWN(hotplug)
{
}

TEST_F(hotplug, only_a_group_that_asked_comes_back)
{
	int sibling = open_faults(-1, self->fd), other = open_faults(-1, -1);

	for (int round = 0; round < 2; round++) {
		set_online(false);
		set_online(true);
		EXPECT_TRUE(counts(self->fd));
		EXPECT_TRUE(counts(sibling));
		EXPECT_FALSE(counts(other));
	}
}

TEST_F(hotplug, enabling_and_disabling_meanwhile_are_remembered)
{
	for (int on = 0; on < 2; on++) {
		unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

		set_online(false);
		ASSERT_EQ(ioctl(self->fd, request, 0), 0);
		set_online(true);
		EXPECT_EQ(counts(self->fd), on);
	}
}

TEST_F(hotplug, leader_or_sibling_can_be_closed_meanwhile)
{
	int closed = open_faults(-1, self->fd), kept = open_faults(-1, -1);
	int orphan = open_faults(-1, self->fd);

	ASSERT_EQ(survive(kept), 0);
	set_online(false);
	close(closed);
	close(self->fd);
	set_online(true);
	EXPECT_TRUE(counts(kept));
	close(orphan);
}

TEST_F(hotplug, every_pmu_of_the_group_has_to_opt_in)
{
	struct perf_event_attr cycles;
	int alone, sibling;

	if (!load_module("mock_cycles", ""))
		SKIP(return, "needs PERF_TEST_MODULES");

	cycles = event_of_pmu("odd_cycles");
	alone = open_event(&cycles, -1, 1);
	EXPECT_EQ(survive(alone), EOPNOTSUPP);

	/* This joins a group that has asked already. */
	sibling = syscall(__NR_perf_event_open, &cycles, -1, 1, self->fd, 0);
	ASSERT_GE(sibling, 0);
	set_online(false);
	set_online(true);
	EXPECT_FALSE(counts(self->fd));

	close(alone);
	close(sibling);
	close(self->fd);
	unload_module("mock_cycles");
}

TEST_F(hotplug, bad_arguments_are_refused)
{
	EXPECT_EQ(errno_of(ioctl(self->fd, PERF_EVENT_IOC_SURVIVE_HOTPLUG, 1)), EINVAL);
	EXPECT_EQ(survive(open_faults(-1, self->fd)), EINVAL);
	EXPECT_EQ(survive(open_faults(0, -1)), EINVAL);
}

TEST_HARNESS_MAIN
