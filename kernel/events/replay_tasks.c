// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: walking the tasks in an event's scope, and their FORK and COMM records.
 */
#include <linux/cgroup.h>
#include <linux/cleanup.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sort.h>
#include <linux/workqueue.h>

#include "replay.h"

/* Under RCU, which keeps both the context and its events. The ring is only compared. */
static bool replay_writes_to_ring(struct task_struct *task, struct perf_event *event)
{
	struct perf_event_context *ctx = rcu_dereference_raw(task->perf_event_ctxp);
	struct perf_buffer *rb = READ_ONCE(event->rb);
	struct perf_event *own, *parent;

	if (!ctx || !rb)
		return false;

	list_for_each_entry_rcu(own, &ctx->event_list, event_entry) {
		parent = READ_ONCE(own->parent);
		if (READ_ONCE((parent ?: own)->rb) == rb)
			return true;
	}

	return false;
}

/* Under RCU. */
static bool replay_in_scope(struct perf_replay_call *call, struct task_struct *task)
{
	struct perf_event *event = call->event;

	if (call->arg.flags & PERF_REPLAY_RING)
		return replay_writes_to_ring(task, event);
	if (call->arg.flags & PERF_REPLAY_PROCESS)
		return same_thread_group(task, event->hw.target);
	if (event->attach_state & PERF_ATTACH_TASK)
		return task == event->hw.target;

#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return cgroup_is_descendant(task_cgroup(task, perf_event_cgrp_id),
					    event->cgrp->css.cgroup);
#endif
	return true;
}

/* The caller's pid namespace differs from the event's if the fd has been passed on. */
bool perf_replay_visible(struct perf_replay_call *call, struct task_struct *task)
{
	return task_active_pid_ns(current) == call->event->ns || task_pid_vnr(task);
}

/*
 * Could the caller open an event on @task? Called under its exec_update_lock,
 * so that the answer still holds for what is read next.
 */
static bool replay_allowed(struct perf_replay_call *call, struct task_struct *task)
{
	if (!perf_replay_visible(call, task))
		return false;

	return call->perfmon ||
	       ptrace_may_access(task, PTRACE_MODE_READ_REALCREDS | PTRACE_MODE_NOAUDIT);
}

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

/* Returns -EACCES for a task that has to be skipped. */
static int replay_task(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	int err = 0;

	if (down_read_killable(&task->signal->exec_update_lock))
		return -EINTR;

	if (!replay_allowed(call, task))
		err = -EACCES;
	else if (call->arg.addr != tid)
		err = replay_fork(call, task, tid);

	if (!err) {
		err = replay_comm(call, task, tid);
		call->arg.addr = err ? tid : 0;
	}

	up_read(&task->signal->exec_update_lock);
	return err;
}

static int replay_cmp_tids(const void *a, const void *b)
{
	return *(const u32 *)a - *(const u32 *)b;
}

/*
 * Puts the tids after the cursor's into call->tids, in order, and returns how many;
 * or -E2BIG if there are more threads than fit. The thread list is in order
 * already, except where pids have wrapped.
 */
static int replay_pick_tids(struct perf_replay_call *call, struct task_struct *leader)
{
	unsigned int nr = 0, seen = 0;
	struct task_struct *task;
	u32 *tids = call->tids;
	bool sorted = true;

	guard(rcu)();
	for_each_thread(leader, task) {
		u32 tid = task_pid_nr_ns(task, call->event->ns);

		if (++seen > REPLAY_MAX_TIDS)
			return -E2BIG;
		if (tid <= call->arg.tid)
			continue;

		sorted &= !nr || tids[nr - 1] < tid;
		tids[nr++] = tid;
	}

	if (!sorted)
		sort(tids, nr, sizeof(*tids), replay_cmp_tids, NULL);
	call->steps += seen - nr;
	return nr;
}

/* The pid after the cursor's tid, whoever has it; 0 if there is none. */
static u32 replay_next_pid(struct perf_replay_call *call)
{
	guard(rcu)();
	return pid_nr_ns(find_ge_pid(call->arg.tid + 1, call->event->ns), call->event->ns);
}

/* With a reference; NULL unless @tid is now a thread of @leader's, and in scope. */
static struct task_struct *replay_get_thread(struct perf_replay_call *call,
					     struct task_struct *leader, u32 tid)
{
	struct task_struct *task;

	guard(rcu)();
	task = find_task_by_pid_ns(tid, call->event->ns);
	if (!task || !same_thread_group(task, leader) || !replay_in_scope(call, task))
		return NULL;

	return get_task_struct(task);
}

static int replay_thread(struct perf_replay_call *call, struct task_struct *leader, u32 tid)
{
	struct task_struct *task = replay_get_thread(call, leader, tid);
	int err = 0;

	if (task) {
		if (call->arg.flags & PERF_REPLAY_SLEEPING)
			err = perf_replay_sleeping(call, task, tid);
		else if (tid != call->arg.tgid)
			err = replay_task(call, task, tid);
		put_task_struct(task);
	}

	if (err == -EACCES)
		call->arg.skipped++;
	else if (err)
		return err;

	call->arg.tid = tid;
	call->arg.addr = 0;
	return perf_replay_breathe(call);
}

static int replay_threads(struct perf_replay_call *call, struct task_struct *leader)
{
	int nr = replay_pick_tids(call, leader), err = 0;
	u32 tid;

	for (int i = 0; !err && i < nr; i++)
		err = replay_thread(call, leader, call->tids[i]);

	/* A long list cannot be resumed, and so is not walked: try every pid instead. */
	while (!err && nr < 0 && (tid = replay_next_pid(call)))
		err = replay_thread(call, leader, tid);

	return err;
}

/* A leader that has exited has no mm, but its process does. Returns a reference, or NULL. */
static struct task_struct *replay_get_mm_owner(struct task_struct *leader)
{
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(leader, task) {
		if (READ_ONCE(task->mm) && !(task->flags & (PF_EXITING | PF_KTHREAD)))
			return get_task_struct(task);
	}

	return NULL;
}

static int replay_process_maps(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task __free(put_task) = replay_get_mm_owner(leader);
	struct mm_struct *mm;
	bool allowed;
	int err = 0;

	if (!task)
		return 0;

	/* Not held for the walk: an exec leaves this mm, and the right to see it, as they are. */
	if (down_read_killable(&task->signal->exec_update_lock))
		return -EINTR;
	allowed = replay_allowed(call, task);
	mm = allowed ? get_task_mm(task) : NULL;
	up_read(&task->signal->exec_update_lock);

	call->arg.skipped += !allowed;
	if (mm) {
		err = perf_replay_maps(call, mm);
		mmput(mm);
	}

	return err;
}

static bool replay_process_in_scope(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(leader, task) {
		if (replay_in_scope(call, task))
			return true;
	}

	return false;
}

static int replay_process(struct perf_replay_call *call, struct task_struct *leader)
{
	struct perf_replay *arg = &call->arg;
	int err = 0;

	if (!replay_process_in_scope(call, leader))
		return 0;

	/* Readers hang threads and maps on the leader: it comes first, in scope or not. */
	if (arg->stage == REPLAY_LEADER) {
		if (arg->flags & PERF_REPLAY_TASKS)
			err = replay_task(call, leader, arg->tgid);
		if (err == -EACCES) {
			arg->skipped += get_nr_threads(leader);
			return 0;
		}
		if (err)
			return err;
		arg->stage = REPLAY_THREADS;
	}

	if (arg->stage == REPLAY_THREADS) {
		if (arg->flags & (PERF_REPLAY_TASKS | PERF_REPLAY_SLEEPING))
			err = replay_threads(call, leader);
		if (err)
			return err;
		arg->stage = REPLAY_MAPS;
		arg->addr = 0;
	}

	return arg->flags & PERF_REPLAY_MAPS ? replay_process_maps(call, leader) : 0;
}

static void replay_seek(struct perf_replay *arg, u32 tgid)
{
	if (arg->tgid == tgid)
		return;

	arg->stage = REPLAY_LEADER;
	arg->tgid = tgid;
	arg->tid = 0;
	arg->addr = 0;
}

int perf_replay_tasks(struct perf_replay_call *call)
{
	struct perf_event *event = call->event;
	struct perf_replay *arg = &call->arg;
	u32 last = PID_MAX_LIMIT;
	int err = 0;

	if (event->attach_state & PERF_ATTACH_TASK && !(arg->flags & PERF_REPLAY_RING)) {
		last = task_tgid_nr_ns(event->hw.target, event->ns);
		replay_seek(arg, max(arg->tgid, last));
	}

	while (!err) {
		struct task_struct *leader __free(put_task) = NULL;

		scoped_guard(rcu) {
			struct pid *pid = find_ge_pid(arg->tgid, event->ns);

			if (!pid || pid_nr_ns(pid, event->ns) > last)
				return 0;

			replay_seek(arg, pid_nr_ns(pid, event->ns));
			leader = get_pid_task(pid, PIDTYPE_TGID);
		}

		err = leader ? replay_process(call, leader) : 0;
		if (!err) {
			replay_seek(arg, arg->tgid + 1);
			err = perf_replay_breathe(call);
		}
	}

	return err;
}
