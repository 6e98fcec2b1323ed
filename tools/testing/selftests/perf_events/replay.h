/* SPDX-License-Identifier: GPL-2.0 */
/* Calling PERF_EVENT_IOC_REPLAY, and tasks to call it on. */
#ifndef SELFTESTS_PERF_EVENTS_REPLAY_H
#define SELFTESTS_PERF_EVENTS_REPLAY_H

#include <pthread.h>
#include <signal.h>
#include <linux/perf_replay.h>

#include "helpers.h"

/* A replay in progress, and all that it has given so far. */
struct replay {
	struct perf_replay arg;
	unsigned int skipped, calls;
	size_t size;
	void *records;
};

#define for_each_record(record, replay)							\
	for (record = (replay)->records; (void *)record < (replay)->records + (replay)->size;	\
	     record = (void *)record + record->header.size)

static inline struct replay replay_of(uint32_t flags, uint32_t buf_size)
{
	return (struct replay){
		.arg = { .size = sizeof(struct perf_replay), .flags = flags, .buf_size = buf_size },
	};
}

/* One call. Returns 0 or an errno. */
static inline int replay_step(struct replay *replay, int fd)
{
	int err;

	replay->records = realloc(replay->records, replay->size + replay->arg.buf_size + 1);
	replay->arg.buf = (uintptr_t)replay->records + replay->size;
	err = errno_of(ioctl(fd, PERF_EVENT_IOC_REPLAY, &replay->arg));
	if (!err) {
		must(replay->arg.used <= replay->arg.buf_size);
		replay->size += replay->arg.used;
		replay->skipped += replay->arg.skipped;
		replay->calls++;
	}
	return err;
}

static inline int replay_finish(struct replay *replay, int fd)
{
	int err = 0;

	while (!err && replay->arg.stage != PERF_REPLAY_STAGE_DONE)
		err = replay_step(replay, fd);
	return err;
}

static inline struct replay replay_all(int fd, uint32_t flags)
{
	struct replay replay = replay_of(flags, PERF_REPLAY_BATCH_MAX);

	must(!replay_finish(&replay, fd));
	return replay;
}

struct record {
	struct perf_event_header header;
	uint32_t pid;
	union {
		struct {
			uint32_t ppid, tid, ptid;
		} fork;
		struct {
			uint32_t tid;
			char name[16];
		} comm;
		struct __packed {
			uint32_t tid;
			uint64_t start, len, pgoff;
			uint8_t id[24];
			uint32_t prot, flags;
			char name[32];
		} map;
	};
};

static inline int open_tracker(pid_t pid, int cpu, unsigned long flags)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);

	attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
	attr.sample_id_all = 1;
	attr.exclude_kernel = 1;
	attr.comm = 1;
	attr.mmap = 1;
	attr.mmap2 = 1;
	return syscall(__NR_perf_event_open, &attr, pid, cpu, -1, flags);
}

/* Why these tests cannot run here, or NULL. */
static inline const char *replay_obstacle(void)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);

	if (getuid())
		return "needs root";
	return errno_of(ioctl(open_event(&attr, 0, -1), PERF_EVENT_IOC_REPLAY, NULL)) == ENOTTY ?
	       "needs CONFIG_PERF_EVENTS_REPLAY" : NULL;
}

static inline void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* Keeps the mmap_lock in heavy use. */
static inline void *map_and_unmap(void *unused)
{
	for (;;)
		munmap(mmap(NULL, 1 << 18, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
			    -1, 0), 1 << 18);
	return NULL;
}

/* Waits for the task to be in @state, a letter as in /proc. */
static inline void await_state(pid_t tid, char state)
{
	char path[64], line[16], text[512] = "";

	/* Unlike stat, it can be read during an exec. */
	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	snprintf(line, sizeof(line), "\nState:\t%c", state);
	while (!strstr(text, line)) {
		int fd = open(path, O_RDONLY);

		usleep(1000);
		must(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

/* Forks a child that dies with the test. The parent goes on once it has called child_ready(). */
static int ready_pipe[2];

static inline pid_t fork_child(void)
{
	pid_t child;
	char byte;

	must(!pipe(ready_pipe));
	child = fork();
	must(child >= 0);
	if (child) {
		close(ready_pipe[1]);
		must(read(ready_pipe[0], &byte, 1) == 1);
		close(ready_pipe[0]);
	}
	return child;
}

static inline void child_ready(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	must(write(ready_pipe[1], "", 1) == 1);
}

static inline void start_threads(int nr, void *(*function)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 2 * PTHREAD_STACK_MIN);
	while (nr--)
		must(!pthread_create(&thread, &attr, function, NULL));
}

static inline void kill_child(pid_t child)
{
	kill(child, SIGKILL);
	exit_code(child);
}

#endif /* SELFTESTS_PERF_EVENTS_REPLAY_H */
