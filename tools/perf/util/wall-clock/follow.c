// SPDX-License-Identifier: GPL-2.0
/*
 * Adding a process to a wall-clock profile that is under way. It gets events like those of
 * the target, which write to the same rings, and so it is in the scope of every later look.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/perf_replay.h>
#include <perf/cpumap.h>

#include "record.h"
#include "util/eh-frame/mode.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/rlimit.h"
#include "util/stuck-task.h"

struct follower {
	struct wall_clock *wall;
	size_t threads;
	int err;
};

/* The descriptor stays open until perf exits. */
static int open_event(struct evsel *evsel, u32 tid, int cpu, int ring)
{
	enum rlimit_action action = NO_CHANGE;
	struct perf_event_attr attr = evsel->core.attr;
	int fd;

	attr.disabled = 1;
	do {
		fd = stuck_task__open_event(&attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	} while (fd < 0 && errno == EMFILE && rlimit__increase_nofile(&action));

	if (fd < 0 || eh_frame__ask(evsel, fd) || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring) ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return -errno;

	return 0;
}

static int open_events(struct evlist *evlist, u32 tid)
{
	struct evsel *first = evlist__first(evlist), *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		for (int i = 0; !err && i < (int)perf_cpu_map__nr(first->core.cpus); i++)
			err = open_event(evsel, tid, perf_cpu_map__cpu(first->core.cpus, i).cpu,
					 *(int *)xyarray__entry(first->core.fd, i, 0));
	}

	return err;
}

static int open_threads(void *records, size_t size, void *data)
{
	struct follower *follower = data;

	for_each_record(event, records, size) {
		int err;

		if (event->header.type != PERF_RECORD_FORK ||
		    wall_ledger__knows(&follower->wall->ledger, event->fork.tid))
			continue;

		err = open_events(follower->wall->evsel->evlist, event->fork.tid);
		follower->threads += !err;
		follower->err = follower->err ?: err == -ESRCH ? 0 : err;
	}

	return 0;
}

/* A reader would give the process its parent's maps. */
static bool is_no_fork(union perf_event *event, void *data __maybe_unused)
{
	return event->header.type != PERF_RECORD_FORK;
}

static int write_names(void *records, size_t size, void *data __maybe_unused)
{
	return recorder__add_records(recorder.tool, records,
				     replay__filter(records, size, is_no_fork, NULL));
}

/* Unlike replay__run_with(), this says nothing if the process has gone. */
static int replay_process(struct wall_clock *wall, u32 pid, u32 flags, replay_batch_fn fn,
			  void *data)
{
	u64 records[PERF_REPLAY_BATCH_MAX / sizeof(u64)];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= flags | PERF_REPLAY_TASKS | PERF_REPLAY_BY_PID,
		.buf		= (uintptr_t)records,
		.buf_size	= sizeof(records),
		.pid		= pid,
	};
	int fd = evlist__tracking_fd(wall->evsel->evlist, 0), err = 0;

	while (!err && arg.stage != PERF_REPLAY_STAGE_DONE)
		err = ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg) ? -errno : fn(records, arg.used, data);

	return err;
}

int wall_clock__follow(struct wall_clock *wall, u32 pid)
{
	struct follower follower = { .wall = wall };
	int err = replay_process(wall, pid, 0, open_threads, &follower);

	if (!follower.threads)
		return err ?: follower.err ?: -ESRCH;

	wall->has_guests = true;
	wall->ledger.lacks_stack = true;
	return replay_process(wall, pid, PERF_REPLAY_MAPS, write_names, NULL) ?: follower.err;
}

/* The file does not list the ids of those events. */
void wall_clock__adopt(struct wall_clock *wall, union perf_event *event)
{
	size_t words = event->header.size / sizeof(u64) - 1;
	__u64 *id = &event->sample.array[event->header.type == PERF_RECORD_SAMPLE ? 0 : words - 1];

	if (!evlist__id2sid(wall->evsel->evlist, *id))
		*id = wall->evsel->core.id[0];
}
