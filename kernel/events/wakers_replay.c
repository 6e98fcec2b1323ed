// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: a PERF_RECORD_WAKER for each marked wait that has ended.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/ptrace.h>

#include "replay.h"
#include "wakers.h"

static size_t size_of_record(unsigned int nr)
{
	return struct_size_t(struct perf_record_waker, ips, nr);
}

/* Takes off @task the oldest mark that has ended, with its callchain into @call. */
static struct perf_wake_mark *take_mark(struct perf_replay_call *call, struct perf_wakers *set,
					struct task_struct *task)
{
	struct perf_wake_mark *mark, *found = NULL;

	BUILD_BUG_ON(ARRAY_SIZE(call->waker_words) < PERF_WAKER_MAX_FRAMES);
	lockdep_assert_held(&task->pi_lock);

	hlist_for_each_entry(mark, &task->perf_wake_marks, of_task) {
		if (mark->set == set && mark->cause)
			found = mark;
	}

	if (!found)
		return NULL;
	if (size_of_record(found->nr) + perf_trailer_size(call->event) >
	    call->room - call->arg.used)
		return ERR_PTR(-ENOSPC);

	raw_spin_lock(&set->lock);
	memcpy(call->waker_words, set->words + found->first, found->nr * sizeof(u64));
	perf_wakers_unlink(found);
	raw_spin_unlock(&set->lock);
	return found;
}

/* The caller's rights are over the waker as it is now. So it has to be what it was then. */
static bool is_unchanged(const struct perf_wake_mark *mark)
{
	/* Pairs with the barrier in commit_creds(). The rights were checked before. */
	smp_rmb();
	return rcu_access_pointer(mark->waker->real_cred) == mark->cred &&
	       READ_ONCE(mark->waker->self_exec_id) == mark->exec_id;
}

static bool may_name(struct perf_replay_call *call, const struct perf_wake_mark *mark)
{
	return mark->waker && mark->waker_tid && perf_replay_allowed(call, mark->waker) &&
	       (call->perfmon || is_unchanged(mark));
}

/* The same right as for the stack of a sleeper. */
static bool may_show_stack(struct perf_replay_call *call, const struct perf_wake_mark *mark)
{
	return mark->nr && perf_replay_may_trace(call, mark->waker) && is_unchanged(mark);
}

static void put_record(struct perf_replay_call *call, const struct perf_wake_mark *mark)
{
	bool named = may_name(call, mark);
	unsigned int nr = named && may_show_stack(call, mark) ? mark->nr : 0;
	u16 misc = nr ? mark->stack_end << PERF_RECORD_MISC_STACK_END_SHIFT : 0;
	struct perf_record_waker *record;

	record = perf_replay_reserve(call, PERF_RECORD_WAKER, misc, size_of_record(nr), mark->pid,
				     mark->tid);
	*record = (struct perf_record_waker){
		.header		= record->header,
		.pid		= mark->pid,
		.tid		= mark->tid,
		.switches	= mark->switches,
		.time		= mark->time,
		.waker_pid	= named ? mark->waker_pid : 0,
		.waker_tid	= named ? mark->waker_tid : 0,
		.cause		= mark->cause,
		.nr		= nr,
	};
	if (named)
		memcpy(record->comm, mark->comm, sizeof(record->comm));
	memcpy(record->ips, call->waker_words, nr * sizeof(u64));
}

/* The records for @task alone, on which the caller has a reference. */
int perf_replay_wakers_of(struct perf_replay_call *call, struct task_struct *task)
{
	struct perf_wakers *set = READ_ONCE(call->event->wakers);
	struct perf_wake_mark *mark;

	while (set && !hlist_empty(&task->perf_wake_marks)) {
		raw_spin_lock_irq(&task->pi_lock);
		mark = take_mark(call, set, task);
		raw_spin_unlock_irq(&task->pi_lock);
		if (IS_ERR_OR_NULL(mark))
			return PTR_ERR_OR_ZERO(mark);

		/* The event may have been passed on since the mark was made. */
		if (perf_replay_allowed(call, task))
			put_record(call, mark);
		perf_wakers_drop(mark);
	}

	return 0;
}

static struct task_struct *next_woken(struct perf_wakers *set)
{
	struct perf_wake_mark *mark;
	struct task_struct *task;

	raw_spin_lock_irq(&set->lock);
	mark = list_first_entry_or_null(&set->ended, struct perf_wake_mark, of_set);
	task = mark ? get_task_struct(mark->task) : NULL;
	raw_spin_unlock_irq(&set->lock);
	return task;
}

/* All of them, also those of threads that have exited or left the scope. */
int perf_replay_wakers(struct perf_replay_call *call)
{
	struct perf_wakers *set = READ_ONCE(call->event->wakers);
	int err = 0;

	while (set && !err) {
		struct task_struct *task __free(put_task) = next_woken(set);

		if (!task)
			break;

		err = perf_replay_wakers_of(call, task) ?: perf_replay_breathe(call);
	}

	return err;
}
