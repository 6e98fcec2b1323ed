// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the CGROUP records of all cgroups, and the NAMESPACES record of a task.
 */
#include <linux/cgroup.h>
#include <linux/cleanup.h>
#include <linux/idr.h>
#include <linux/perf_event.h>
#include <linux/string.h>

#include "internal.h"
#include "replay.h"

#ifdef CONFIG_CGROUP_PERF
/* RCU is all that keeps the root cgroup of a first-version hierarchy alive. */
static int replay_cgroup(struct perf_replay_call *call, struct cgroup *cgroup)
{
	unsigned int size;
	struct {
		struct perf_event_header header;
		u64 id;
		char path[];
	} *record;

	lockdep_assert_in_rcu_read_lock();

	/* A path is cut where a live record's would be. */
	call->path[0] = '\0';
	cgroup_path(cgroup, call->path, sizeof(call->path) - sizeof(u64));

	size = ALIGN(strlen(call->path) + 1, sizeof(u64));
	record = perf_replay_reserve(call, PERF_RECORD_CGROUP, 0, sizeof(*record) + size, -1, -1);
	if (!record)
		return -ENOSPC;

	record->id = cgroup_id(cgroup);
	strscpy_pad(record->path, call->path, size);
	return 0;
}

/* Does the first cgroup from the number *@id on, unless that is on its way out. */
static int replay_next_cgroup(struct perf_replay_call *call, int *id)
{
	struct cgroup_subsys_state *css;
	int err;

	guard(rcu)();
	css = idr_get_next(&perf_event_cgrp_subsys.css_idr, id);
	if (!css)
		return -ENOENT;
	if (!css_tryget_online(css))
		return 0;

	err = replay_cgroup(call, READ_ONCE(css->cgroup));
	css_put(css);
	return err;
}

int perf_replay_cgroups(struct perf_replay_call *call)
{
	int err = 0;

	while (!err && call->arg.addr <= INT_MAX) {
		int id = call->arg.addr;

		err = replay_next_cgroup(call, &id);
		if (err == -ENOENT)
			return 0;
		if (err)
			break;

		call->arg.addr = id + 1ULL;
		err = perf_replay_breathe(call);
	}

	return err;
}
#else
int perf_replay_cgroups(struct perf_replay_call *call)
{
	return -EOPNOTSUPP;
}
#endif

/* May sleep. The caller has CAP_PERFMON, and so holds no lock of @task's. */
int perf_replay_namespaces(struct perf_replay_call *call, struct task_struct *task, u32 tid)
{
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 nr;
		struct perf_ns_link_info links[NR_NAMESPACES];
	} *record;

	if (!(call->arg.flags & PERF_REPLAY_NAMESPACES))
		return 0;

	record = perf_replay_reserve(call, PERF_RECORD_NAMESPACES, 0, sizeof(*record),
				     call->arg.tgid, tid);
	if (!record)
		return -ENOSPC;

	record->pid = call->arg.tgid;
	record->tid = tid;
	record->nr = NR_NAMESPACES;
	memset(record->links, 0, sizeof(record->links));
	perf_fill_ns_links(record->links, task);
	return 0;
}
