// SPDX-License-Identifier: GPL-2.0
/*
 * A pass over a recording that only has to find the files which were mapped as code.
 * It needs no order, no samples, and only one mapping of each file.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "mapped-files.h"
#include "util/data.h"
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

static bool is_first_of_its_file(const struct perf_record_mmap2 *map)
{
	long key = (str_hash(map->filename) * 65599 + map->ino) * 65599 + map->min;

	/* Anonymous memory and memfds stand for the perf map of their process. */
	if (!map->ino || strstr(map->filename, " (deleted)"))
		key = key * 65599 + map->pid;

	return map->prot & PROT_EXEC && hashmap__add(&files, key, 0L) != -EEXIST;
}

static int add_first_map(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	return is_first_of_its_file(&event->mmap2) ? add_map(tool, event, sample, machine) : 0;
}

static bool ends_head(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_SAMPLE ||
	       event->header.type == PERF_RECORD_COMPRESSED ||
	       event->header.type == PERF_RECORD_AUXTRACE || !event->header.size;
}

/* @last is the MMAP2 before, or NULL. */
static bool is_worth_parsing(const union perf_event *event, const struct perf_record_mmap2 *last)
{
	const struct perf_record_mmap2 *map = &event->mmap2;

	if (event->header.type != PERF_RECORD_MMAP2)
		return event->header.type != PERF_RECORD_FORK &&
		       event->header.type != PERF_RECORD_COMM;

	return !last || last->pid != map->pid || last->ino != map->ino || last->prot != map->prot ||
	       strcmp(last->filename, map->filename);
}

/*
 * On a crowded machine, most of a file is the tasks and mappings at its head, and most of
 * those need not even be parsed. Returns the offset of the first record that is left.
 */
static u64 skim_head(struct perf_session *session)
{
	u64 at = session->header.data_offset, end = at + session->header.data_size;
	int fd = perf_data__fd(session->data);
	void *file = mmap(NULL, end, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	struct perf_record_mmap2 *last = NULL;

	if (file == MAP_FAILED)
		return at;

	while (at < end && !ends_head(file + at)) {
		union perf_event *event = file + at;
		u16 size = event->header.size;

		if (is_worth_parsing(event, last) &&
		    perf_session__process_event(session, event, at, session->data->path))
			break;
		if (event->header.type == PERF_RECORD_MMAP2)
			last = &event->mmap2;
		at += size;
	}

	munmap(file, end);
	return at;
}

/* @tool is @session's. */
int perf_session__process_mapped_files(struct perf_session *session, struct perf_tool *tool)
{
	struct perf_header *header = &session->header;
	u64 offset = header->data_offset, size = header->data_size;
	struct perf_tool whole = *tool;
	int err;

	hashmap__init(&files, hash_file, same_file, NULL);
	add_map = whole.mmap2;
	perf_tool__init(tool, /*ordered_events=*/false);
	tool->mmap = whole.mmap;
	tool->mmap2 = add_first_map;

	header->data_offset = skim_head(session);
	header->data_size = offset + size - header->data_offset;
	err = header->data_size ? perf_session__process_events(session) : 0;

	header->data_offset = offset;
	header->data_size = size;
	*tool = whole;
	hashmap__clear(&files);
	return err;
}
