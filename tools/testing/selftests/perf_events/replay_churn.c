// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY while the threads and mappings that it walks come and go.
 */
#include <semaphore.h>
#include <sys/time.h>

#include "replay.h"

#define THREADS		300

static struct worker {
	pthread_t thread;
	sem_t leave;
	pid_t tid;
	int forks, comms;
	bool gone;
} workers[THREADS];

static sem_t started;

static void *work(void *arg)
{
	struct worker *worker = arg;

	worker->tid = syscall(__NR_gettid);
	sem_post(&started);
	sem_wait(&worker->leave);
	return NULL;
}

static void dismiss(struct worker *worker)
{
	if (worker->gone)
		return;

	sem_post(&worker->leave);
	pthread_join(worker->thread, NULL);
	worker->gone = true;
	/* A join ends a little before the thread does. */
	while (!syscall(__NR_tgkill, getpid(), worker->tid, 0))
		usleep(100);
}

/* The index of the worker that is @tid, or -1. */
static int find_worker(pid_t tid)
{
	int i = THREADS;

	while (--i >= 0 && workers[i].tid != tid)
		;
	return i;
}

FIXTURE(churn) {
	int unused;
};

FIXTURE_SETUP(churn)
{
	if (replay_obstacle())
		SKIP(return, "%s", replay_obstacle());
}

FIXTURE_TEARDOWN(churn)
{
}

TEST_F(churn, threads_that_stay_come_once_though_those_at_the_cursor_exit)
{
	struct replay replay = replay_of(PERF_REPLAY_TASKS | PERF_REPLAY_PROCESS, 0);
	int fd = open_tracker(0, -1, 0), last = -1, stayed = 0;
	struct record *record;

	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
		sem_wait(&started);
	}

	/* Wherever the cursor is, it is at the last thread given or at the next. */
	for (srand(3); replay.arg.stage != PERF_REPLAY_STAGE_DONE; replay.size = 0) {
		replay.arg.buf_size = 64 + rand() % 500;
		ASSERT_EQ(replay_step(&replay, fd), 0);
		for_each_record(record, &replay) {
			bool fork = record->header.type == PERF_RECORD_FORK;

			last = find_worker(fork ? record->fork.tid : record->comm.tid);
			if (last >= 0)
				++*(fork ? &workers[last].forks : &workers[last].comms);
		}
		for (int i = last; i >= 0 && i < THREADS && i <= last + 2; i++) {
			if (rand() % 2)
				dismiss(&workers[i]);
		}
	}

	for (int i = 0; i < THREADS; i++) {
		EXPECT_LE(workers[i].comms, workers[i].forks);
		EXPECT_LE(workers[i].forks, 1);
		EXPECT_TRUE(workers[i].gone || workers[i].comms == 1);
		stayed += !workers[i].gone;
	}
	EXPECT_GT(stayed, THREADS / 4);
	EXPECT_LT(stayed, THREADS);
}

static void *hand_over(void *unused)
{
	pthread_t next;

	pthread_detach(pthread_self());
	while (pthread_create(&next, NULL, hand_over, NULL))
		usleep(100);
	return NULL;
}

static int count_maps(int fd, uint32_t *skipped)
{
	struct replay replay = replay_all(fd, PERF_REPLAY_MAPS | PERF_REPLAY_PROCESS);
	struct record *record;
	int nr = 0;

	for_each_record(record, &replay)
		nr++;
	*skipped += replay.skipped;
	free(replay.records);
	return nr;
}

/* Its leader has exited, and each of the other threads lives only to start the next. */
TEST_F(churn, process_keeps_its_maps_whichever_thread_exits)
{
	pid_t child = fork_child();
	uint32_t skipped = 0;
	int fd, whole, wrong = 0;

	if (!child) {
		child_ready();
		raise(SIGSTOP);
		start_threads(1, hand_over);
		syscall(__NR_exit, 0);
	}

	fd = open_tracker(child, -1, 0);
	await_state(child, 'T');
	whole = count_maps(fd, &skipped);
	kill(child, SIGCONT);
	await_state(child, 'Z');
	for (int i = 0; i < 10000; i++)
		wrong += count_maps(fd, &skipped) != whole;
	kill_child(child);

	EXPECT_GT(whole, 0);
	EXPECT_EQ(wrong, 0);
	EXPECT_EQ(skipped, 0);
}

TEST_F(churn, mmap_lock_in_heavy_use_is_not_taken_for_stuck)
{
	pid_t child = fork_child();
	uint32_t skipped = 0;
	int fd;

	if (!child) {
		start_threads(4, map_and_unmap);
		child_ready();
		sleep_for_ever(NULL);
	}

	fd = open_tracker(child, -1, 0);
	for (int i = 0; i < 50; i++)
		EXPECT_GT(count_maps(fd, &skipped), 0);
	kill_child(child);
	EXPECT_EQ(skipped, 0);
}

static void ignore(int signal)
{
}

static pid_t fork_stuck_child(const char *lock)
{
	pid_t child = fork_child();

	if (!child) {
		child_ready();
		_exit(write_text("/proc/perf-stuck", lock));
	}
	await_state(child, 'D');
	return child;
}

TEST_F(churn, stuck_process_is_skipped_though_signals_keep_ending_the_wait)
{
	struct replay replay = replay_of(PERF_REPLAY_MAPS | PERF_REPLAY_EXPLAIN, 4096);
	struct itimerval often = { { .tv_usec = 20000 }, { .tv_usec = 20000 } };
	struct perf_record_skipped *skipped;
	pid_t child;

	if (!load_module("stuck", ""))
		SKIP(return, "needs stuck.ko in PERF_TEST_MODULES");

	child = fork_stuck_child("mmap");
	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int fd = open_tracker(child, -1, 0), i = 0; i < 100 && !replay.size; i++)
		EXPECT_EQ(replay_step(&replay, fd), 0);
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	kill_child(child);
	unload_module("stuck");

	skipped = replay.records;
	ASSERT_EQ(replay.skipped, 1);
	EXPECT_EQ(skipped->part, PERF_SKIPPED_MAPS);
	EXPECT_EQ(skipped->cause, PERF_SKIPPED_MM_LOCKED);
}

TEST_F(churn, only_an_event_that_an_exec_removes_waits_for_it)
{
	struct itimerval often = { { .tv_usec = 20000 }, { .tv_usec = 20000 } };
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
	pid_t child;

	if (!load_module("stuck", ""))
		SKIP(return, "needs stuck.ko in PERF_TEST_MODULES");

	child = fork_stuck_child("exec");
	/* Without SA_RESTART, so that a wait shows as EINTR. */
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	close(open_event(&attr, child, -1));
	attr.remove_on_exec = 1;
	EXPECT_EQ(syscall(__NR_perf_event_open, &attr, child, -1, -1, 0) < 0 ? errno : 0, EINTR);
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	kill_child(child);
	unload_module("stuck");
}

TEST_HARNESS_MAIN
