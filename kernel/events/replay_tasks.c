// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: walking processes and their threads, and their FORK and COMM records.
 */
#include <linux/cleanup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "replay.h"

static int replay_fork(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	struct perf_event_attr *attr = &call->event->attr;
	u32 tgid = call->arg.tgid;
	struct {
		struct perf_event_header header;
		u32 pid, ppid;
		u32 tid, ptid;
		u64 time;
	} *record;

	if (!attr->task && !attr->comm && !attr->mmap && !attr->mmap2 && !attr->mmap_data)
		return 0;

	/* FORK_EXEC: the parent's maps are not to be copied, since the true ones follow. */
	record = perf_replay_reserve(call, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC,
				     sizeof(*record), tgid, tid);
	if (!record)
		return -ENOSPC;

	record->pid = tgid;
	record->tid = tid;
	/* Which thread created a thread is not remembered; the leader stands in. */
	record->ppid = tid == tgid ? task_ppid_nr_ns(task, call->event->ns) : tgid;
	record->ptid = record->ppid;
	record->time = 0;
	return 0;
}

static int replay_comm(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	char comm[TASK_COMM_LEN];
	unsigned int size;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		char comm[];
	} *record;

	if (!call->event->attr.comm)
		return 0;

	/* As in /proc, a worker's name says what it has been working on. */
	if (task->flags & PF_WQ_WORKER)
		wq_worker_comm(comm, sizeof(comm), task);
	else
		get_task_comm(comm, task);

	size = ALIGN(strlen(comm) + 1, sizeof(u64));
	record = perf_replay_reserve(call, PERF_RECORD_COMM, 0, sizeof(*record) + size,
				     call->arg.tgid, tid);
	if (!record)
		return -ENOSPC;

	record->pid = call->arg.tgid;
	record->tid = tid;
	strscpy_pad(record->comm, comm, size);
	return 0;
}

/* The cursor cannot point between these two records, so a call gives both or neither. */
static int replay_name(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	u32 used = call->arg.used;
	int err = replay_comm(call, task, tid) ?: perf_replay_namespaces(call, task, tid);

	if (err)
		call->arg.used = used;
	return err;
}

/* Returns -EACCES once it has skipped @part, which is the task or all of its process. */
static int replay_task(struct perf_replay_call *call, struct task_struct *task, u32 tid,
		       enum perf_skipped_part part)
{
	int err = perf_replay_begin_look(call, task);

	if (err == -ETIME)
		return perf_replay_skip(call, task, part, PERF_SKIPPED_IN_EXEC) ?: -EACCES;
	if (err)
		return err;

	if (!perf_replay_allowed(call, task))
		err = perf_replay_skip(call, task, part, PERF_SKIPPED_DENIED) ?: -EACCES;
	else if (!(call->arg.addr & REPLAY_FORKED))
		err = replay_fork(call, task, tid);

	if (!err) {
		call->arg.addr |= REPLAY_FORKED;
		err = replay_name(call, task, tid);
	}

	perf_replay_end_look(call, task);
	return err;
}

/* Rises along the thread list. Unlike start_time, it says nothing about the host's clock. */
static u64 replay_age(struct task_struct *task, struct task_struct *leader)
{
	return task->start_time - leader->start_time;
}

/* The first thread of at least @age. */
static struct task_struct *replay_search_threads(struct perf_replay_call *call,
						 struct task_struct *leader, u64 age)
{
	struct task_struct *task = perf_replay_only_task(call);

	lockdep_assert_in_rcu_read_lock();

	if (task)
		return same_thread_group(task, leader) && replay_age(task, leader) >= age ?
		       task : NULL;

	for_each_thread(leader, task) {
		if (replay_age(task, leader) >= age)
			return task;
		call->steps++;
	}

	return NULL;
}

/* Points the cursor at @task, and returns it with a reference. */
static struct task_struct *replay_seek_thread(struct perf_replay_call *call,
					      struct task_struct *leader, struct task_struct *task)
{
	lockdep_assert_in_rcu_read_lock();

	if (!task)
		return NULL;

	call->arg.tid = task_pid_nr_ns(task, call->event->ns);
	if (call->arg.addr >> 1 != replay_age(task, leader))
		call->arg.addr = replay_age(task, leader) << 1;
	return get_task_struct(task);
}

/* The list is searched only if the cursor's thread has exited. */
static struct task_struct *replay_first_thread(struct perf_replay_call *call,
					       struct task_struct *leader)
{
	u64 age = call->arg.addr >> 1;
	struct task_struct *task;

	guard(rcu)();
	task = find_task_by_pid_ns(call->arg.tid, call->event->ns);
	if (!task || !same_thread_group(task, leader) || replay_age(task, leader) != age)
		task = replay_search_threads(call, leader, age);

	return replay_seek_thread(call, leader, task);
}

/* The first thread from @task on that has changed, unless time runs out first. */
static struct task_struct *replay_skip_unchanged(struct perf_replay_call *call,
						 struct task_struct *task)
{
	lockdep_assert_in_rcu_read_lock();

	for (unsigned int n = 1; task && perf_replay_unchanged(call, task); n++) {
		if (!(n % REPLAY_SKIPS_PER_STEP) && ++call->steps >= REPLAY_MAX_STEPS)
			break;
		task = __next_thread(task);
	}

	return task;
}

/* Drops the reference on @task. */
static struct task_struct *replay_next_thread(struct perf_replay_call *call,
					      struct task_struct *leader, struct task_struct *task)
{
	struct task_struct *next;

	guard(rcu)();
	if (pid_alive(task) && !perf_replay_only_task(call))
		next = replay_skip_unchanged(call, __next_thread(task));
	else
		next = replay_search_threads(call, leader, replay_age(task, leader) + 1);

	put_task_struct(task);
	return replay_seek_thread(call, leader, next);
}

static int replay_thread(struct perf_replay_call *call, struct task_struct *task)
{
	u32 tid = call->arg.tid;
	int err = 0;

	if (!tid || perf_replay_unchanged(call, task) || !perf_replay_in_scope(call, task))
		return 0;

	if (call->arg.flags & PERF_REPLAY_SLEEPING)
		err = perf_replay_sleeping(call, task, tid);
	else if (tid != call->arg.tgid)
		err = replay_task(call, task, tid, PERF_SKIPPED_THREAD);

	return err == -EACCES ? 0 : err;
}

static int replay_threads(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task __free(put_task) = replay_first_thread(call, leader);
	int err = 0;

	while (!err && task) {
		err = replay_thread(call, task);
		if (err)
			break;

		task = replay_next_thread(call, leader, task);
		if (task)
			err = perf_replay_breathe(call);
	}

	return err;
}

static int replay_process(struct perf_replay_call *call, struct task_struct *leader)
{
	struct perf_replay *arg = &call->arg;
	int err = 0;

	if (!perf_replay_process_in_scope(call, leader))
		return 0;

	/* Readers hang threads and maps on the leader: it comes first, in scope or not. */
	if (arg->stage == REPLAY_LEADER) {
		if (arg->flags & PERF_REPLAY_TASKS)
			err = replay_task(call, leader, arg->tgid, PERF_SKIPPED_PROCESS);
		if (err)
			return err == -EACCES ? 0 : err;
		arg->stage = REPLAY_THREADS;
		arg->tid = 0;
		arg->addr = 0;
	}

	if (arg->stage == REPLAY_THREADS) {
		if (arg->flags & (PERF_REPLAY_TASKS | PERF_REPLAY_SLEEPING))
			err = replay_threads(call, leader);
		if (err)
			return err;
		arg->stage = REPLAY_MAPS;
		arg->addr = 0;
	}

	return arg->flags & PERF_REPLAY_MAPS ? perf_replay_maps(call, leader) : 0;
}

static void replay_seek(struct perf_replay_call *call, u32 tgid)
{
	struct perf_replay *arg = &call->arg;

	if (arg->tgid == tgid)
		return;

	call->mm_stuck = false;
	call->mm_waited = 0;
	arg->stage = REPLAY_LEADER;
	arg->tgid = tgid;
	arg->tid = 0;
	arg->addr = 0;
}

int perf_replay_tasks(struct perf_replay_call *call)
{
	struct perf_replay *arg = &call->arg;
	int err = 0;

	while (!err) {
		u32 pid = arg->stage == REPLAY_LEADER || !arg->tgid ? perf_replay_next_pid(call) :
								      arg->tgid;
		struct task_struct *leader __free(put_task) = NULL;

		if (!pid)
			break;

		replay_seek(call, pid);
		scoped_guard(rcu)
			leader = get_pid_task(find_pid_ns(pid, call->event->ns), PIDTYPE_TGID);

		err = leader ? replay_process(call, leader) : 0;
		if (!err) {
			replay_seek(call, pid + 1);
			err = perf_replay_breathe(call);
		}
	}

	return err;
}
