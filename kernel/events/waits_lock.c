// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel lock that another task sleeps on, and who holds it.
 */
#include <linux/cleanup.h>
#include <linux/hung_task.h>
#include <linux/mutex.h>
#include <linux/perf_waits.h>
#include <linux/pid_namespace.h>
#include <linux/rwsem.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "waits_call.h"

struct wait_lock {
	u16 kind;
	/* Nothing keeps it alive. */
	struct task_struct *owner;
};

/* A task that cannot leave the locking function keeps the lock alive. */
static int observe_lock(struct task_struct *task, void *arg)
{
	unsigned long blocker = READ_ONCE(task->blocker);
	struct wait_lock *seen = arg;
	void *lock;

	lockdep_assert_held(&task->pi_lock);

	if (!blocker || task_curr(task))
		return 0;

	lock = hung_task_blocker_to_lock(blocker);
	switch (hung_task_get_blocker_type(blocker)) {
	case BLOCKER_TYPE_MUTEX:
		seen->kind = PERF_WAIT_KERNEL_MUTEX;
		seen->owner = (struct task_struct *)mutex_get_owner(lock);
		break;
	case BLOCKER_TYPE_RWSEM_READER:
	case BLOCKER_TYPE_RWSEM_WRITER:
		seen->kind = PERF_WAIT_KERNEL_RWSEM;
		seen->owner = rwsem_owner(lock);
		/* Of readers, it knows only the last, and that one may have left. */
		smp_rmb();
		if (is_rwsem_reader_owned(lock) || seen->owner != rwsem_owner(lock))
			seen->owner = NULL;
		break;
	}

	return 0;
}

/* A task may exit and leave a lock for another to release, so @owner may be freed memory. */
static u32 owner_tid(struct task_struct *owner, struct pid_namespace *ns)
{
	pid_t pid;

	guard(rcu)();
	if (!owner || get_kernel_nofault(pid, &owner->pid) ||
	    find_task_by_pid_ns(pid, &init_pid_ns) != owner)
		return 0;

	return task_pid_nr_ns(owner, ns);
}

/* The caller holds a reference on @task, and believes this only if it has not run meanwhile. */
void perf_wait_describe_lock(struct perf_record_wait *wait, struct task_struct *task,
			     struct pid_namespace *ns)
{
	struct wait_lock seen = {};

	if (!READ_ONCE(task->blocker))
		return;

	task_call_func(task, observe_lock, &seen);
	wait->flags |= seen.kind;
	wait->lock_owner = owner_tid(seen.owner, ns);
}
