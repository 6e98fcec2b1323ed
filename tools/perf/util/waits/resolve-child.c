// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a child: wait4, waitid and vfork.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/perf_replay.h>

#include "resolve.h"

#define WAIT_BY_PIDFD	3
#define WAIT_OWN_ONLY	0x20000000

/* Which children a call waits for. Ids are ours, and 0 matches any. */
struct wanted {
	u32 pid, group;
	/* Only those of this thread. */
	u32 ptid;
	bool vforked;
};

static const struct waits_array *children_of(struct waits_query *query)
{
	struct waits_process *process = query->thread->process;
	struct waits_live *live = query->live;
	struct waits_array list = {};
	struct waits_listed *listed;

	if (process->has_children)
		return &process->children;

	process->has_children = true;
	process->hides_children = waits_live__list(live, process->pid, PERF_REPLAY_DESCENDANTS,
						   &list);
	waits_array__for_each(&list, listed) {
		if (listed->ppid == process->pid)
			waits__append(live->waits, &process->children,
				      waits_live__process(live, listed->pid));
	}

	return &process->children;
}

static bool is_wanted(const struct waits_process *child, const struct wanted *wanted)
{
	const struct waits_thread *first = child->threads.nr ? child->threads.items[0] : NULL;

	/* A zombie has no threads. If it were wanted, the call would have returned. */
	return first && (!wanted->ptid || first->wait->ptid == wanted->ptid) &&
	       (!wanted->vforked || first->wait->flags & PERF_WAIT_VFORKED) &&
	       (!wanted->group || (u32)getpgid(child->pid) == wanted->group);
}

static u32 child_of_pidfd(struct waits_query *query, int fd)
{
	const struct waits_array *children = children_of(query);
	struct waits_process *child;
	u64 task;

	if (!waits_proc__field(proc_pid(query->wait->tid), fd, "Pid:", &task))
		return -1;

	waits_array__for_each(children, child) {
		if ((u64)proc_pid(child->pid) == task)
			return child->pid;
	}

	return -1;
}

/* An id that cannot be translated becomes -1, which matches nothing. */
static u32 outer_id(struct waits_query *query, u32 id)
{
	return waits_query__outer_id(query, id) ?: (u32)-1;
}

static struct wanted wanted_by(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	bool waitid = !strcmp(query->facts.call, "waitid");
	int type = wait->args[0], id = wait->args[waitid];
	struct wanted wanted = {};

	if (strncmp(query->facts.call, "wait", strlen("wait")))
		return (struct wanted){ .ptid = wait->tid, .vforked = true };

	if (!waitid) {
		type = id > 0 ? P_PID : id == -1 ? P_ALL : P_PGID;
		id = id < 0 ? -id : id;
	}

	if (type == P_PID)
		wanted.pid = outer_id(query, id);
	else if (type == P_PGID)
		wanted.group = id ? outer_id(query, id) : (u32)getpgid(wait->pid);
	else if (type == WAIT_BY_PIDFD)
		wanted.pid = child_of_pidfd(query, id);

	if (wait->args[waitid ? 3 : 2] & WAIT_OWN_ONLY)
		wanted.ptid = wait->tid;
	return wanted;
}

void waits__resolve_child(struct waits_query *query)
{
	struct wanted wanted = wanted_by(query);
	const struct waits_array *children;
	struct waits_process *child;

	if (wanted.pid == (u32)-1) {
		query->thread->waits_for = "a child";
		return;
	}

	if (wanted.pid) {
		waits_query__say(query, "child %u", wanted.pid);
		waits_query__add_holder(query, wanted.pid);
		return;
	}

	children = children_of(query);
	query->open_ended = query->thread->process->hides_children;
	waits_array__for_each(children, child) {
		if (is_wanted(child, &wanted))
			waits_query__add_holder(query, child->pid);
	}

	if (!wanted.vforked)
		query->thread->waits_for = wanted.group ? "any child in a process group" :
							  "any child";
	else if (query->holders.nr)
		query->thread->waits_for = "its child of a vfork to exec or exit";
	else
		query->thread->waits_for = "the kernel";
}
