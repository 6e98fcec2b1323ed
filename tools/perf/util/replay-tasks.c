// SPDX-License-Identifier: GPL-2.0
/*
 * The tasks of a target and their mappings: from the kernel, and from /proc
 * for those that the kernel will not tell this user about.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/perf_replay.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "kernel-query.h"
#include "machine.h"
#include "replay.h"
#include "symbol.h"
#include "target.h"
#include "tool.h"

/* PID_MAX_LIMIT. A bitmap this long takes memory only where a bit is set. */
#define MAX_PIDS	(4 << 20)

struct task_replay {
	/* A copy, through which the walk of /proc finds its way back here. */
	struct perf_tool tool;
	const struct replay_output *out;
	/* By tid. @wanted is NULL if all are. */
	unsigned long *wanted, *named, *mapped;
};

static bool is_map(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2;
}

/* A process is replayed whole, even if only some of its threads are being profiled. */
static bool is_wanted(const struct task_replay *replay, const union perf_event *event)
{
	if (!replay->wanted || is_map(event))
		return true;

	return event->header.type == PERF_RECORD_COMM &&
	       (event->comm.tid == event->comm.pid || test_bit(event->comm.tid, replay->wanted));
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
	size_t kept = 0, length;
	int err;

	for (union perf_event *event = records; size; event = (void *)event + length) {
		length = event->header.size;
		size -= length;
		if (!is_wanted(replay, event))
			continue;

		if (event->header.type == PERF_RECORD_COMM)
			__set_bit(event->comm.tid, replay->named);
		else if (is_map(event))
			__set_bit(event->mmap.pid, replay->mapped);

		/* The kernel does not read a file just for its build id. */
		if (symbol_conf.buildid_mmap2 && event->header.type == PERF_RECORD_MMAP2 &&
		    !(event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) && event->mmap2.ino)
			perf_record_mmap2__read_build_id(&event->mmap2, out->machine, false);

		if (records + kept != event)
			memmove(records + kept, event, length);
		kept += length;
	}

	err = replay_output__send(out, records, kept);
	if (err || !out->tool->namespace_events)
		return err;

	replay__for_each_record(event, records, kept) {
		if (event->header.type == PERF_RECORD_COMM && send_namespaces(out, &event->comm))
			return -EIO;
	}

	return 0;
}

static int send_if_missed(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct task_replay *replay = container_of(tool, struct task_replay, tool);
	bool known;

	if (is_map(event))
		known = test_bit(event->mmap.pid, replay->mapped);
	else if (event->header.type == PERF_RECORD_FORK)
		known = test_bit(event->fork.tid, replay->named);
	else if (event->header.type == PERF_RECORD_NAMESPACES)
		known = test_bit(event->namespaces.tid, replay->named);
	else
		known = test_bit(event->comm.tid, replay->named);

	return known ? 0 : replay->out->process(replay->out->tool, event, sample, machine);
}

static int replay_processes(struct evlist *evlist, u32 flags, struct task_replay *replay,
			    u64 *skipped)
{
	struct perf_thread_map *threads = evlist__get_tracking_event(evlist)->core.threads;
	int i, err = 0;

	replay->wanted = bitmap_zalloc(MAX_PIDS);
	if (!replay->wanted)
		return -ENOMEM;

	for (i = 0; i < perf_thread_map__nr(threads); i++)
		__set_bit(perf_thread_map__pid(threads, i), replay->wanted);

	for (i = 0; !err && i < perf_thread_map__nr(threads); i++) {
		if (!test_bit(perf_thread_map__pid(threads, i), replay->named))
			err = replay__run(evlist__tracking_fd(evlist, i), flags, send_batch, replay,
					  skipped);
	}

	bitmap_free(replay->wanted);
	return err;
}

/* Tasks may join a cgroup later, so all are wanted, even if the event would not see them. */
static int replay_beyond_cgroup(struct evsel *tracking, u32 flags, struct task_replay *replay,
				u64 *skipped)
{
	struct perf_event_attr attr = {
		.comm		= 1,
		.mmap2		= 1,
		.mmap_data	= tracking->core.attr.mmap_data,
	};
	int err, fd = kernel_query__open(&attr, -1, perf_cpu_map__cpu(tracking->core.cpus, 0).cpu);

	err = fd < 0 ? -EOPNOTSUPP : replay__run(fd, flags, send_batch, replay, skipped);
	close(fd);
	return err;
}

static u32 task_flags(struct target *target, bool maps)
{
	return PERF_REPLAY_TASKS | (maps ? PERF_REPLAY_MAPS : 0) |
	       (target__has_task(target) ? PERF_REPLAY_PROCESS : 0);
}

int evlist__replay_tasks(struct evlist *evlist, struct target *target, bool maps,
			 const struct replay_output *out)
{
	struct evsel *tracking = evlist__get_tracking_event(evlist);
	struct task_replay replay = { .tool = *out->tool, .out = out };
	int err, fd = evlist__tracking_fd(evlist, 0);
	u32 flags = task_flags(target, maps);
	u64 skipped = 0;

	/* Another event's records have another trailer, and so are no good in a file. */
	if (target__none(target) || (tracking->cgrp && out->write) || !replay__possible(fd, flags))
		return -EOPNOTSUPP;

	replay.named = bitmap_zalloc(MAX_PIDS);
	replay.mapped = bitmap_zalloc(MAX_PIDS);
	if (!replay.named || !replay.mapped)
		err = -ENOMEM;
	else if (target__has_task(target))
		err = replay_processes(evlist, flags, &replay, &skipped);
	else if (tracking->cgrp)
		err = replay_beyond_cgroup(tracking, flags, &replay, &skipped);
	else
		err = replay__run(fd, flags, send_batch, &replay, &skipped);

	if (!err && skipped)
		err = __machine__synthesize_threads(out->machine, &replay.tool, target,
						    evlist->core.threads, send_if_missed, maps,
						    tracking->core.attr.mmap_data, 1);

	bitmap_free(replay.named);
	bitmap_free(replay.mapped);
	return err;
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

	if (!target__has_task(target) ||
	    !replay__possible(evlist__tracking_fd(evlist, 0), task_flags(target, false)))
		return;

	if (evsel__is_dummy_event(tracking))
		evsel__enable(tracking);
	else if (!target->initial_delay)
		evlist__enable(evlist);
}
