/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_REPLAY_H
#define _KERNEL_EVENTS_REPLAY_H

#include <linux/perf_replay.h>

#include "inject.h"

/* The kernel's ELF notes. vmlinux_build_id exists only in some configurations. */
extern const char __start_notes[], __stop_notes[];

/* The last three are gone through for each process. */
enum perf_replay_stage {
	REPLAY_KERNEL,
	/* addr: the position of the last map done. */
	REPLAY_MODULES,
	/* addr: the tid of a task that has its FORK but no COMM yet, as in the next stage. */
	REPLAY_LEADER,
	/* tid: the last thread done. Threads go by rising tid, which survives exits. */
	REPLAY_THREADS,
	/* addr: the end of the last mapping done. */
	REPLAY_MAPS,
};

/* Pids, threads and mappings looked at in one call, whether or not they give a record. */
#define REPLAY_MAX_STEPS	8192
/* The longest thread list that is walked. */
#define REPLAY_MAX_TIDS		1024
/* Kernel frames in one sample. */
#define REPLAY_MAX_FRAMES	512U

/*
 * The state of one call. Functions that take it return 0 when their part is
 * complete, and -ENOSPC (no room) or -EAGAIN (no time) to end the call with the
 * cursor at the first thing that is not done.
 */
struct perf_replay_call {
	struct perf_event *event;
	struct perf_replay arg;
	/* Records are made here, as no lock can be held across a fault on the user's buffer. */
	void *buf;
	unsigned int room;
	unsigned int steps;
	bool perfmon;
	u32 tids[REPLAY_MAX_TIDS];
	union {
		char path[PATH_MAX];
		unsigned long frames[REPLAY_MAX_FRAMES];
	};
};

void *perf_replay_reserve(struct perf_replay_call *call, u32 type, u16 misc, unsigned int size,
			  u32 pid, u32 tid);
int perf_replay_breathe(struct perf_replay_call *call);

bool perf_replay_visible(struct perf_replay_call *call, struct task_struct *task);
int perf_replay_tasks(struct perf_replay_call *call);
int perf_replay_maps(struct perf_replay_call *call, struct mm_struct *mm);

#ifdef CONFIG_PERF_EVENTS_SLEEPING_STACKS
int perf_replay_check_sleeping(struct perf_event *event);
int perf_replay_sleeping(struct perf_replay_call *call, struct task_struct *task, u32 tid);
#else
static inline int perf_replay_check_sleeping(struct perf_event *event)
{
	return -EOPNOTSUPP;
}

static inline int perf_replay_sleeping(struct perf_replay_call *call, struct task_struct *task,
				       u32 tid)
{
	return -EOPNOTSUPP;
}
#endif

#endif /* _KERNEL_EVENTS_REPLAY_H */
