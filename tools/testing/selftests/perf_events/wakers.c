// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_REPLAY_WAKERS: who ends a wait, and who may learn that.
 */
#include <arpa/inet.h>
#include <net/if.h>
#include <sys/socket.h>
#include <linux/futex.h>
#include <linux/perf_eh_frame.h>
#include <linux/perf_waits.h>
#include <linux/perf_wakers.h>

#include "sleeping.h"

#define MARK	(PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS | PERF_REPLAY_WAKERS | PERF_REPLAY_BY_PID)

/* Forks a child that makes this call, and waits until it sleeps. */
#define SLEEPER(...)					\
	({						\
		pid_t pid = fork_child();		\
							\
		if (!pid) {				\
			child_ready();			\
			__VA_ARGS__;			\
			_exit(0);			\
		}					\
		await_sleep(pid, 'S');			\
		pid;					\
	})

static int ends[2];
static char byte;

static int open_watcher(bool kernel)
{
	struct perf_event_attr attr = stacks(kernel);
	int fd;

	attr.exclude_callchain_kernel = !kernel;
	fd = open_event(&attr, 0, -1);
	ioctl(fd, PERF_EVENT_IOC_EH_FRAME, 0);
	return fd;
}

static struct replay mark(int fd, pid_t pid)
{
	struct replay replay = replay_of(MARK | PERF_REPLAY_IDLE, PERF_REPLAY_BATCH_MAX);

	replay.arg.pid = pid;
	must(!replay_finish(&replay, fd));
	return replay;
}

/* The one record that is due, or NULL. */
static struct perf_record_waker *ended(int fd)
{
	struct replay replay = replay_all(fd, PERF_REPLAY_WAKERS);
	struct perf_record_waker *waker = replay.records;

	must(!replay.size || (waker->header.type == PERF_RECORD_WAKER &&
			      waker->header.size == replay.size));
	return replay.size ? waker : NULL;
}

/* As in a sample, with its length first. */
static uint64_t *chain_of(const struct perf_record_waker *waker)
{
	uint64_t *chain = calloc(1 + waker->nr, sizeof(*chain));

	chain[0] = waker->nr;
	memcpy(chain + 1, waker->ips, waker->nr * sizeof(*chain));
	return chain;
}

FRAME(release)
{
	must(write(ends[1], "", 1) == 1);
}

FIXTURE(wakers)
{
	int fd, paranoid;
};

FIXTURE_SETUP(wakers)
{
	struct replay replay = replay_of(PERF_REPLAY_WAKERS, PERF_REPLAY_BATCH_MAX);

	if (sleeping_obstacle())
		SKIP(return, "%s", sleeping_obstacle());

	self->fd = open_watcher(true);
	if (replay_step(&replay, self->fd) == EOPNOTSUPP)
		SKIP(return, "needs CONFIG_PERF_EVENTS_WAKERS");
	must(!pipe(ends));
	self->paranoid = read_number(PARANOID);
	write_number(PARANOID, 2);
}

FIXTURE_TEARDOWN_PARENT(wakers)
{
	write_number(PARANOID, self->paranoid);
}

TEST_F(wakers, thread_is_named_with_its_stack_once)
{
	pid_t child = SLEEPER(must(read(ends[0], &byte, 1) == 1));
	struct perf_record_wait *wait = mark(self->fd, child).records;
	struct perf_record_waker *waker;

	mark(self->fd, child);
	EXPECT_EQ(ended(self->fd), NULL);
	prctl(PR_SET_NAME, "releaser");
	release();
	exit_code(child);

	waker = ended(self->fd);
	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->pid, child);
	EXPECT_EQ(waker->tid, child);
	EXPECT_EQ(waker->switches, wait->switches);
	EXPECT_GT(waker->time, wait->time);
	EXPECT_EQ(waker->cause, PERF_WAKER_TASK);
	EXPECT_EQ(waker->waker_tid, getpid());
	EXPECT_STREQ(waker->comm, "releaser");
	EXPECT_GT(find_user_frame(chain_of(waker),
				  find_kernel_frame(chain_of(waker), 1, "vfs_write"), release),
		  0);
	EXPECT_EQ(ended(self->fd), NULL);
}

TEST_F(wakers, record_comes_before_the_threads_next_wait)
{
	pid_t child = SLEEPER(must(read(ends[0], &byte, 1) == 1); sleep_for_ever(NULL));
	struct perf_event_header *first;

	mark(self->fd, child);
	release();
	first = mark(self->fd, child).records;
	EXPECT_EQ(first->type, PERF_RECORD_WAKER);
	EXPECT_EQ(((struct perf_event_header *)((void *)first + first->size))->type,
		  PERF_RECORD_WAIT);
}

TEST_F(wakers, wait_that_no_replay_saw_gives_nothing)
{
	pid_t child = SLEEPER(must(read(ends[0], &byte, 1) == 1));
	int other = open_watcher(false);

	mark(other, child);
	release();
	EXPECT_EQ(ended(self->fd), NULL);
	EXPECT_NE(ended(other), NULL);
}

/*
 * A thread that has to leave CPU 0 wakes the kernel thread that moves it. Load balancing and
 * stop_machine() wake that thread too, so only a round in which it woke once counts.
 */
TEST_F(wakers, kernel_thread_has_a_waker_if_its_frames_are_shown)
{
	pid_t mover = kernel_thread("migration/0");
	int blind = open_watcher(false);
	struct perf_record_waker *waker, *unseen;
	long sleeps;

	do {
		run_on(0);
		await_state(mover, 'S');
		sleeps = sleeps_of(mover);
		mark(self->fd, mover);
		mark(blind, mover);
		run_on(1);
		waker = ended(self->fd);
		unseen = ended(blind);
		await_state(mover, 'S');
	} while (sleeps_of(mover) != sleeps + 1);

	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->tid, mover);
	EXPECT_EQ(waker->waker_tid, getpid());
	EXPECT_EQ(unseen, NULL);
}

static void tick_for_ever(void)
{
	for (;;)
		usleep(100000);
}

/* This thread keeps the CPU busy, so it is the one that the timer interrupts. */
TEST_F(wakers, timer_does_not_blame_the_thread_that_it_interrupts)
{
	struct perf_record_waker *waker;
	pid_t child;

	run_on(0);
	child = SLEEPER(tick_for_ever());
	do {
		waker = mark(self->fd, child).records;
		for (int i = 0; i < 3000000; i++)
			asm("");
	} while (waker->header.type != PERF_RECORD_WAKER);

	EXPECT_EQ(waker->cause, PERF_WAKER_TIMER);
	EXPECT_EQ(waker->waker_tid, 0);
	EXPECT_EQ(waker->comm[0], 0);
	EXPECT_EQ(waker->nr, 0);
}

TEST_F(wakers, loopback_packet_is_its_senders)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct perf_record_waker *waker;
	socklen_t size = sizeof(address);
	pid_t child;

	must(!unshare(CLONE_NEWNET));
	ends[0] = socket(AF_INET, SOCK_DGRAM, 0);
	ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
	must(!ioctl(ends[0], SIOCSIFFLAGS, &up) && !bind(ends[0], (void *)&address, size));
	must(!getsockname(ends[0], (void *)&address, &size));
	must(!connect(ends[1], (void *)&address, size));

	child = SLEEPER(must(read(ends[0], &byte, 1) == 1));
	mark(self->fd, child);
	release();
	exit_code(child);

	waker = ended(self->fd);
	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->cause, PERF_WAKER_TASK);
	EXPECT_EQ(waker->waker_tid, getpid());
	EXPECT_GT(find_user_frame(chain_of(waker), 1, release), 0);
}

TEST_F(wakers, futex_that_is_tried_again_is_ended_by_its_holder)
{
	int *word = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct timespec soon = { 1, 0 };
	struct perf_record_waker *waker;
	pid_t child;

	child = SLEEPER(syscall(__NR_futex, word, FUTEX_WAIT, 0, &soon);
			must(write(ends[1], "", 1) == 1);
			syscall(__NR_futex, word, FUTEX_WAIT, 0, NULL));
	mark(self->fd, child);
	must(read(ends[0], &byte, 1) == 1);
	await_sleep(child, 'S');
	ASSERT_EQ(syscall(__NR_futex, word, FUTEX_WAKE, 1), 1);

	waker = ended(self->fd);
	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->waker_tid, getpid());
}

/* A process of root's wakes one of nobody's, and then becomes nobody's too if it @changes. */
static struct perf_record_waker *woken_by_root(uint64_t caps, bool changes, pid_t *waker)
{
	int go[2], done[2], fd;
	pid_t child;

	must(!pipe(go) && !pipe(done));
	*waker = SLEEPER(must(read(go[0], &byte, 1) == 1);
			 release();
			 changes ? become_nobody(0) : (void)0;
			 must(write(done[1], "", 1) == 1);
			 close(go[1]);
			 must(!read(go[0], &byte, 1)));

	child = SLEEPER(close(go[1]); become_nobody(0); must(read(ends[0], &byte, 1) == 1));
	become_nobody(caps);
	fd = open_watcher(false);
	mark(fd, child);
	must(write(go[1], "", 1) == 1 && read(done[0], &byte, 1) == 1);
	return ended(fd);
}

TEST_F(wakers, other_users_waker_has_no_identity)
{
	pid_t root;
	struct perf_record_waker *waker = woken_by_root(0, false, &root);

	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->cause, PERF_WAKER_TASK);
	EXPECT_EQ(waker->waker_pid | waker->waker_tid | waker->comm[0] | waker->nr, 0);
}

TEST_F(wakers, waker_that_has_dropped_its_rights_since_has_none_either)
{
	pid_t root;
	struct perf_record_waker *waker = woken_by_root(0, true, &root);

	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->waker_pid | waker->waker_tid | waker->comm[0] | waker->nr, 0);
}

TEST_F(wakers, perfmon_gives_the_identity_but_not_the_stack)
{
	pid_t root;
	struct perf_record_waker *waker = woken_by_root(CAP(PERFMON), false, &root);

	ASSERT_NE(waker, NULL);
	EXPECT_EQ(waker->waker_tid, root);
	EXPECT_EQ(waker->nr, 0);
}

TEST_F(wakers, kernel_frames_come_only_if_the_event_has_them)
{
	pid_t child = SLEEPER(must(read(ends[0], &byte, 1) == 1));
	struct perf_record_waker *waker;
	int fd = open_watcher(false);

	mark(fd, child);
	release();
	waker = ended(fd);
	ASSERT_NE(waker, NULL);
	ASSERT_GT(waker->nr, 1);
	EXPECT_EQ(waker->ips[0], PERF_CONTEXT_USER);
}

static void *read_to_the_end(void *unused)
{
	must(!read(ends[0], &byte, 1));
	return sleep_for_ever(NULL);
}

/* There is room for far fewer callchains. */
TEST_F(wakers, every_thread_of_a_herd_has_its_waker)
{
	pid_t child = SLEEPER(close(ends[1]); start_threads(2000, read_to_the_end);
			      sleep_for_ever(NULL));
	struct perf_record_waker *waker;
	struct perf_record_wait *wait;
	int readers, named = 0;
	struct replay replay;

	do {
		replay = mark(self->fd, child);
		readers = 0;
		for_each_record(wait, &replay)
			readers += wait->header.type == PERF_RECORD_WAIT && wait->fd == ends[0];
	} while (readers < 2000);

	replay_all(self->fd, PERF_REPLAY_WAKERS);
	close(ends[1]);
	replay = replay_all(self->fd, PERF_REPLAY_WAKERS);
	for_each_record(waker, &replay)
		named += waker->waker_tid == getpid();
	EXPECT_EQ(named, 2000);
}

TEST_F(wakers, small_buffer_loses_nothing)
{
	pid_t child = SLEEPER(must(read(ends[0], &byte, 1) == 1));
	struct replay replay = replay_of(PERF_REPLAY_WAKERS, 32);

	mark(self->fd, child);
	release();
	EXPECT_EQ(replay_step(&replay, self->fd), EMSGSIZE);
	EXPECT_NE(ended(self->fd), NULL);
}

TEST_F(wakers, flag_needs_waits_or_nothing_else)
{
	static const uint32_t others[] = { PERF_REPLAY_SLEEPING, PERF_REPLAY_TASKS,
					   PERF_REPLAY_BY_PID };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct replay replay = replay_of(PERF_REPLAY_WAKERS | others[i], 4096);

		EXPECT_EQ(replay_step(&replay, self->fd), EINVAL);
	}
}

TEST_HARNESS_MAIN
