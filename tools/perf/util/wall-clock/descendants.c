// SPDX-License-Identifier: GPL-2.0
/*
 * The children that a target has already. A server's first process often only waits for them.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/threadmap.h>
#include <linux/bitmap.h>
#include <linux/perf_replay.h>
#include <perf/threadmap.h>

#include "record.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/inject/query.h"
#include "util/record.h"
#include "util/replay/replay.h"

/* PID_MAX_LIMIT */
#define MAX_TIDS	(4 << 20)

static int mark_threads(void *records, size_t size, void *tids)
{
	pid_t self = getpid();

	for_each_record(event, records, size) {
		if (event->header.type == PERF_RECORD_FORK && (pid_t)event->fork.pid != self)
			__set_bit(event->fork.tid, tids);
	}

	return 0;
}

/* Returns how many threads this user may not see. A target that is gone has no descendants. */
static u64 mark_descendants(const char *pids, unsigned long *tids)
{
	int fd = inject_query__open(&(struct perf_event_attr){ .task = 1 }, 0, -1);
	u64 hidden = 0;

	for (const char *next = pids; next; next = strchr(next + 1, ',')) {
		struct perf_replay arg = {
			.flags	= PERF_REPLAY_TASKS | PERF_REPLAY_BY_PID | PERF_REPLAY_DESCENDANTS,
			.pid	= atoi(next + (*next == ',')),
		};

		if (arg.pid && !replay__run_with(fd, &arg, mark_threads, tids))
			hidden += arg.skipped;
	}

	close(fd);
	return hidden;
}

/* Once the events have the threads of the target. Those that exit meanwhile are ignored. */
int wall_clock__add_descendants(struct wall_clock *wall, const struct record_opts *opts)
{
	struct perf_thread_map *threads = NULL;
	struct perf_evlist *evlist;
	unsigned long *tids;
	int tid, nr = 0;

	if (!wall->evsel || !opts->target.pid || opts->no_inherit)
		return 0;

	evlist = evlist__core(wall->evsel->evlist);
	tids = bitmap_zalloc(MAX_TIDS);
	if (!tids)
		return -ENOMEM;

	for (int i = 0; i < perf_thread_map__nr(evlist->threads); i++)
		__set_bit(perf_thread_map__pid(evlist->threads, i), tids);
	if (mark_descendants(opts->target.pid, tids))
		pr_warning("Descendants that run as other users are left out. They need CAP_SYS_PTRACE.\n");

	threads = perf_thread_map__new_array(bitmap_weight(tids, MAX_TIDS), NULL);
	if (threads) {
		for_each_set_bit(tid, tids, MAX_TIDS)
			perf_thread_map__set_pid(threads, nr++, tid);
		perf_evlist__set_maps(evlist, evlist->user_requested_cpus, threads);
	}

	perf_thread_map__put(threads);
	bitmap_free(tids);
	return nr ? 0 : -ENOMEM;
}
