// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: adding records to a call's buffer, and ending the call in time.
 */
#include <linux/sched/signal.h>

#include "replay.h"

/*
 * Appends a record of @size bytes and a trailer, or returns NULL if they do not
 * fit. The caller fills in every byte between the header and the trailer.
 *
 * The time is 0, which is before anything else: with the real time, a replayed
 * FORK would make a reader forget what it had just learnt about a new task.
 */
void *perf_replay_reserve(struct perf_replay_call *call, u32 type, u16 misc, unsigned int size,
			  u32 pid, u32 tid)
{
	struct perf_trailer trailer = { .pid = pid, .tid = tid };
	struct perf_event_header *header = call->buf + call->arg.used;
	unsigned int total = size + perf_trailer_size(call->event);

	if (total > call->room - call->arg.used)
		return NULL;

	*header = (struct perf_event_header){ .type = type, .misc = misc, .size = total };
	perf_trailer_fill(call->event, &trailer, (void *)header + size);
	call->arg.used += total;
	return header;
}

/* Counts what is left out and, if asked to, says so. Returns -ENOSPC having done neither. */
int perf_replay_skip(struct perf_replay_call *call, struct task_struct *task,
		     enum perf_skipped_part part, enum perf_skipped_cause cause)
{
	u32 pid = call->arg.tgid, tid = task_pid_nr_ns(task, call->event->ns) ?: pid;
	struct perf_record_skipped *record;

	if (call->arg.flags & PERF_REPLAY_EXPLAIN && perf_replay_visible(call, task)) {
		record = perf_replay_reserve(call, PERF_RECORD_SKIPPED, 0, sizeof(*record), pid,
					     tid);
		if (!record)
			return -ENOSPC;

		record->pid = pid;
		record->tid = tid;
		record->part = part;
		record->cause = cause;
	}

	if (part == PERF_SKIPPED_PROCESS)
		call->arg.skipped += get_nr_threads(task);
	else if (part != PERF_SKIPPED_USER_STACK)
		call->arg.skipped++;
	return 0;
}

/* Called after each bit of progress, with no lock held. */
int perf_replay_breathe(struct perf_replay_call *call)
{
	if (++call->steps >= REPLAY_MAX_STEPS)
		return -EAGAIN;

	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}
