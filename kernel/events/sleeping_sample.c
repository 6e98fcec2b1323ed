// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: a sample with the callchain of a task that is asleep.
 *
 * The task is neither stopped nor woken. Its kernel stack is read while it is
 * pinned. Its user stack cannot be, so the sample is dropped unless the task is
 * found afterwards in the very same sleep.
 */
#include <linux/cgroup.h>
#include <linux/cleanup.h>
#include <linux/perf_waits.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/wait.h>

#include "replay.h"
#include "internal.h"
#include "sleeping_user.h"

/* A header, 10 fields, a chain's length and 2 contexts, an ABI and 64 registers, 3 sizes. */
#define MAX_FIXED_WORDS	82
#define MAX_WORDS	(U16_MAX / sizeof(u64))

struct sleeper {
	/* What is wanted. */
	struct task_struct *task;
	unsigned long *frames;
	struct perf_user_returns *returns;
	unsigned int max_frames;
	bool user, runnable;

	unsigned int nr_frames, state, cpu;
	unsigned long switches;
	struct pt_regs regs;
	u64 abi;
};

/* A task that has blocked may stay on its run queue for a while. */
static bool is_at_rest(struct task_struct *task, const struct sleeper *sleeper)
{
	unsigned int state = READ_ONCE(task->__state);

	lockdep_assert_held(&task->pi_lock);

	if (state & (TASK_WAKING | TASK_NEW | TASK_DEAD) || task_curr(task))
		return false;

	return sleeper->runnable || (state != TASK_RUNNING && !perf_task_wants_cpu(task));
}

/* For task_call_func(), which keeps @task from running. */
static int observe_sleeper(struct task_struct *task, void *arg)
{
	struct sleeper *sleeper = arg;

	if (!is_at_rest(task, sleeper))
		return -EAGAIN;

	sleeper->state = task_state_index(task);
	sleeper->cpu = task_cpu(task);
	sleeper->switches = task->nvcsw + task->nivcsw;
	if (sleeper->max_frames)
		sleeper->nr_frames = stack_trace_save_tsk(task, sleeper->frames,
							  sleeper->max_frames, 0);

	sleeper->user = sleeper->user && task->mm && !(task->flags & (PF_KTHREAD | PF_USER_WORKER));
	if (sleeper->user) {
		sleeper->regs = *task_pt_regs(task);
		sleeper->abi = perf_reg_abi(task);
		perf_user_returns_save(sleeper->returns, task);
	}
	return 0;
}

static int has_stirred(struct task_struct *task, void *arg)
{
	const struct sleeper *sleeper = arg;

	return !is_at_rest(task, sleeper) || task->nvcsw + task->nivcsw != sleeper->switches;
}

static u64 *put_leading_fields(u64 *word, struct perf_replay_call *call, u32 tid,
			       struct sleeper *sleeper)
{
	struct perf_event *event = call->event;
	u64 type = event->attr.sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		*word++ = event->id;
	if (type & PERF_SAMPLE_IP)
		*word++ = sleeper->nr_frames ? sleeper->frames[0] :
					       instruction_pointer(&sleeper->regs);
	if (type & PERF_SAMPLE_TID)
		*word++ = perf_u32_pair(call->arg.tgid, tid);
	if (type & PERF_SAMPLE_TIME)
		*word++ = event->clock();
	if (type & PERF_SAMPLE_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_CPU)
		*word++ = perf_u32_pair(sleeper->cpu, 0);
	if (type & PERF_SAMPLE_PERIOD)
		*word++ = event->attr.freq ? 1 : READ_ONCE(event->attr.sample_period) ?: 1;

	return word;
}

static void walk_user(struct perf_event *event, struct sleeper *sleeper,
		      struct perf_user_stack *stack)
{
	if (perf_eh_frame_flags(event) &&
	    perf_user_stack_walk_by_eh_frame(stack, sleeper->task, &sleeper->regs))
		return;

	if (perf_user_stack_store(stack, instruction_pointer(&sleeper->regs)))
		perf_sleeping_walk_user(stack, &sleeper->regs);
}

static u64 *put_callchain(u64 *length, struct perf_event *event, struct sleeper *sleeper,
			  struct perf_user_stack *stack, unsigned int max_frames)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 *word = length + 1;

	if (sleeper->nr_frames)
		*word++ = PERF_CONTEXT_KERNEL;
	for (unsigned int i = 0; i < sleeper->nr_frames; i++)
		*word++ = sleeper->frames[i];

	if (sleeper->user && !attr->exclude_callchain_user && sleeper->nr_frames < max_frames) {
		*word++ = PERF_CONTEXT_USER;
		stack->next = word;
		stack->end = word + max_frames - sleeper->nr_frames;
		walk_user(event, sleeper, stack);
		word = stack->next;
	}

	*length = word - length - 1;
	return word;
}

static u64 *put_user_regs(u64 *word, u64 mask, struct task_struct *task, struct sleeper *sleeper)
{
	*word++ = sleeper->user ? sleeper->abi : PERF_SAMPLE_REGS_ABI_NONE;
	for (; sleeper->user && sleeper->abi && mask; mask &= mask - 1)
		*word++ = perf_sleeping_reg_value(task, &sleeper->regs, __ffs64(mask));

	return word;
}

/* Unlike in a ring, the size is that of what was read, so there is no filler. */
static u64 *put_user_stack(u64 *word, size_t size, struct sleeper *sleeper,
			   struct perf_user_stack *stack)
{
	if (sleeper->user)
		size = perf_user_stack_dump(stack, perf_user_stack_pointer(&sleeper->regs),
					    word + 1, size);

	size = sleeper->user ? round_down(size, sizeof(u64)) : 0;
	*word++ = size;
	if (size) {
		word += size / sizeof(u64);
		*word++ = size;
	}

	return word;
}

static u64 cgroup_id_of(struct task_struct *task)
{
#ifdef CONFIG_CGROUP_PERF
	guard(rcu)();
	return cgroup_id(task_cgroup(task, perf_event_cgrp_id));
#else
	return 0;
#endif
}

/* ptrace's check for user data, /proc's for kernel frames. */
bool perf_replay_may_trace(struct perf_replay_call *call, struct task_struct *task)
{
	const struct perf_event_attr *attr = &call->event->attr;

	if (!perf_replay_visible(call, task))
		return false;
	if (perf_replay_kernel_frames(attr) &&
	    !ptrace_may_access(task, PTRACE_MODE_ATTACH_FSCREDS | PTRACE_MODE_NOAUDIT))
		return false;

	return (attr->exclude_user && perf_replay_kernel_frames(attr)) ||
	       ptrace_may_access(task, PTRACE_MODE_ATTACH_REALCREDS | PTRACE_MODE_NOAUDIT);
}

/* A PERF_RECORD_WAIT has to fit in one batch with its sample. */
static u32 words_before(struct perf_replay_call *call)
{
	u32 size = sizeof(struct perf_record_wait) + perf_trailer_size(call->event);

	return perf_replay_wants_waits(call) ? size / sizeof(u64) : 0;
}

static u32 max_frames_of(struct perf_event *event)
{
	u32 most = min_t(u32, event->attr.sample_max_stack, READ_ONCE(sysctl_perf_event_max_stack));

	if (perf_eh_frame_flags(event) & PERF_EH_FRAME_DEEP)
		most = max_t(u32, most, PERF_EH_FRAME_DEEP_FRAMES);
	return min_t(u32, most, MAX_WORDS / 2);
}

/*
 * The sample is built in place, and counts once it is whole. A task that is @in_exec
 * may have the memory of its new program but its old credentials, and so shows only
 * kernel frames.
 */
static int replay_sample(struct perf_replay_call *call, struct task_struct *task, u32 tid,
			 bool in_exec)
{
	const struct perf_event_attr *attr = &call->event->attr;
	struct perf_event_header *header = call->buf + call->arg.used;
	u32 frames = max_frames_of(call->event);
	u32 dump = min_t(u32, attr->sample_stack_user / sizeof(u64),
			 MAX_WORDS - MAX_FIXED_WORDS - frames - words_before(call));
	struct perf_user_stack stack = {};
	struct sleeper sleeper = {
		.task		= task,
		.frames		= call->frames,
		.max_frames	= perf_replay_kernel_frames(attr) ?
				  min(frames, REPLAY_MAX_FRAMES) : 0,
		.returns	= &call->returns,
		.user		= !attr->exclude_user && !in_exec,
		.runnable	= perf_replay_wants_waits(call),
	};
	bool reads_user, mm_locked;
	u64 *word;

	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		dump = 0;
	if ((MAX_FIXED_WORDS + frames + dump) * sizeof(u64) > call->room - call->arg.used)
		return -ENOSPC;

	if (task_call_func(task, observe_sleeper, &sleeper))
		return 0;

	/* The exec may have changed its credentials before it went to sleep. */
	if (in_exec && (!sleeper.nr_frames || !perf_replay_may_trace(call, task)))
		return perf_replay_skip(call, task, PERF_SKIPPED_THREAD, PERF_SKIPPED_IN_EXEC);
	if (!sleeper.nr_frames && !sleeper.user)
		return 0;

	reads_user = sleeper.user && (!attr->exclude_callchain_user || dump);
	if (reads_user && perf_user_stack_open(&stack, call, task, sleeper.returns))
		return -EAGAIN;
	mm_locked = reads_user && !stack.mm;

	word = put_leading_fields((u64 *)(header + 1), call, tid, &sleeper);
	word = put_callchain(word, call->event, &sleeper, &stack, frames);
	if (attr->sample_type & PERF_SAMPLE_RAW)
		*word++ = perf_u32_pair(sizeof(u32), 0);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		word = put_user_regs(word, attr->sample_regs_user, task, &sleeper);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		word = put_user_stack(word, dump * sizeof(u64), &sleeper, &stack);
	if (attr->sample_type & PERF_SAMPLE_WEIGHT)
		*word++ = sleeper.state;
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		*word++ = cgroup_id_of(task);
	perf_user_stack_close(&stack);

	if ((reads_user || attr->sample_type & PERF_SAMPLE_REGS_USER) &&
	    task_call_func(task, has_stirred, &sleeper))
		return 0;

	header->type = PERF_RECORD_SAMPLE;
	header->misc = sleeper.nr_frames ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	header->misc |= stack.why << PERF_RECORD_MISC_STACK_END_SHIFT;
	header->size = (void *)word - (void *)header;
	call->arg.used += header->size;
	call->awaits = stack.awaits;

	/* These fit in the room that was kept for the user frames. */
	if (mm_locked)
		perf_replay_skip(call, task, PERF_SKIPPED_USER_STACK, PERF_SKIPPED_MM_LOCKED);
	else if (in_exec && !attr->exclude_user)
		perf_replay_skip(call, task, PERF_SKIPPED_USER_STACK, PERF_SKIPPED_IN_EXEC);
	return 0;
}

int perf_replay_sample(struct perf_replay_call *call, struct task_struct *task, u32 tid,
		       bool in_exec)
{
	if (!in_exec)
		lockdep_assert_held(&task->signal->exec_update_lock);

	if (!perf_replay_may_trace(call, task))
		return perf_replay_skip(call, task, PERF_SKIPPED_THREAD, PERF_SKIPPED_DENIED);

	return replay_sample(call, task, tid, in_exec);
}
