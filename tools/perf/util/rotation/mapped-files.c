// SPDX-License-Identifier: GPL-2.0
/*
 * A pass over a recording that only has to find the files which were mapped as code.
 * It needs no order, no samples, and only one mapping of each file.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "mapped-files.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/session.h"
#include "util/tool.h"

/* The tool is the caller's, so it cannot lead back here; there is one pass at a time. */
static struct hashmap files;
static event_op add_map;

static size_t hash_file(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool same_file(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static int first_map_of_file(const struct perf_tool *tool, union perf_event *event,
			     struct perf_sample *sample, struct machine *machine)
{
	const struct perf_record_mmap2 *map = &event->mmap2;
	long key = (str_hash(map->filename) * 65599 + map->ino) * 65599 + map->min;

	/* Anonymous memory and memfds stand for the perf map of their process. */
	if (!map->ino || strstr(map->filename, " (deleted)"))
		key = key * 65599 + map->pid;

	if (!(map->prot & PROT_EXEC) || hashmap__add(&files, key, 0L) == -EEXIST)
		return 0;

	return add_map(tool, event, sample, machine);
}

/* @tool is @session's. */
int perf_session__process_mapped_files(struct perf_session *session, struct perf_tool *tool)
{
	struct perf_tool whole = *tool;
	int err;

	hashmap__init(&files, hash_file, same_file, NULL);
	add_map = whole.mmap2;
	perf_tool__init(tool, /*ordered_events=*/false);
	tool->mmap = whole.mmap;
	tool->mmap2 = first_map_of_file;

	err = perf_session__process_events(session);

	*tool = whole;
	hashmap__clear(&files);
	return err;
}
