// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: which tasks are in an event's scope, and finding them without
 * visiting all the others.
 *
 * Processes go by rising pid, which makes a cursor that survives exits. A ring or
 * a cgroup lists its tasks in another order, so the lowest few are picked out of
 * that list. Where it is long, trying every pid costs little more.
 */
#include <linux/cgroup.h>
#include <linux/cleanup.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "replay.h"
#include "internal.h"

/* The longest list that is picked from. */
#define REPLAY_MAX_LISTED	(2 * REPLAY_MAX_STEPS)
/* To try one pid costs about as much as to list so many tasks. */
#define REPLAY_LISTED_PER_PID	4

static int replay_compare_cpu(const void *cpu, const struct rb_node *node)
{
	return *(const int *)cpu - rb_entry(node, struct perf_event, group_node)->cpu;
}

/* The ring is only compared. */
static bool replay_has_ring(struct perf_event *event, struct perf_buffer *rb)
{
	return READ_ONCE((READ_ONCE(event->parent) ?: event)->rb) == rb;
}

/* All events of a ring are on one CPU, which is the first key of this tree. */
static bool replay_groups_have_ring(struct perf_event_groups *groups, int cpu,
				    struct perf_buffer *rb)
{
	struct perf_event *leader, *sibling;
	struct rb_node *node;

	rb_for_each(node, &cpu, &groups->tree, replay_compare_cpu) {
		leader = rb_entry(node, struct perf_event, group_node);
		if (replay_has_ring(leader, rb))
			return true;

		for_each_sibling_event(sibling, leader) {
			if (replay_has_ring(sibling, rb))
				return true;
		}
	}

	return false;
}

/* RCU keeps the context. */
static bool replay_writes_to_ring(struct task_struct *task, struct perf_event *event)
{
	struct perf_event_context *ctx = rcu_dereference_raw(task->perf_event_ctxp);
	struct perf_buffer *rb = READ_ONCE(event->rb);
	unsigned long flags;
	bool found;

	lockdep_assert_in_rcu_read_lock();

	if (!ctx || !rb)
		return false;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	found = replay_groups_have_ring(&ctx->flexible_groups, event->cpu, rb) ||
		replay_groups_have_ring(&ctx->pinned_groups, event->cpu, rb);
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	return found;
}

/*
 * No event was opened on a process that is chosen by its pid, so this asks what
 * perf_event_open() would have. Each record is still subject to its own check.
 */
static bool replay_may_choose(struct perf_replay_call *call, struct task_struct *task)
{
	return perf_replay_visible(call, task) &&
	       (call->perfmon ||
		ptrace_may_access(task, PTRACE_MODE_READ_REALCREDS | PTRACE_MODE_NOAUDIT));
}

/* A process that exits in the middle of a replay only ends that early. */
int perf_replay_find_top(struct perf_replay_call *call)
{
	struct task_struct *task __free(put_task) = NULL;

	call->top = 0;
	if (!call->arg.pid)
		return 0;

	scoped_guard(rcu)
		task = get_pid_task(find_pid_ns(call->arg.pid, call->event->ns), PIDTYPE_PID);

	if (!task || !perf_replay_visible(call, task))
		return call->arg.stage == REPLAY_KERNEL ? -ESRCH : 0;
	if (!replay_may_choose(call, task))
		return -EACCES;

	call->top = task_tgid_nr_ns(task, call->event->ns);
	return 0;
}

/* Is the scope the event's own task, or its process? */
static bool replay_is_own_process(struct perf_replay_call *call)
{
	return call->event->attach_state & PERF_ATTACH_TASK &&
	       !(call->arg.flags & (PERF_REPLAY_RING | PERF_REPLAY_BY_PID));
}

/* The one task in scope, or NULL if the scope is of another kind. */
struct task_struct *perf_replay_only_task(struct perf_replay_call *call)
{
	return replay_is_own_process(call) && !(call->arg.flags & PERF_REPLAY_PROCESS) ?
	       call->event->hw.target : NULL;
}

bool perf_replay_in_scope(struct perf_replay_call *call, struct task_struct *task)
{
	struct perf_event *event = call->event;

	if (call->arg.flags & PERF_REPLAY_BY_PID)
		return true;

	guard(rcu)();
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

static bool replay_is_chosen(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task = leader;

	if (!call->arg.pid)
		return true;
	if (!(call->arg.flags & PERF_REPLAY_DESCENDANTS))
		return call->arg.tgid == call->top;

	guard(rcu)();
	for (; call->top && task->pid && pid_alive(task); call->steps++) {
		if (task_tgid_nr_ns(task, call->event->ns) == call->top)
			return true;
		task = rcu_dereference(task->real_parent);
	}

	return false;
}

bool perf_replay_process_in_scope(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task;

	if (call->arg.flags & PERF_REPLAY_BY_PID) {
		if (!replay_is_chosen(call, leader))
			return false;
		if (replay_may_choose(call, leader))
			return true;

		/* /proc may hide even its pid, and so also when it last ran. */
		if (!(call->arg.flags & PERF_REPLAY_CHANGED))
			call->arg.skipped += perf_replay_visible(call, leader);
		return false;
	}

	if (replay_is_own_process(call))
		return same_thread_group(leader, call->event->hw.target);

	guard(rcu)();
	for_each_thread(leader, task) {
		if (perf_replay_in_scope(call, task))
			return true;
	}

	call->steps += get_nr_threads(leader);
	return false;
}

/* Keeps @task's process if its pid is among the lowest. */
static void replay_pick(struct perf_replay_call *call, struct task_struct *task)
{
	unsigned int low = 0, high = call->picked.nr;
	u32 pid, *pids = call->picked.pids;

	lockdep_assert_in_rcu_read_lock();

	/*
	 * A context has an error pointer for its task once that has exited. A task has
	 * its events before its ->signal, which a fork that fails frees without RCU.
	 */
	if (IS_ERR_OR_NULL(task) || READ_ONCE(task->__state) & TASK_NEW ||
	    perf_replay_unchanged(call, task))
		return;

	pid = task_tgid_nr_ns(task, call->event->ns);
	if (!pid || pid < call->arg.tgid)
		return;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (pids[middle] == pid)
			return;
		if (pids[middle] < pid)
			low = middle + 1;
		else
			high = middle;
	}

	if (call->picked.nr < REPLAY_MAX_PICKED)
		call->picked.nr++;
	else
		call->picked.complete = false;

	if (low < REPLAY_MAX_PICKED) {
		memmove(pids + low + 1, pids + low, (call->picked.nr - low - 1) * sizeof(*pids));
		pids[low] = pid;
	}
}

/* An event has its ring a moment before it has a context. */
static void replay_pick_owner(struct perf_replay_call *call, struct perf_event *event)
{
	struct perf_event_context *ctx = READ_ONCE(event->ctx);

	lockdep_assert_in_rcu_read_lock();

	if (ctx)
		replay_pick(call, READ_ONCE(ctx->task));
}

/*
 * RCU keeps the ring and its events. Two tasks with inherited events
 * trade them when one switches to the other, so the list can miss either. That is
 * no loss to a snapshot of sleepers, but it would be to a replay of state.
 */
static bool replay_list_ring(struct perf_replay_call *call, unsigned int *left)
{
	struct perf_buffer *rb = rcu_dereference_raw(call->event->rb);
	bool exact = !(call->arg.flags & PERF_REPLAY_SLEEPING), ok = true;
	struct perf_event *event, *child;

	lockdep_assert_in_rcu_read_lock();

	if (!rb)
		return true;

	list_for_each_entry_rcu(event, &rb->event_list, rb_entry) {
		replay_pick_owner(call, event);
		if (!--*left)
			return false;
		if (!exact && list_empty(&event->child_list))
			continue;
		if (!mutex_trylock(&event->child_mutex))
			return false;

		list_for_each_entry(child, &event->child_list, child_list) {
			ok = !exact && --*left;
			if (!ok)
				break;
			replay_pick_owner(call, child);
		}

		mutex_unlock(&event->child_mutex);
		if (!ok)
			return false;
	}

	return true;
}

/* As above, a task that moves from one cgroup to another can be missed. */
static bool replay_list_cgroup(struct perf_replay_call *call, unsigned int *left)
{
#ifdef CONFIG_CGROUP_PERF
	struct cgroup_subsys_state *css;
	struct css_task_iter iter;
	struct task_struct *task;

	lockdep_assert_in_rcu_read_lock();

	if (!(call->arg.flags & PERF_REPLAY_SLEEPING))
		return false;

	css_for_each_descendant_pre(css, &call->event->cgrp->css) {
		css_task_iter_start(css, 0, &iter);
		while (--*left && (task = css_task_iter_next(&iter)))
			replay_pick(call, task);
		css_task_iter_end(&iter);
		if (!*left)
			return false;
	}

	return true;
#else
	return false;
#endif
}

struct replay_tree_walk {
	struct perf_replay_call *call;
	unsigned int left;
};

/* A process's threads are gone through next, for their children. */
static int replay_visit_child(struct task_struct *child, void *data)
{
	struct replay_tree_walk *walk = data;

	lockdep_assert_held(&tasklist_lock);

	walk->left -= min_t(unsigned int, walk->left, 1 + get_nr_threads(child) / 16);
	replay_pick(walk->call, child);
	return walk->left ? 1 : -1;
}

static bool replay_list_descendants(struct perf_replay_call *call, unsigned int *left)
{
	struct task_struct *top = find_task_by_pid_ns(call->top, call->event->ns);
	struct replay_tree_walk walk = { call, *left };

	lockdep_assert_in_rcu_read_lock();

	/* The walk sees only leaders, and cannot tell whether their threads have changed. */
	if (call->arg.flags & PERF_REPLAY_CHANGED)
		return false;

	if (top) {
		replay_pick(call, top);
		walk_process_tree(top, replay_visit_child, &walk);
	}

	*left = walk.left;
	return *left;
}

/* Where most threads are of no interest, their list is far quicker than their pids. */
static bool replay_list_all(struct perf_replay_call *call, unsigned int *left)
{
	struct task_struct *leader, *task;
	unsigned int seen = 0;

	lockdep_assert_in_rcu_read_lock();

	if (!(call->arg.flags & PERF_REPLAY_CHANGED))
		return false;

	for_each_process_thread(leader, task) {
		if (!(++seen % REPLAY_SKIPS_PER_STEP) && !--*left)
			return false;
		replay_pick(call, task);
	}

	return true;
}

static bool replay_has_cgroup(struct perf_replay_call *call)
{
#ifdef CONFIG_CGROUP_PERF
	return call->event->cgrp && !(call->arg.flags & PERF_REPLAY_BY_PID);
#else
	return false;
#endif
}

/* Fills call->picked, or else sets call->scan. */
static void replay_list_scope(struct perf_replay_call *call)
{
	unsigned int left = REPLAY_MAX_LISTED, listed;

	lockdep_assert_in_rcu_read_lock();

	call->picked.nr = 0;
	call->picked.next = 0;
	call->picked.complete = true;
	if (call->arg.flags & PERF_REPLAY_RING)
		call->scan = !replay_list_ring(call, &left);
	else if (call->arg.flags & PERF_REPLAY_DESCENDANTS)
		call->scan = !replay_list_descendants(call, &left);
	else if (replay_has_cgroup(call))
		call->scan = !replay_list_cgroup(call, &left);
	else
		call->scan = !replay_list_all(call, &left);

	/* A long list leaves half of the call for the processes that it has given. */
	listed = REPLAY_MAX_LISTED - left;
	call->steps += listed / 4;

	/*
	 * Each batch would go through the list again, which soon takes longer than to try
	 * every pid once. But where few threads have changed, there are few batches.
	 */
	if (!call->picked.complete && !(call->arg.flags & PERF_REPLAY_CHANGED) &&
	    listed * (listed / REPLAY_MAX_PICKED) > REPLAY_LISTED_PER_PID * READ_ONCE(nr_threads))
		call->scan = true;
}

/* The lowest pid from the cursor's on that may be a process in scope; 0 if there is none. */
u32 perf_replay_next_pid(struct perf_replay_call *call)
{
	struct pid_namespace *ns = call->event->ns;
	u32 pid;

	if (call->arg.pid && !(call->arg.flags & PERF_REPLAY_DESCENDANTS))
		return call->top >= call->arg.tgid ? call->top : 0;

	if (replay_is_own_process(call)) {
		pid = task_tgid_nr_ns(call->event->hw.target, ns);
		return pid >= call->arg.tgid ? pid : 0;
	}

	guard(rcu)();
	if (!call->scan && call->picked.next == call->picked.nr && !call->picked.complete)
		replay_list_scope(call);

	if (call->scan)
		return pid_nr_ns(find_ge_pid(call->arg.tgid, ns), ns);

	return call->picked.next < call->picked.nr ? call->picked.pids[call->picked.next++] : 0;
}
