// SPDX-License-Identifier: GPL-2.0
/*
 * Marking the threads that a replay finds asleep, and noting who wakes them.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/perf_overhead.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "replay.h"
#include "wakers.h"

/* Bounds what one wake-up can be made to do. Each event needs one or two. */
#define MAX_MARKS	8

DEFINE_STATIC_KEY_FALSE(perf_wakers_key);

static struct perf_wakers *set_of(struct perf_event *event)
{
	struct perf_wakers *set = READ_ONCE(event->wakers), *other = NULL;

	if (set)
		return set;

	set = kvmalloc_obj(*set, GFP_KERNEL_ACCOUNT);
	if (!set)
		return NULL;

	set->event = event;
	set->used = 0;
	raw_spin_lock_init(&set->lock);
	INIT_LIST_HEAD(&set->waiting);
	INIT_LIST_HEAD(&set->ended);
	static_branch_inc(&perf_wakers_key);
	if (try_cmpxchg(&event->wakers, &other, set))
		return set;

	static_branch_dec(&perf_wakers_key);
	kvfree(set);
	return other;
}

static bool attach(struct perf_wake_mark *mark)
{
	struct task_struct *task = mark->task;
	struct perf_wake_mark *other;
	unsigned int nr = 0;

	lockdep_assert_held(&task->pi_lock);

	if (task_is_running(task) || READ_ONCE(task->__state) & (TASK_WAKING | TASK_DEAD) ||
	    task_curr(task) || task->nvcsw + task->nivcsw != mark->switches)
		return false;

	hlist_for_each_entry(other, &task->perf_wake_marks, of_task) {
		if ((other->set == mark->set && !other->cause) || ++nr == MAX_MARKS)
			return false;
	}

	hlist_add_head(&mark->of_task, &task->perf_wake_marks);
	raw_spin_lock(&mark->set->lock);
	list_add_tail(&mark->of_set, &mark->set->waiting);
	raw_spin_unlock(&mark->set->lock);
	return true;
}

/* Marks @task if it is still in the sleep that it began after so many @switches. */
int perf_wakers_mark(struct perf_event *event, struct task_struct *task, unsigned long switches)
{
	struct perf_wakers *set = set_of(event);
	struct perf_wake_mark *mark = set ? kzalloc(sizeof(*mark), GFP_KERNEL_ACCOUNT) : NULL;
	bool attached;

	if (!mark)
		return -ENOMEM;

	mark->set = set;
	mark->task = get_task_struct(task);
	mark->pid = task_tgid_nr_ns(task, event->ns);
	mark->tid = task_pid_nr_ns(task, event->ns);
	mark->switches = switches;
	raw_spin_lock_irq(&task->pi_lock);
	attached = attach(mark);
	raw_spin_unlock_irq(&task->pi_lock);
	if (!attached)
		perf_wakers_drop(mark);
	return 0;
}

void perf_wakers_unlink(struct perf_wake_mark *mark)
{
	lockdep_assert_held(&mark->task->pi_lock);
	lockdep_assert_held(&mark->set->lock);

	hlist_del(&mark->of_task);
	list_del(&mark->of_set);
	if (list_empty(&mark->set->ended))
		mark->set->used = 0;
}

void perf_wakers_drop(struct perf_wake_mark *mark)
{
	if (mark->waker) {
		put_task_struct(mark->waker);
		put_cred(mark->cred);
	}

	put_task_struct(mark->task);
	kfree(mark);
}

static struct perf_wake_mark *any_mark(struct perf_wakers *set)
{
	struct perf_wake_mark *mark;

	raw_spin_lock_irq(&set->lock);
	mark = list_first_entry_or_null(&set->waiting, struct perf_wake_mark, of_set) ?:
	       list_first_entry_or_null(&set->ended, struct perf_wake_mark, of_set);
	raw_spin_unlock_irq(&set->lock);
	return mark;
}

/* No replay is under way. A waker holds a pi_lock for as long as it uses the event. */
void perf_wakers_free(struct perf_event *event)
{
	struct perf_wakers *set = event->wakers;
	struct perf_wake_mark *mark;

	if (!set)
		return;

	while ((mark = any_mark(set))) {
		raw_spin_lock_irq(&mark->task->pi_lock);
		raw_spin_lock(&set->lock);
		perf_wakers_unlink(mark);
		raw_spin_unlock(&set->lock);
		raw_spin_unlock_irq(&mark->task->pi_lock);
		perf_wakers_drop(mark);
		cond_resched();
	}

	static_branch_dec(&perf_wakers_key);
	kvfree(set);
}

/* The word that @task waits on, or 0 if it is in no futex call. */
static unsigned long futex_of(struct task_struct *task)
{
	unsigned long args[6] = {};

#ifdef __NR_futex
	if (syscall_get_nr(task, task_pt_regs(task)) == __NR_futex)
		syscall_get_arguments(task, task_pt_regs(task), args);
#endif
	return args[0];
}

static struct perf_callchain_entry *own_callchain(struct perf_event *event,
						  enum perf_stack_end *end)
{
	const struct perf_event_attr *attr = &event->attr;
	bool user = !attr->exclude_user && !attr->exclude_callchain_user && current->mm &&
		    is_user_task(current);
	struct perf_callchain_entry *chain = NULL;
	struct pt_regs regs = {};
	bool kernel = perf_replay_kernel_frames(attr);
	u64 cost;

	/* An event with exclude_kernel need not have exclude_callchain_kernel. */
	if (kernel)
		perf_fetch_caller_regs(&regs);
	else if (user)
		regs = *task_pt_regs(current);
	if (!kernel && (!user || !user_mode(&regs)))
		return NULL;

	if (user && perf_eh_frame_flags(event))
		chain = perf_eh_frame_callchain(event, &regs, end);
	if (chain)
		return chain;

	cost = perf_overhead(perf_cost_begin());
	chain = get_perf_callchain(&regs, kernel, user, attr->sample_max_stack, false, true, 0);
	perf_overhead(perf_cost_end(cost, event, PERF_OVERHEAD_CALLCHAIN));
	return chain;
}

static void note_waker(struct perf_wake_mark *mark)
{
	struct pid_namespace *ns = mark->set->event->ns;

	mark->waker = get_task_struct(current);
	mark->cred = get_cred(current_real_cred());
	mark->exec_id = current->self_exec_id;
	mark->waker_pid = task_tgid_nr_ns(current, ns);
	mark->waker_tid = task_pid_nr_ns(current, ns);
	strscpy_pad(mark->comm, current->comm);
}

static void end_wait(struct perf_wake_mark *mark, enum perf_waker_cause cause)
{
	struct perf_callchain_entry *chain = NULL;
	struct perf_wakers *set = mark->set;
	unsigned int nr;

	lockdep_assert_held(&mark->task->pi_lock);

	/* For the buffer of the callchain, and the rules of its walk. */
	rcu_read_lock();
	mark->cause = cause;
	mark->time = set->event->clock();
	mark->futex = cause == PERF_WAKER_TIMER ? futex_of(mark->task) : 0;
	if (cause == PERF_WAKER_TASK || cause == PERF_WAKER_KERNEL_THREAD) {
		note_waker(mark);
		if (READ_ONCE(set->used) < WAKERS_WORDS)
			chain = own_callchain(set->event, &mark->stack_end);
	}

	nr = chain ? min_t(u64, chain->nr, PERF_WAKER_MAX_FRAMES) : 0;
	raw_spin_lock(&set->lock);
	list_move_tail(&mark->of_set, &set->ended);
	if (nr > WAKERS_WORDS - set->used) {
		WRITE_ONCE(set->used, WAKERS_WORDS);
	} else if (nr) {
		memcpy(set->words + set->used, chain->ip, nr * sizeof(u64));
		mark->first = set->used;
		mark->nr = nr;
		WRITE_ONCE(set->used, set->used + nr);
	}
	raw_spin_unlock(&set->lock);
	rcu_read_unlock();
}

void __perf_wakers_wake(struct task_struct *task)
{
	enum perf_waker_cause cause = perf_wakers_cause(task);
	struct perf_wake_mark *mark;

	lockdep_assert_held(&task->pi_lock);

	hlist_for_each_entry(mark, &task->perf_wake_marks, of_task) {
		/* A thread that tries a lock again after each time-out is in one wait. */
		if (!mark->cause ||
		    (mark->futex && cause == PERF_WAKER_TASK && mark->futex == futex_of(task)))
			end_wait(mark, cause);
	}
}
