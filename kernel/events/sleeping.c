// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: which events may ask for sleeping tasks, and what each task gives.
 */
#include <linux/capability.h>
#include <linux/sched/signal.h>

#include "eh_frame.h"
#include "replay.h"

/* One word each, and first in a sample. */
#define LEADING_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
			 PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |	\
			 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define ALL_FIELDS	(LEADING_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |	\
			 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_CGROUP |	\
			 PERF_SAMPLE_RAW)

/* Of one file, for one stack: its header, its sections, its table, its entries and its code. */
#define MAX_READS	8

/* Samples of any other event would be taken for what that counts. Waits account for time. */
static bool counts_nothing_else(struct perf_event *event, u32 flags)
{
	const struct perf_event_attr *attr = &event->attr;

	/* A clock's attr has been given the type of its own PMU. */
	return event->orig_type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_DUMMY || attr->config == PERF_COUNT_SW_BPF_OUTPUT ||
		(attr->config == PERF_COUNT_SW_CPU_CLOCK && flags & PERF_REPLAY_WAITS));
}

int perf_replay_check_sleeping(struct perf_event *event, u32 flags)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!counts_nothing_else(event, flags))
		return -EINVAL;
	if (attr->sample_type & ~ALL_FIELDS || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return -EINVAL;

	if (!perf_replay_kernel_frames(attr))
		return 0;

	/* As for /proc/pid/stack; but that gives names, where this gives addresses. */
	return capable(CAP_SYS_ADMIN) ? perf_allow_kernel_addresses() : -EACCES;
}

static int look_at(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	bool in_exec = !down_read_trylock(&task->signal->exec_update_lock);
	int err;

	call->awaits = 0;
	if (perf_replay_wants_waits(call))
		err = perf_replay_wait(call, task, tid, in_exec);
	else
		err = perf_replay_sample(call, task, tid, in_exec);

	if (!in_exec)
		up_read(&task->signal->exec_update_lock);
	return err;
}

/* The caller holds a reference on @task, and no lock. */
int perf_replay_sleeping(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	u32 used, skipped = call->arg.skipped, reads = 0;
	u64 awaited = 0;
	int err;

	if (READ_ONCE(task->exit_state))
		return 0;

	/* A kernel thread that waits for anything but work does so uninterruptibly. */
	if (task->flags & PF_KTHREAD && !(call->arg.flags & PERF_REPLAY_IDLE) &&
	    task_state_to_char(task) != 'D')
		return 0;

	/* The end of its last wait comes before the news of its next. */
	err = perf_replay_wants_wakers(call) ? perf_replay_wakers_of(call, task) : 0;
	if (err)
		return err;

	used = call->arg.used;
	/* No other sample of this task may follow, so it is worth a short wait for its rules. */
	for (;;) {
		err = look_at(call, task, tid);
		if (!IS_ENABLED(CONFIG_PERF_EVENTS_EH_FRAME) || err || !call->awaits)
			return err;

		reads = call->awaits == awaited ? reads + 1 : 1;
		awaited = call->awaits;
		if (reads > MAX_READS || !eh_frame_fetch_wait(awaited, call->deadline))
			return 0;

		call->arg.used = used;
		call->arg.skipped = skipped;
	}
}
