// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: a PERF_RECORD_WAIT for each thread, followed by its sample.
 */
#include <linux/cleanup.h>
#include <linux/perf_waits.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_times.h>

#include "replay.h"
#include "waits_call.h"

/* Has @task slept ever since the replay that the caller names? Takes no lock. */
bool perf_replay_slept_through(struct perf_replay_call *call, struct task_struct *task)
{
	return READ_ONCE(task->__state) != TASK_RUNNING &&
	       !sched_task_ran_since(task, call->arg.since);
}

static u16 wait_flags(struct task_struct *task, const struct task_times *times)
{
	u16 flags = 0;

	if (times->on_cpu || times->displaced)
		flags |= PERF_WAIT_ON_CPU;
	if (times->throttled)
		flags |= PERF_WAIT_THROTTLED;
	if (READ_ONCE(task->__state) & TASK_FROZEN)
		flags |= PERF_WAIT_FROZEN;
#ifdef CONFIG_CGROUPS
	/* A task that is merely stopped has ->frozen set too. */
	if (task->frozen && READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE)
		flags |= PERF_WAIT_FROZEN;
#endif
	if (task->in_iowait)
		flags |= PERF_WAIT_IO;
	if (task->flags & (PF_KTHREAD | PF_USER_WORKER))
		flags |= PERF_WAIT_KERNEL_THREAD;
	else if (READ_ONCE(task->vfork_done))
		flags |= PERF_WAIT_VFORKED;

	return flags;
}

/* A task that has been released has no parent and no namespace. */
static void put_ids(struct perf_record_wait *wait, struct task_struct *task,
		    struct pid_namespace *ns)
{
	struct pid_namespace *own;
	struct task_struct *parent;

	guard(rcu)();
	own = task_active_pid_ns(task);
	if (!own)
		return;

	parent = rcu_dereference(task->real_parent);
	wait->ppid = task_tgid_nr_ns(parent, ns);
	wait->ptid = task_pid_nr_ns(parent, ns);
	wait->own_tid = task_pid_nr_ns(task, own);
	if (own != ns)
		wait->flags |= PERF_WAIT_NESTED;
}

/* Returns when they held. If that were read after a preemption, their sum would not fit it. */
static u64 take_times(struct perf_replay_call *call, struct task_struct *task,
		      struct task_times *times)
{
	guard(irqsave)();
	sched_task_times(task, times);
	return call->event->clock();
}

/* What /proc/<pid>/stat, schedstat and sched show as well. */
static void put_times(struct perf_record_wait *wait, struct perf_replay_call *call,
		      struct task_struct *task, u32 tid, const struct task_times *times, u64 time)
{
	*wait = (struct perf_record_wait){
		.header		= wait->header,
		.pid		= call->arg.tgid,
		.tid		= tid,
		.state		= times->state,
		.flags		= wait_flags(task, times),
		.time		= time,
		.off_cpu	= times->off_cpu,
		.running	= times->running,
		.runnable	= times->runnable,
		.switches	= times->switches,
		.sleeps		= times->sleeps,
		.nr		= -1,
		.fd		= -1,
	};
	put_ids(wait, task, call->event->ns);
}

/* The same right as for its registers. */
static bool may_see_call(struct perf_replay_call *call, struct task_struct *task, bool in_exec)
{
	return !in_exec && !call->event->attr.exclude_user &&
	       !(task->flags & (PF_KTHREAD | PF_USER_WORKER)) &&
	       ptrace_may_access(task, PTRACE_MODE_ATTACH_REALCREDS | PTRACE_MODE_NOAUDIT);
}

/* Kernel frames, for which the caller has CAP_SYS_ADMIN, would show as much. */
static bool may_see_lock(struct perf_replay_call *call, struct task_struct *task)
{
	return perf_replay_kernel_frames(&call->event->attr) &&
	       ptrace_may_access(task, PTRACE_MODE_ATTACH_FSCREDS | PTRACE_MODE_NOAUDIT);
}

/* A kernel thread is in no system call, and the way to a disk leads through such threads. */
static bool may_mark(struct perf_replay_call *call, struct task_struct *task, bool attach)
{
	if (!perf_replay_wants_wakers(call))
		return false;

	return task->flags & (PF_KTHREAD | PF_USER_WORKER) ? may_see_lock(call, task) : attach;
}

int perf_replay_wait(struct perf_replay_call *call, struct task_struct *task, u32 tid, bool in_exec)
{
	u32 start = call->arg.used, end;
	struct task_times times, after;
	struct perf_record_wait *wait;
	bool attach;
	u64 time;
	int err;

	if (!in_exec)
		lockdep_assert_held(&task->signal->exec_update_lock);

	if (!perf_replay_allowed(call, task))
		return perf_replay_skip(call, task, PERF_SKIPPED_THREAD, PERF_SKIPPED_DENIED);

	wait = perf_replay_reserve(call, PERF_RECORD_WAIT, 0, sizeof(*wait), call->arg.tgid, tid);
	if (!wait)
		return -ENOSPC;

	end = call->arg.used;
	time = take_times(call, task, &times);
	put_times(wait, call, task, tid, &times, time);
	if (!sched_task_ran_since(task, call->arg.since))
		return 0;

	attach = may_see_call(call, task, in_exec);
	if (!times.on_cpu && !(times.displaced && call->arg.since)) {
		/* First, as the wait may end while the stack is being walked. */
		err = times.state && may_mark(call, task, attach) ?
		      perf_wakers_mark(call->event, task, times.switches) : 0;
		err = err ?: perf_replay_sample(call, task, tid, in_exec);
		if (!err && attach && times.state)
			err = perf_wait_describe_call(wait, call, task);
		if (err) {
			call->arg.used = start;
			return err;
		}

		if (times.state && may_see_lock(call, task))
			perf_wait_describe_lock(wait, task, call->event->ns);

		/* If it has run meanwhile, the stack and the call may be of different waits. */
		time = take_times(call, task, &after);
		if (after.on_cpu || after.switches != times.switches) {
			call->arg.used = end;
			after.on_cpu = true;
			after.state = 0;
			after.off_cpu = 0;
			put_times(wait, call, task, tid, &after, time);
		}
	}

	if (attach)
		wait->clear_child_tid = (unsigned long)READ_ONCE(task->clear_child_tid);
	return 0;
}
