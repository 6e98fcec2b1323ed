// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_REPLAY_SLEEPING on a ring or a cgroup: all of the tasks in it, and no others.
 */
#include <sys/stat.h>
#include <linux/sched.h>

#include "sleeping.h"

#define CGROUP		"/sys/fs/cgroup/perf-sleeping-test"
/* More than the kernel picks out at a time. */
#define MEMBERS		300

static pid_t start_idle(void)
{
	pid_t child = fork_child();

	if (!child) {
		child_ready();
		sleep_for_ever(NULL);
	}
	return child;
}

FIXTURE(scope) {
	pid_t members[MEMBERS];
};

FIXTURE_SETUP(scope)
{
	if (sleeping_obstacle())
		SKIP(return, "%s", sleeping_obstacle());

	for (int i = 0; i < MEMBERS; i++) {
		self->members[i] = start_idle();
		/* Some that are in no scope. */
		if (i % 10 == 0)
			start_idle();
	}
	for (int i = 0; i < MEMBERS; i++)
		await_sleep(self->members[i], 'S');
}

FIXTURE_TEARDOWN(scope)
{
	for (int i = 0; i < MEMBERS && self->members[i]; i++)
		kill_child(self->members[i]);
	rmdir(CGROUP "/inner");
	rmdir(CGROUP);
}

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* Does the snapshot have each of @members once, and nobody else? */
static bool has_just(int fd, uint32_t flags, uint32_t buf_size, pid_t *members)
{
	struct replay replay = replay_of(PERF_REPLAY_SLEEPING | flags, buf_size);
	struct sample *sample;
	int nr = 0;

	qsort(members, MEMBERS, sizeof(*members), compare_pids);
	must(!replay_finish(&replay, fd));
	for_each_record(sample, &replay) {
		if (nr == MEMBERS || sample->pid != members[nr++])
			return false;
	}
	return nr == MEMBERS;
}

TEST_F(scope, ring_has_its_tasks_in_whichever_order_they_joined)
{
	struct perf_event_attr attr = stacks(false);
	static struct ring ring;
	int fd = open_event(&attr, self->members[0], 0);

	ring_map(&ring, fd, 1);
	/* 7 and MEMBERS have no common factor. */
	for (int i = 1; i < MEMBERS; i++)
		ASSERT_EQ(ioctl(open_event(&attr, self->members[i * 7 % MEMBERS], 0),
				PERF_EVENT_IOC_SET_OUTPUT, fd), 0);

	EXPECT_TRUE(has_just(fd, PERF_REPLAY_RING, PERF_REPLAY_BATCH_MAX, self->members));
	EXPECT_TRUE(has_just(fd, PERF_REPLAY_RING, 2048, self->members));
}

/* Each fork gets as far as inheriting the event, and then fails for a pid that is taken. */
TEST(ring_survives_forks_that_fail)
{
	struct perf_event_attr attr = stacks(false);
	static struct ring ring;
	pid_t child, taken = 1;
	int fd;

	if (sleeping_obstacle())
		SKIP(return, "%s", sleeping_obstacle());

	child = fork_child();
	if (!child) {
		struct clone_args args = { .set_tid = (uintptr_t)&taken, .set_tid_size = 1 };

		for (child_ready(); ; )
			must(syscall(__NR_clone3, &args, sizeof(args)) < 0 && errno == EEXIST);
	}

	attr.inherit = 1;
	fd = open_event(&attr, child, 0);
	ring_map(&ring, fd, 1);
	for (int i = 0; i < 3000; i++)
		free(replay_all(fd, PERF_REPLAY_SLEEPING | PERF_REPLAY_RING).records);
	kill(child, SIGKILL);
	EXPECT_EQ(exit_code(child), -SIGKILL);
}

TEST_F(scope, cgroup_has_its_descendants_tasks_too)
{
	struct perf_event_attr attr = stacks(false);
	int fd;

	if (mkdir(CGROUP, 0755) || mkdir(CGROUP "/inner", 0755))
		SKIP(return, "needs the perf_event controller at /sys/fs/cgroup");

	for (int i = 0; i < MEMBERS; i++)
		write_number(i % 3 ? CGROUP "/cgroup.procs" : CGROUP "/inner/cgroup.procs",
			     self->members[i * 7 % MEMBERS]);
	fd = syscall(__NR_perf_event_open, &attr, open(CGROUP, O_RDONLY), 0, -1,
		     PERF_FLAG_PID_CGROUP);

	EXPECT_TRUE(has_just(fd, 0, PERF_REPLAY_BATCH_MAX, self->members));
	EXPECT_TRUE(has_just(fd, 0, 2048, self->members));
}

TEST_HARNESS_MAIN
