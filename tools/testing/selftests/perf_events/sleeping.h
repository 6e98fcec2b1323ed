/* SPDX-License-Identifier: GPL-2.0 */
/* Taking snapshots of sleeping tasks. */
#ifndef SELFTESTS_PERF_EVENTS_SLEEPING_H
#define SELFTESTS_PERF_EVENTS_SLEEPING_H

#include "replay.h"

struct sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t period;
	uint64_t chain[];
};

static inline struct perf_event_attr stacks(bool kernel)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);

	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			   PERF_SAMPLE_WEIGHT;
	attr.sample_period = 1234;
	attr.exclude_kernel = !kernel;
	return attr;
}

static inline int open_stacks(pid_t pid, bool kernel)
{
	struct perf_event_attr attr = stacks(kernel);

	return open_event(&attr, pid, pid < 0 ? 0 : -1);
}

/* The sample of @tid, or NULL. */
static inline struct sample *snapshot(int fd, pid_t tid, uint32_t flags)
{
	struct replay replay = replay_all(fd, PERF_REPLAY_SLEEPING | flags);
	struct sample *sample;

	for_each_record(sample, &replay) {
		must(sample->header.type == PERF_RECORD_SAMPLE);
		if (sample->tid == tid)
			return sample;
	}
	return NULL;
}

/* /proc shows a task's new state while it is still on its way off the CPU. */
static inline void await_sleep(pid_t tid, char state)
{
	int fd = open_stacks(tid, false);

	await_state(tid, state);
	for (int tries = 1; !snapshot(fd, tid, 0); tries++) {
		must(tries < 1000);
		usleep(1000);
	}
	close(fd);
}

/* Why these tests cannot run here, or NULL. */
static inline const char *sleeping_obstacle(void)
{
	struct replay replay = replay_of(PERF_REPLAY_SLEEPING, PERF_REPLAY_BATCH_MAX);

	return replay_obstacle() ?: replay_step(&replay, open_stacks(0, false)) == EOPNOTSUPP ?
	       "needs CONFIG_PERF_EVENTS_SLEEPING_STACKS" : NULL;
}

#endif /* SELFTESTS_PERF_EVENTS_SLEEPING_H */
