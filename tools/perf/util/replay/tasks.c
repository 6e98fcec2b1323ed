// SPDX-License-Identifier: GPL-2.0
/*
 * The tasks of a target and their mappings: from the kernel, and from /proc
 * for those few that the kernel will not tell this user about.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/perf_replay.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "tasks.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/inject/query.h"
#include "util/machine.h"
#include "util/stuck-task.h"
#include "util/symbol.h"
#include "util/target.h"
#include "util/tool.h"

/* PID_MAX_LIMIT. A bitmap this long takes memory only where a bit is set. */
#define MAX_PIDS	(4 << 20)

struct task_replay {
	const struct replay_output *out;
	u32 flags;
	bool mmap_data;
	/* A target of tasks gets no FORK records, as from /proc. */
	bool forks;
	/* By tid. @wanted is NULL if all are. */
	unsigned long *wanted, *named;
	int err;
};

/* /proc shows anybody the names of tasks, and takes no lock for that. */
static int make_up_for(struct task_replay *replay, const struct perf_record_skipped *skipped)
{
	const struct replay_output *out = replay->out;
	bool denied = skipped->cause == PERF_SKIPPED_DENIED;
	bool maps = replay->flags & PERF_REPLAY_MAPS;
	/* For maps, it asks what the kernel has just asked, but of the effective ids. */
	bool proc_maps = maps && denied && (geteuid() != getuid() || getegid() != getgid());
	union perf_event event;

	if (maps && !denied && skipped->part != PERF_SKIPPED_THREAD)
		stuck_task__warn_no_maps(skipped->pid, skipped->cause == PERF_SKIPPED_IN_EXEC ?
					 "it is stuck in the middle of an exec" :
					 "its mmap_lock is held");

	if (skipped->part == PERF_SKIPPED_THREAD)
		perf_event__synthesize_comm(out->tool, &event, skipped->tid, out->process,
					    out->machine);
	if (skipped->part != PERF_SKIPPED_PROCESS)
		return 0;

	return perf_event__synthesize_process(out->tool, skipped->pid, out->process, out->machine,
					      proc_maps, replay->mmap_data);
}

static bool keep_record(union perf_event *event, void *data)
{
	struct task_replay *replay = data;

	switch (event->header.type) {
	case PERF_RECORD_SKIPPED:
		replay->err = replay->err ?: make_up_for(replay, (void *)event);
		return false;
	case PERF_RECORD_FORK:
		return replay->forks;
	case PERF_RECORD_COMM:
		/* A process is replayed whole, even if only some of its threads are profiled. */
		if (!replay->wanted)
			return true;
		__set_bit(event->comm.tid, replay->named);
		return event->comm.tid == event->comm.pid ||
		       test_bit(event->comm.tid, replay->wanted);
	case PERF_RECORD_NAMESPACES:
		return !replay->wanted || event->namespaces.tid == event->namespaces.pid ||
		       test_bit(event->namespaces.tid, replay->wanted);
	case PERF_RECORD_MMAP2:
		/* The kernel does not read a file just for its build id. */
		if (!symbol_conf.no_buildid_mmap2 && event->mmap2.ino &&
		    !(event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			perf_record_mmap2__read_build_id(&event->mmap2, replay->out->machine,
							 false);
		return true;
	default:
		return true;
	}
}

static int send_namespaces(const struct replay_output *out, const struct perf_record_comm *comm)
{
	union perf_event event;

	return perf_event__synthesize_namespaces(out->tool, &event, comm->tid, comm->pid,
						 out->process, out->machine);
}

static int send_batch(void *records, size_t size, void *data)
{
	struct task_replay *replay = data;
	const struct replay_output *out = replay->out;
	int err;

	size = replay__filter(records, size, keep_record, replay);
	err = replay->err ?: replay_output__send(out, records, size);
	if (err || !out->tool->namespace_events || replay->flags & PERF_REPLAY_NAMESPACES)
		return err;

	for_each_record(event, records, size) {
		if (event->header.type == PERF_RECORD_COMM && send_namespaces(out, &event->comm))
			return -EIO;
	}

	return 0;
}

static int replay_processes(struct evlist *evlist, struct task_replay *replay)
{
	struct perf_thread_map *threads = evlist__get_tracking_event(evlist)->core.threads;
	int i, err;

	replay->wanted = bitmap_zalloc(MAX_PIDS);
	replay->named = bitmap_zalloc(MAX_PIDS);
	err = replay->wanted && replay->named ? 0 : -ENOMEM;

	for (i = 0; !err && i < perf_thread_map__nr(threads); i++)
		__set_bit(perf_thread_map__pid(threads, i), replay->wanted);

	for (i = 0; !err && i < perf_thread_map__nr(threads); i++) {
		if (!test_bit(perf_thread_map__pid(threads, i), replay->named))
			err = replay__run(evlist__tracking_fd(evlist, i),
					  replay->flags | PERF_REPLAY_PROCESS, send_batch, replay);
	}

	bitmap_free(replay->wanted);
	bitmap_free(replay->named);
	return err;
}

/*
 * A child that was forked before the events were enabled has inherited them, and
 * no record says so. The ring that it writes to leads to it.
 */
static int replay_target(struct evlist *evlist, struct task_replay *replay)
{
	int fd = evlist__tracking_fd(evlist, 0);
	u32 flags = replay->flags | PERF_REPLAY_RING;
	int err;

	if (!evlist__get_tracking_event(evlist)->core.attr.inherit || !replay__possible(fd, flags))
		return replay_processes(evlist, replay);

	/* The ring is gone once the last of its tasks is. */
	err = replay__run(fd, flags, send_batch, replay);
	return err == -ENOBUFS ? 0 : err;
}

/* Tasks may join a cgroup later, so all are wanted, even if the event would not see them. */
static int replay_beyond_cgroup(struct evsel *tracking, struct task_replay *replay)
{
	struct perf_event_attr attr = {
		.comm		= 1,
		.mmap2		= 1,
		.mmap_data	= replay->mmap_data,
		.namespaces	= !!(replay->flags & PERF_REPLAY_NAMESPACES),
	};
	int fd = inject_query__open(&attr, -1, perf_cpu_map__cpu(tracking->core.cpus, 0).cpu);
	int err = replay__run(fd, replay->flags, send_batch, replay);

	close(fd);
	return err;
}

/* A workload is no target to perf's options, but is replayed like one. */
static bool is_of_tasks(struct target *target)
{
	return target__has_task(target) || target__none(target);
}

/* If not, /proc has to serve. */
bool evlist__can_replay_tasks(struct evlist *evlist, struct target *target,
			      const struct replay_output *out)
{
	/* Another event's records have another trailer, and so are no good in a file. */
	if (evlist__get_tracking_event(evlist)->cgrp && out->write)
		return false;

	return replay__possible(evlist__tracking_fd(evlist, 0),
				PERF_REPLAY_TASKS | PERF_REPLAY_EXPLAIN |
				(is_of_tasks(target) ? PERF_REPLAY_PROCESS : 0));
}

int evlist__replay_tasks(struct evlist *evlist, struct target *target, bool maps,
			 const struct replay_output *out)
{
	struct evsel *tracking = evlist__get_tracking_event(evlist);
	struct task_replay replay = {
		.out		= out,
		.flags		= PERF_REPLAY_TASKS | PERF_REPLAY_EXPLAIN,
		.mmap_data	= tracking->core.attr.mmap_data,
		.forks		= !is_of_tasks(target),
	};

	if (maps)
		replay.flags |= PERF_REPLAY_MAPS;
	if (out->tool->namespace_events &&
	    replay__possible(evlist__tracking_fd(evlist, 0),
			     PERF_REPLAY_TASKS | PERF_REPLAY_NAMESPACES))
		replay.flags |= PERF_REPLAY_NAMESPACES;

	if (is_of_tasks(target))
		return replay_target(evlist, &replay);
	if (tracking->cgrp)
		return replay_beyond_cgroup(tracking, &replay);

	return replay__run(evlist__tracking_fd(evlist, 0), replay.flags, send_batch, &replay);
}

/*
 * What a task does between its replay and the start of its events would go
 * unseen. A target of CPUs has an event of its own for that. For a target of
 * tasks, another event on each thread and CPU could use up the file descriptors;
 * as a replay is short, sampling starts early instead.
 */
void evlist__start_side_band(struct evlist *evlist, struct target *target)
{
	struct evsel *tracking = evlist__get_tracking_event(evlist);

	if (!target__has_task(target))
		return;

	if (evsel__is_dummy_event(tracking))
		evsel__enable(tracking);
	else if (!target->initial_delay)
		evlist__enable(evlist);
}
