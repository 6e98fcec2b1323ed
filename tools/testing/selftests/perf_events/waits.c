// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_REPLAY_WAITS, and what came with it: choosing by pid, and naming an address.
 */
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <linux/futex.h>
#include <linux/perf_waits.h>

#include "sleeping.h"

#define WAITS	(PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS | PERF_REPLAY_BY_PID)

struct look {
	struct replay replay;
	struct perf_record_wait *wait;
	bool has_sample;
};

static struct look look_since(pid_t pid, uint32_t flags, uint64_t since)
{
	struct look look = { replay_of(WAITS | flags, PERF_REPLAY_BATCH_MAX) };
	struct perf_event_attr attr = stacks(false);
	struct perf_record_wait *wait;
	int fd;

	attr.exclude_callchain_kernel = 1;
	fd = open_event(&attr, 0, -1);
	look.replay.arg.pid = pid;
	look.replay.arg.since = since;
	must(!replay_finish(&look.replay, fd));
	close(fd);

	for_each_record(wait, &look.replay) {
		if (wait->header.type == PERF_RECORD_WAIT && wait->tid == pid)
			look.wait = wait;
		look.has_sample |= wait->header.type == PERF_RECORD_SAMPLE;
	}
	return look;
}

static struct perf_record_wait *wait_of(pid_t pid)
{
	await_sleep(pid, 'S');
	return look_since(pid, 0, 0).wait;
}

/* Forks a child that makes this call. */
#define CHILD(...)					\
	({						\
		pid_t pid = fork_child();		\
							\
		if (!pid) {				\
			child_ready();			\
			__VA_ARGS__;			\
			sleep_for_ever(NULL);		\
		}					\
		pid;					\
	})

FIXTURE(waits)
{
	int ends[2];
};

FIXTURE_SETUP(waits)
{
	struct replay replay = replay_of(WAITS, PERF_REPLAY_BATCH_MAX);

	if (sleeping_obstacle())
		SKIP(return, "%s", sleeping_obstacle());
	if (replay_step(&replay, open_stacks(0, false)) == EOPNOTSUPP)
		SKIP(return, "needs CONFIG_PERF_EVENTS_WAITS");
	must(!pipe(self->ends));
}

FIXTURE_TEARDOWN(waits)
{
}

TEST_F(waits, call_has_its_arguments_and_its_file)
{
	char buffer[7];
	pid_t child = CHILD(syscall(__NR_read, self->ends[0], buffer, sizeof(buffer)));
	struct perf_record_wait *wait = wait_of(child);
	struct stat file;

	must(!fstat(self->ends[0], &file));
	ASSERT_NE(wait, NULL);
	EXPECT_EQ(wait->ppid, getpid());
	EXPECT_EQ(wait->own_tid, child);
	EXPECT_EQ(wait->state, 1);
	EXPECT_EQ(wait->flags, PERF_WAIT_CALL);
	EXPECT_EQ(wait->nr, __NR_read);
	EXPECT_EQ(wait->args[0], self->ends[0]);
	EXPECT_EQ(wait->args[1], (uintptr_t)buffer);
	EXPECT_EQ(wait->args[2], sizeof(buffer));
	EXPECT_EQ(wait->fd, self->ends[0]);
	EXPECT_EQ(wait->mode, S_IFIFO);
	EXPECT_EQ(wait->ino, file.st_ino);
	EXPECT_EQ(makedev(wait->dev_major, wait->dev_minor), file.st_dev);
	EXPECT_EQ(wait->memory_size, 0);
}

static void *read_byte(void *fd)
{
	char byte;

	must(read((long)fd, &byte, 1) == 1);
	return NULL;
}

static void *replace_when_asleep(void *fd)
{
	await_sleep(getpid(), 'S');
	must(dup2(STDERR_FILENO, (long)fd) >= 0);
	return sleep_for_ever(NULL);
}

TEST_F(waits, descriptor_that_was_reused_has_no_file)
{
	void *fd = (void *)(long)self->ends[0];
	struct perf_record_wait *wait;
	pthread_t thread;
	pid_t child = CHILD(pthread_create(&thread, NULL, sleep_for_ever, NULL), read_byte(fd));

	EXPECT_EQ(wait_of(child)->mode, S_IFIFO);

	child = CHILD(pthread_create(&thread, NULL, replace_when_asleep, fd), read_byte(fd));
	do {
		wait = wait_of(child);
	} while (wait->nr != __NR_read || wait->mode == S_IFIFO);
	EXPECT_EQ(wait->fd, self->ends[0]);
	EXPECT_EQ(wait->ino, 0);
}

TEST_F(waits, call_that_was_stopped_keeps_its_number)
{
	static int word;
	struct timespec day = { 86400 };
	pid_t child = CHILD(syscall(__NR_futex, &word, FUTEX_WAIT_PRIVATE, 0, &day));

	await_sleep(child, 'S');
	kill(child, SIGSTOP);
	await_sleep(child, 'T');
	kill(child, SIGCONT);
	EXPECT_EQ(wait_of(child)->nr, __NR_futex);
	EXPECT_GT(wait_of(child)->memory_size, 0);
}

TEST_F(waits, poll_names_a_file_only_if_it_has_just_one)
{
	struct pollfd fds[] = { { -1 }, { self->ends[0], POLLIN }, { dup(self->ends[0]), POLLIN } };
	struct perf_record_wait *one = wait_of(CHILD(poll(fds, 2, -1)));

	EXPECT_EQ(one->fd, self->ends[0]);
	EXPECT_EQ(one->events, POLLIN);
	EXPECT_EQ(wait_of(CHILD(poll(fds, 3, -1)))->fd, -1);
}

TEST_F(waits, futex_has_the_memory_that_is_mapped_around_it)
{
	size_t page = getpagesize();
	char *map = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	char *start = map + page, *end = start + page, zeros[8] = {};
	struct perf_record_wait *wait;

	memset(start, 7, page);
	must(!mprotect(map, page, PROT_NONE) && !mprotect(end, page, PROT_NONE));

	wait = wait_of(CHILD(syscall(__NR_futex, start + 8, FUTEX_WAIT_PRIVATE, 0x07070707, NULL)));
	EXPECT_EQ(wait->memory_size, sizeof(wait->memory));
	EXPECT_EQ(memcmp(wait->memory, zeros, 8), 0);
	EXPECT_EQ(memcmp(wait->memory + 8, start, sizeof(wait->memory) - 8), 0);

	wait = wait_of(CHILD(syscall(__NR_futex, end - 4, FUTEX_WAIT_PRIVATE, 0x07070707, NULL)));
	EXPECT_EQ(wait->memory_size, PERF_WAIT_FUTEX_OFFSET + 4);
	EXPECT_EQ(memcmp(wait->memory + wait->memory_size, zeros, 8), 0);
}

static void ignore(int signal)
{
}

TEST_F(waits, timer_counts_only_if_its_signal_has_a_handler)
{
	struct itimerspec day = { .it_value.tv_sec = 86400 };
	timer_t timer;

	EXPECT_EQ(wait_of(CHILD(alarm(86400)))->flags, PERF_WAIT_CALL | PERF_WAIT_FATAL_ALARM);
	signal(SIGALRM, ignore);
	EXPECT_FALSE(wait_of(CHILD(timer_create(CLOCK_MONOTONIC, NULL, &timer)))->flags &
		     PERF_WAIT_ALARM);
	EXPECT_TRUE(wait_of(CHILD(alarm(86400)))->flags & PERF_WAIT_ALARM);
	EXPECT_TRUE(wait_of(CHILD(timer_create(CLOCK_MONOTONIC, NULL, &timer),
				  timer_settime(timer, 0, &day, NULL)))->flags & PERF_WAIT_ALARM);
}

/*
 * The child's CPU is idle meanwhile, so its clock stands still unless somebody updates it.
 * It serves a timer, whose time the scheduler's clock for tasks may leave out.
 */
TEST_F(waits, time_off_the_cpu_follows_the_clock)
{
	uint64_t forked = now(CLOCK_MONOTONIC), asleep, before;
	struct perf_record_wait *first, *second;
	int cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	struct perf_event_attr timer = {
		.size		= sizeof(timer),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= 500000,
	};
	pid_t child = CHILD(run_on(cpu));

	run_on(0);
	open_event(&timer, -1, cpu);
	first = wait_of(child);
	asleep = now(CLOCK_MONOTONIC);
	usleep(300000);
	before = now(CLOCK_MONOTONIC);
	second = look_since(child, 0, 0).wait;

	EXPECT_GE(second->off_cpu, (before - asleep) * 0.98);
	EXPECT_LE(second->off_cpu, (now(CLOCK_MONOTONIC) - forked) * 1.02);
	EXPECT_GT(second->running, 0);
	EXPECT_EQ(second->running, first->running);
	EXPECT_EQ(second->runnable, first->runnable);
	EXPECT_EQ(second->switches, first->switches);
}

TEST_F(waits, thread_that_has_not_run_is_not_walked_again)
{
	char byte;
	pid_t child = CHILD(must(read(self->ends[0], &byte, 1) == 1));
	uint64_t switches = wait_of(child)->switches, mark;
	struct look look;

	usleep(20000);
	mark = look_since(child, 0, 0).replay.arg.now;
	look = look_since(child, 0, mark);
	ASSERT_NE(look.wait, NULL);
	EXPECT_FALSE(look.has_sample);
	EXPECT_FALSE(look.wait->flags & PERF_WAIT_CALL);
	EXPECT_EQ(look_since(child, PERF_REPLAY_CHANGED, mark).replay.size, 0);

	must(write(self->ends[1], "", 1) == 1);
	while (wait_of(child)->switches == switches)
		usleep(1000);
	look = look_since(child, PERF_REPLAY_CHANGED, mark);
	ASSERT_NE(look.wait, NULL);
	EXPECT_TRUE(look.has_sample);
}

static void spin(void)
{
	for (;;)
		now(CLOCK_MONOTONIC);
}

static void read_bytes(int fd)
{
	for (;;)
		read_byte((void *)(long)fd);
}

/* It never sleeps, but gives way to any other task. */
static void write_when_wanted(int fd, int *wanted)
{
	must(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	for (;;) {
		if (__atomic_load_n(wanted, __ATOMIC_ACQUIRE))
			*wanted = write(fd, "", 1) != 1;
	}
}

/* Moves @since on. */
static bool has_changed(int fd, pid_t pid, uint64_t *since)
{
	struct replay replay = replay_of(WAITS | PERF_REPLAY_CHANGED, 4096);

	replay.arg.pid = pid;
	replay.arg.since = *since;
	must(!replay_finish(&replay, fd));
	free(replay.records);
	*since = replay.arg.now;
	return replay.size;
}

/*
 * With tsc=unstable, a CPU's clock can lag by a tick. Whoever touches its run queue from
 * another CPU pulls it forward, so the waker is on the sleeper's CPU.
 */
TEST_F(waits, run_just_after_a_replay_is_never_missed)
{
	int *wanted = mmap(NULL, sizeof(*wanted), PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int fd = open_stacks(0, false), missed = 0;
	uint64_t since = 0;
	pid_t child;

	run_on(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	child = CHILD(read_bytes(self->ends[0]));
	CHILD(write_when_wanted(self->ends[1], wanted));
	run_on(0);

	for (int round = 0; round < 600; round++) {
		while (has_changed(fd, child, &since))
			usleep(1000);

		__atomic_store_n(wanted, 1, __ATOMIC_RELEASE);
		while (__atomic_load_n(wanted, __ATOMIC_ACQUIRE))
			usleep(1000);
		missed += !has_changed(fd, child, &since);
	}

	EXPECT_EQ(missed, 0);
}

TEST_F(waits, busy_mmap_lock_costs_no_stack_and_no_futex)
{
	static int word;
	pid_t child = CHILD(start_threads(2, map_and_unmap);
			    syscall(__NR_futex, &word, FUTEX_WAIT, 0, NULL));
	int lost = 0;

	while (wait_of(child)->nr != __NR_futex)
		;

	for (int round = 0; round < 200; round++) {
		struct look look = look_since(child, PERF_REPLAY_EXPLAIN, 0);
		struct perf_record_skipped *record;

		lost += !look.wait->memory_size;
		for_each_record(record, &look.replay)
			lost += record->header.type == PERF_RECORD_SKIPPED;
		free(look.replay.records);
	}

	/* A hypervisor may stop the holder of the lock for longer than a replay waits. */
	EXPECT_LE(lost, 4);
}

TEST_F(waits, runnable_thread_has_a_sample)
{
	struct look look;
	pid_t child;

	run_on(0);
	child = CHILD(spin());
	look = look_since(child, 0, 0);
	for (int tries = 0; !look.has_sample && tries < 100; tries++)
		look = look_since(child, 0, 0);
	EXPECT_TRUE(look.has_sample);
	EXPECT_EQ(look.wait->state, 0);
	EXPECT_EQ(look.wait->nr, -1);
}

TEST_F(waits, largest_dump_fits_with_its_record)
{
	struct replay replay = replay_of(WAITS, PERF_REPLAY_BATCH_MAX);
	struct perf_event_attr attr = stacks(false);

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 65528;
	replay.arg.pid = CHILD();
	await_sleep(replay.arg.pid, 'S');
	EXPECT_EQ(replay_finish(&replay, open_event(&attr, 0, -1)), 0);
	EXPECT_GT(replay.size, sizeof(struct perf_record_wait));
}

static int count_processes(int fd, pid_t pid, uint32_t flags, unsigned int *skipped)
{
	struct replay replay = replay_of(PERF_REPLAY_TASKS | PERF_REPLAY_BY_PID |
					 PERF_REPLAY_EXPLAIN | flags, 200);
	struct record *record;
	int err, nr = 0;

	replay.arg.pid = pid;
	err = replay_finish(&replay, fd);
	for_each_record(record, &replay) {
		must(record->header.type != PERF_RECORD_SKIPPED);
		nr += record->header.type == PERF_RECORD_FORK && record->pid == record->fork.tid;
	}

	*skipped = replay.skipped;
	return err ? -err : nr;
}

TEST_F(waits, scope_is_a_process_its_descendants_or_what_the_caller_may_see)
{
	pid_t gone = CHILD(), child = fork_child();
	int fd = open_tracker(0, -1, 0);
	unsigned int skipped;

	if (!child) {
		/* More than are picked at a time. */
		for (int i = 0; i < 300; i++) {
			if (!fork()) {
				prctl(PR_SET_PDEATHSIG, SIGKILL);
				sleep_for_ever(NULL);
			}
		}
		child_ready();
		sleep_for_ever(NULL);
	}

	kill_child(gone);
	EXPECT_EQ(count_processes(fd, child, 0, &skipped), 1);
	EXPECT_EQ(count_processes(fd, child, PERF_REPLAY_DESCENDANTS, &skipped), 301);
	EXPECT_EQ(count_processes(fd, getpid(), PERF_REPLAY_DESCENDANTS, &skipped), 302);
	EXPECT_GT(count_processes(fd, 0, 0, &skipped), 302);
	EXPECT_EQ(count_processes(fd, gone, 0, &skipped), -ESRCH);

	become_nobody(0);
	EXPECT_EQ(count_processes(fd, child, 0, &skipped), -EACCES);
	EXPECT_EQ(count_processes(fd, getpid(), PERF_REPLAY_DESCENDANTS, &skipped), 1);
	EXPECT_EQ(skipped, 301);
	EXPECT_EQ(count_processes(fd, 0, 0, &skipped), 1);
	/* The count would tell when another user's process last ran. */
	EXPECT_EQ(look_since(0, PERF_REPLAY_CHANGED, 1).replay.skipped, 0);
}

TEST_F(waits, call_needs_the_right_to_attach)
{
	pid_t child = CHILD();
	struct look look;

	await_sleep(child, 'S');
	become_nobody(CAP(PERFMON));
	look = look_since(child, 0, 0);
	ASSERT_NE(look.wait, NULL);
	EXPECT_EQ(look.wait->state, 1);
	EXPECT_FALSE(look.has_sample);
	EXPECT_EQ(look.wait->flags, 0);
	EXPECT_EQ(look.wait->nr, -1);
	EXPECT_EQ(look.wait->clear_child_tid, 0);
}

TEST_F(waits, kernel_names_an_address_for_those_who_may_see_it)
{
	uint64_t end, start = kernel_symbol("vfs_read", &end);
	struct replay replay = replay_of(PERF_REPLAY_SYMBOL, 4096);
	int fd = open_stacks(0, false);
	struct {
		struct perf_event_header header;
		uint64_t addr;
		uint32_t len, type_and_flags;
		char name[];
	} *symbol;

	replay.arg.addr = start + 8;
	ASSERT_EQ(replay_finish(&replay, fd), 0);
	symbol = replay.records;
	ASSERT_EQ(replay.size, sizeof(*symbol) + 16);
	EXPECT_STREQ(symbol->name, "vfs_read");
	EXPECT_EQ(symbol->addr, start);
	EXPECT_EQ(symbol->len, end - start);

	replay = replay_of(PERF_REPLAY_SYMBOL, 4096);
	replay.arg.addr = 8;
	EXPECT_EQ(replay_finish(&replay, fd), 0);
	EXPECT_EQ(replay.size, 0);

	become_nobody(0);
	EXPECT_EQ(replay_step(&replay, fd), EACCES);
}

TEST_F(waits, new_fields_go_only_with_their_flags)
{
	const struct perf_replay wrong[] = {
		{ .flags = PERF_REPLAY_WAITS },
		{ .flags = PERF_REPLAY_WAITS | PERF_REPLAY_TASKS },
		{ .flags = PERF_REPLAY_SLEEPING | PERF_REPLAY_CHANGED },
		{ .flags = PERF_REPLAY_SLEEPING, .since = 1 },
		{ .flags = PERF_REPLAY_SLEEPING, .pid = 1 },
		{ .flags = PERF_REPLAY_SYMBOL | PERF_REPLAY_KERNEL },
		{ .flags = WAITS | PERF_REPLAY_DESCENDANTS },
		{ .flags = WAITS | PERF_REPLAY_PROCESS },
		{ .flags = WAITS, .reserved = 1 },
		{ .flags = WAITS, .pid = -1 },
	};
	int fd = open_stacks(0, false);

	for (int i = 0; i < ARRAY_SIZE(wrong); i++) {
		struct perf_replay arg = wrong[i];

		arg.size = sizeof(arg);
		EXPECT_EQ(errno_of(ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg)), EINVAL)
			TH_LOG("case %d", i);
	}
}

TEST_F(waits, first_size_of_the_argument_still_serves)
{
	struct replay replay = replay_of(PERF_REPLAY_TASKS, PERF_REPLAY_BATCH_MAX);

	replay.arg.size = PERF_REPLAY_SIZE_VER0;
	replay.arg.pid = 7;
	replay.arg.now = 7;
	EXPECT_EQ(_IOC_SIZE(PERF_EVENT_IOC_REPLAY), PERF_REPLAY_SIZE_VER0);
	EXPECT_EQ(replay_finish(&replay, open_tracker(0, -1, 0)), 0);
	EXPECT_GT(replay.size, 0);
	EXPECT_EQ(replay.arg.pid, 7);
	EXPECT_EQ(replay.arg.now, 7);
}

TEST_HARNESS_MAIN
