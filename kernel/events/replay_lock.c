// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: taking a task's locks, and checking the right to look at it.
 *
 * The task of most interest is one that is stuck, perhaps with a lock held. A
 * trylock alone would not do: it always fails on a lock that is merely in heavy
 * use. So a replay joins the queue, and leaves it when a timer fires.
 */
#include <linux/bitfield.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/timer.h>

#include "replay.h"

struct replay_alarm {
	struct timer_list timer;
	struct task_struct *task;
};

/* Ends an interruptible sleep as task work does, with no signal for user space to see. */
static void replay_ring_alarm(struct timer_list *timer)
{
	set_notify_signal(container_of(timer, struct replay_alarm, timer)->task);
}

/*
 * Takes @lock for reading. Returns -ETIME if it is stuck, and -EAGAIN for a signal. Each
 * time-out halves the @patience of the next wait, so that many stuck tasks cost little.
 */
int perf_replay_lock(struct perf_replay_call *call, struct rw_semaphore *lock,
		     unsigned int patience)
{
	struct replay_alarm alarm = { .task = current };
	bool in_time;
	int err;

	if (down_read_trylock(lock))
		return 0;

	/* Perhaps from the last alarm. Only a return to user space clears it. */
	if (signal_pending(current))
		return -EAGAIN;

	timer_setup_on_stack(&alarm.timer, replay_ring_alarm, 0);
	mod_timer(&alarm.timer, jiffies + msecs_to_jiffies(patience >> call->timeouts));
	err = down_read_interruptible(lock);
	in_time = timer_delete_sync(&alarm.timer);
	timer_destroy_on_stack(&alarm.timer);

	if (!err)
		return 0;
	if (call->timeouts == FIELD_MAX(REPLAY_STAGE_TIMEOUTS))
		return -ETIME;

	/* A signal counts too, or a caller that gets them regularly would try for ever. */
	call->timeouts++;
	return in_time ? -EAGAIN : -ETIME;
}

/* The caller's pid namespace differs from the event's if the fd has been passed on. */
bool perf_replay_visible(struct perf_replay_call *call, struct task_struct *task)
{
	return task_active_pid_ns(current) == call->event->ns || task_pid_vnr(task);
}

/*
 * Until perf_replay_end_look(), no exec can change what perf_replay_allowed() says
 * of this process's threads. For CAP_PERFMON none could anyway, so that takes no
 * lock. Fails as perf_replay_lock() does.
 */
int perf_replay_begin_look(struct perf_replay_call *call, struct task_struct *leader)
{
	return call->perfmon ? 0 :
	       perf_replay_lock(call, &leader->signal->exec_update_lock, REPLAY_PATIENCE_MS);
}

/* Could the caller open an event on @task? */
bool perf_replay_allowed(struct perf_replay_call *call, struct task_struct *task)
{
	if (!perf_replay_visible(call, task))
		return false;

	return call->perfmon ||
	       ptrace_may_access(task, PTRACE_MODE_READ_REALCREDS | PTRACE_MODE_NOAUDIT);
}

void perf_replay_end_look(struct perf_replay_call *call, struct task_struct *leader)
{
	if (!call->perfmon)
		up_read(&leader->signal->exec_update_lock);
}
