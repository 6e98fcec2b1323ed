// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY: its arguments, and the order of its stages.
 *
 * No position is kept between calls. The cursor comes from user space, so it only
 * says where to look: scope and permission are checked again every time.
 */
#include <linux/bitfield.h>
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/threads.h>
#include <linux/uaccess.h>

#include "replay.h"

#define REPLAY_CODE	(PERF_REPLAY_KERNEL | PERF_REPLAY_MODULES | PERF_REPLAY_BPF | \
			 PERF_REPLAY_STUBS)
#define REPLAY_GROUPS	(PERF_REPLAY_NAMESPACES | PERF_REPLAY_CGROUPS)
#define REPLAY_STATE	(REPLAY_CODE | REPLAY_GROUPS | PERF_REPLAY_TASKS | PERF_REPLAY_MAPS)
#define REPLAY_SCOPES	(PERF_REPLAY_PROCESS | PERF_REPLAY_RING | PERF_REPLAY_BY_PID)
#define REPLAY_SLEEPERS	(PERF_REPLAY_IDLE | PERF_REPLAY_WAITS | PERF_REPLAY_CHANGED | \
			 PERF_REPLAY_WAKERS)
#define REPLAY_PERFMON	(PERF_REPLAY_TASKS | PERF_REPLAY_MAPS | PERF_REPLAY_WAITS | \
			 PERF_REPLAY_WAKERS | PERF_REPLAY_BY_PID)
#define REPLAY_PER_TASK	(PERF_REPLAY_TASKS | PERF_REPLAY_MAPS | PERF_REPLAY_SLEEPING)

#define REPLAY_MODULE_SYMBOLS	(PERF_REPLAY_SYMBOL | PERF_REPLAY_MODULES)

/* What is not about tasks, in the order in which it is given. */
static const struct {
	enum perf_replay_stage stage, next;
	u32 flag;
	int (*fill)(struct perf_replay_call *call);
} replay_stages[] = {
	{ REPLAY_KERNEL,  REPLAY_MODULES, PERF_REPLAY_KERNEL,  perf_replay_kernel },
	{ REPLAY_MODULES, REPLAY_BPF,	  PERF_REPLAY_MODULES, perf_replay_modules },
	{ REPLAY_BPF,	  REPLAY_KPROBES, PERF_REPLAY_BPF,     perf_replay_bpf },
	{ REPLAY_KPROBES, REPLAY_FTRACE,  PERF_REPLAY_STUBS,   perf_replay_kprobes },
	{ REPLAY_FTRACE,  REPLAY_CGROUPS, PERF_REPLAY_STUBS,   perf_replay_ftrace },
	{ REPLAY_CGROUPS, REPLAY_LEADER,  PERF_REPLAY_CGROUPS, perf_replay_cgroups },
};

static int perf_replay_fill(struct perf_replay_call *call)
{
	struct perf_replay *arg = &call->arg;
	int err;

	if (arg->flags == PERF_REPLAY_SYMBOL)
		return perf_replay_symbol(call);
	if (arg->flags == REPLAY_MODULE_SYMBOLS)
		return perf_replay_module_symbols(call);

	err = perf_replay_wants_wakers(call) && arg->stage == REPLAY_KERNEL ?
	      perf_replay_wakers(call) : 0;
	if (err)
		return err;

	for (int i = 0; i < ARRAY_SIZE(replay_stages); i++) {
		if (arg->stage != replay_stages[i].stage)
			continue;

		err = arg->flags & replay_stages[i].flag ? replay_stages[i].fill(call) : 0;
		if (err)
			return err;
		arg->stage = replay_stages[i].next;
		arg->addr = 0;
	}

	return arg->flags & REPLAY_PER_TASK ? perf_replay_tasks(call) : 0;
}

/* Goes on from the cursor, and leaves it for the next call. */
static int perf_replay_resume(struct perf_replay_call *call)
{
	struct perf_replay *arg = &call->arg;
	int err = 0;

	if (arg->stage != PERF_REPLAY_STAGE_DONE) {
		call->scan = arg->stage & REPLAY_STAGE_SCAN;
		call->timeouts = FIELD_GET(REPLAY_STAGE_TIMEOUTS, arg->stage);
		call->mm_stuck = arg->stage & REPLAY_STAGE_MM_STUCK;
		arg->stage &= REPLAY_STAGE_MASK;
		err = perf_replay_fill(call);
	}

	if (err) {
		arg->stage |= FIELD_PREP(REPLAY_STAGE_SCAN, call->scan) |
			      FIELD_PREP(REPLAY_STAGE_TIMEOUTS, call->timeouts) |
			      FIELD_PREP(REPLAY_STAGE_MM_STUCK, call->mm_stuck);
		return err;
	}

	arg->stage = PERF_REPLAY_STAGE_DONE;
	arg->tgid = 0;
	arg->tid = 0;
	arg->addr = 0;
	return 0;
}

static bool perf_replay_scope_is_valid(struct perf_event *event, const struct perf_replay *arg)
{
	u32 scope = arg->flags & REPLAY_SCOPES;

	if (arg->flags & PERF_REPLAY_DESCENDANTS && !arg->pid)
		return false;
	if (scope == PERF_REPLAY_BY_PID)
		return arg->pid <= PID_MAX_LIMIT;

	return !arg->pid &&
	       (!scope || (is_power_of_2(scope) && event->attach_state & PERF_ATTACH_TASK));
}

static int perf_replay_check(struct perf_event *event, const struct perf_replay *arg)
{
	u32 what = arg->flags & ~(REPLAY_SCOPES | PERF_REPLAY_DESCENDANTS | PERF_REPLAY_EXPLAIN);
	u32 stage = arg->stage & ~(REPLAY_STAGE_SCAN | REPLAY_STAGE_TIMEOUTS |
				   REPLAY_STAGE_MM_STUCK);
	u32 scope = arg->flags & REPLAY_SCOPES;

	if (arg->reserved || !perf_replay_scope_is_valid(event, arg))
		return -EINVAL;
	if (!(what & PERF_REPLAY_WAITS) && (arg->since || arg->now || what & PERF_REPLAY_CHANGED))
		return -EINVAL;

	if (stage >= REPLAY_STAGES && arg->stage != PERF_REPLAY_STAGE_DONE)
		return -EINVAL;
	if (arg->tgid > PID_MAX_LIMIT || arg->tid > PID_MAX_LIMIT)
		return -EINVAL;
	if (arg->flags == REPLAY_MODULE_SYMBOLS)
		return arg->tgid ? -EINVAL : perf_allow_kernel_addresses();
	if (stage < REPLAY_LEADER || (stage >= REPLAY_BPF && stage < REPLAY_STAGES)) {
		if (arg->tgid || arg->tid)
			return -EINVAL;
	}
	if (arg->flags == PERF_REPLAY_SYMBOL)
		return perf_allow_kernel_addresses();
	if (stage == REPLAY_KERNEL && arg->addr)
		return -EINVAL;

	if (scope == PERF_REPLAY_RING && !READ_ONCE(event->rb))
		return -ENOBUFS;

	if (what & PERF_REPLAY_WAITS && !IS_ENABLED(CONFIG_PERF_EVENTS_WAITS))
		return -EOPNOTSUPP;
	if (what & PERF_REPLAY_WAKERS && !IS_ENABLED(CONFIG_PERF_EVENTS_WAKERS))
		return -EOPNOTSUPP;
	if (what & PERF_REPLAY_WAKERS && !(what & PERF_REPLAY_WAITS))
		return arg->flags == PERF_REPLAY_WAKERS ?
		       perf_replay_check_sleeping(event, PERF_REPLAY_WAITS) : -EINVAL;
	if ((what & ~REPLAY_SLEEPERS) == PERF_REPLAY_SLEEPING)
		return perf_replay_check_sleeping(event, what);

	if (!what || what & ~REPLAY_STATE)
		return -EINVAL;
	if (what & PERF_REPLAY_NAMESPACES && !(what & PERF_REPLAY_TASKS))
		return -EINVAL;
	if (what & PERF_REPLAY_CGROUPS && !IS_ENABLED(CONFIG_CGROUP_PERF))
		return -EOPNOTSUPP;

	/* As for attr.namespaces. The paths of cgroups reach beyond the caller's namespace. */
	if (what & REPLAY_GROUPS && !perfmon_capable())
		return -EACCES;

	return what & REPLAY_CODE ? perf_allow_kernel_addresses() : 0;
}

/* No lock is held; the file keeps @event alive. An error leaves *@uarg as it was. */
int perf_replay_ioctl(struct perf_event *event, struct perf_replay __user *uarg)
{
	struct perf_replay_call *call __free(kvfree) = NULL;
	void *buf __free(kvfree) = NULL;
	struct perf_replay arg;
	u32 size, room;
	int err;

	BUILD_BUG_ON(sizeof(arg) != PERF_REPLAY_SIZE_VER1);

	if (get_user(size, &uarg->size))
		return -EFAULT;
	if (size < PERF_REPLAY_SIZE_VER0)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;

	err = copy_struct_from_user(&arg, sizeof(arg), uarg, size) ?:
	      perf_replay_check(event, &arg) ?:
	      security_perf_event_read(event);
	if (err)
		return err;

	room = min(arg.buf_size, PERF_REPLAY_BATCH_MAX);
	call = kvmalloc_obj(*call);
	buf = kvmalloc(room, GFP_KERNEL);
	if (!call || !buf)
		return -ENOMEM;

	call->event = event;
	call->arg = arg;
	call->arg.used = 0;
	call->arg.skipped = 0;
	call->buf = buf;
	call->room = room;
	call->steps = 0;
	call->mm_waited = 0;
	call->deadline = jiffies + HZ;
	call->picked.nr = 0;
	call->picked.next = 0;
	call->picked.complete = false;
	call->perfmon = arg.flags & REPLAY_PERFMON && perfmon_capable();
	if (arg.flags & PERF_REPLAY_WAITS && !arg.now)
		call->arg.now = local_clock();

	err = perf_replay_find_top(call) ?: perf_replay_resume(call);
	if (err == -ENOSPC && !call->arg.used)
		return -EMSGSIZE;
	if (err && err != -ENOSPC && err != -EAGAIN)
		return err;

	if (copy_to_user(u64_to_user_ptr(arg.buf), buf, call->arg.used) ||
	    copy_to_user(uarg, &call->arg, min_t(size_t, size, sizeof(arg))))
		return -EFAULT;

	return 0;
}
