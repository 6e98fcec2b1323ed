// SPDX-License-Identifier: GPL-2.0
/*
 * A pass over a recording that only has to find the DSOs that were hit.
 *
 * Most of what existed at the start is never sampled, yet making a thread reads
 * /proc and making a map searches the DSOs. So the maps of a process are put
 * aside until it does something, and its other threads are made as they appear.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lazy-maps.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"
#include "util/tool.h"
#include "util/vdso.h"

/* A process that was there at the start, and those of its records that are still to do. */
struct idle_process {
	void *records;
	size_t size, allocated;
};

/* The tool is the caller's, so it cannot lead back here; there is one pass at a time. */
static struct lazy_pass {
	struct perf_tool eager;
	struct hashmap processes;
	bool seen_vdso[2];
} lazy;

static size_t hash_pid(long pid, void *ctx __maybe_unused)
{
	return pid;
}

static bool same_pid(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static struct idle_process *find_process(long pid)
{
	struct idle_process *process;

	return hashmap__find(&lazy.processes, pid, &process) ? process : NULL;
}

static int catch_up(const struct perf_tool *tool, struct machine *machine, pid_t pid)
{
	struct idle_process *process = find_process(pid);
	int err = 0;

	if (!process || !process->size)
		return 0;

	for (union perf_event *event = process->records;
	     (void *)event < process->records + process->size;
	     event = (void *)event + event->header.size)
		err |= perf_tool__process_synth_event(tool, event, machine, perf_event__process);

	free(process->records);
	*process = (struct idle_process){};
	return err;
}

static int put_aside(union perf_event *event)
{
	struct idle_process *process = find_process((pid_t)event->mmap.pid);
	size_t size = event->header.size;

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process ||
		    hashmap__add(&lazy.processes, (long)(pid_t)event->mmap.pid, process)) {
			free(process);
			return -ENOMEM;
		}
	}

	if (process->size + size > process->allocated) {
		size_t allocated = 2 * (process->size + size);
		void *records = realloc(process->records, allocated);

		if (!records)
			return -ENOMEM;
		process->records = records;
		process->allocated = allocated;
	}

	memcpy(process->records + process->size, event, size);
	process->size += size;
	return 0;
}

/* The build id of a vdso is recorded even without a hit. There is one for each word size. */
static bool is_new_vdso(const union perf_event *event, const char *name)
{
	bool *seen = &lazy.seen_vdso[event->mmap.start > UINT32_MAX];

	if (*seen || !is_vdso_map(name))
		return false;

	*seen = true;
	return true;
}

static int lazy_mmap(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	bool mmap2 = event->header.type == PERF_RECORD_MMAP2;

	if (!sample->time && sample->cpumode == PERF_RECORD_MISC_USER &&
	    !is_new_vdso(event, mmap2 ? event->mmap2.filename : event->mmap.filename))
		return put_aside(event);

	return catch_up(tool, machine, event->mmap.pid) ?:
	       (mmap2 ? lazy.eager.mmap2 : lazy.eager.mmap)(tool, event, sample, machine);
}

static int lazy_sample(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample, struct machine *machine)
{
	bool in_user = sample->cpumode == PERF_RECORD_MISC_USER || sample->callchain ||
		       sample->user_stack.size;

	if (in_user && catch_up(tool, machine, sample->pid))
		return -1;

	return lazy.eager.sample(tool, event, sample, machine);
}

static int lazy_fork(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	if (event->header.misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;

	/* The child inherits its parent's maps, and not those of an earlier owner of its pid. */
	return catch_up(tool, machine, event->fork.ppid) ?:
	       catch_up(tool, machine, event->fork.pid) ?:
	       lazy.eager.fork(tool, event, sample, machine);
}

/* A thread that appears later finds the maps through its leader, even one that has exited. */
static int lazy_exit(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	if (event->fork.pid == event->fork.tid && find_process((pid_t)event->fork.pid))
		return 0;

	return lazy.eager.exit(tool, event, sample, machine);
}

static int lazy_name(const struct perf_tool *tool __maybe_unused,
		     union perf_event *event __maybe_unused,
		     struct perf_sample *sample __maybe_unused,
		     struct machine *machine __maybe_unused)
{
	return 0;
}

/* @tool is @session's. Threads get neither their names nor their namespaces. */
int perf_session__process_events_lazily(struct perf_session *session, struct perf_tool *tool)
{
	struct hashmap_entry *entry;
	size_t bucket;
	int err;

	lazy = (struct lazy_pass){ .eager = *tool };
	hashmap__init(&lazy.processes, hash_pid, same_pid, NULL);
	tool->sample	 = lazy_sample;
	tool->mmap	 = lazy_mmap;
	tool->mmap2	 = lazy_mmap;
	tool->fork	 = lazy_fork;
	tool->exit	 = lazy_exit;
	tool->comm	 = lazy_name;
	tool->namespaces = lazy_name;

	err = perf_session__process_events(session);

	*tool = lazy.eager;
	hashmap__for_each_entry((&lazy.processes), entry, bucket) {
		struct idle_process *process = entry->pvalue;

		free(process->records);
		free(process);
	}
	hashmap__clear(&lazy.processes);
	return err;
}
