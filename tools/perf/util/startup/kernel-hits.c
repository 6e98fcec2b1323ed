// SPDX-License-Identifier: GPL-2.0
/*
 * A pass over a recording whose programs have their notes already. It only has to find
 * which of the kernel's code was hit, and so makes neither threads nor maps of the tasks.
 */
#include <sys/mman.h>

#include "util/data.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/names/file-note.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"
#include "util/util.h"
#include "util/vdso.h"

/* The tool is the caller's, so it cannot lead back here; there is one pass at a time. */
static struct perf_tool whole;

/* A 32-bit program has a vdso of its own, and perf tells which by the program's file. */
static bool is_needed(const struct perf_record_mmap2 *map, struct machine *machine)
{
	if ((map->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return true;
	if (map->start > UINT32_MAX || !map->ino)
		return map->start <= UINT32_MAX && is_vdso_map(map->filename);

	for (struct file_history *file = machine->histories; file; file = file->next) {
		const struct dso_id *id = dso__id(file->first);

		if (id->ino == map->ino && id->maj == map->maj && id->min == map->min &&
		    id->ino_generation == map->ino_generation &&
		    !strcmp(dso__long_name(file->first), map->filename))
			return dso__fate(file->first) == FILE_COPIED;
	}

	return false;
}

static int add_if_needed(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	return is_needed(&event->mmap2, machine) ? whole.mmap2(tool, event, sample, machine) : 0;
}

static int ignore(const struct perf_tool *tool __maybe_unused,
		  union perf_event *event __maybe_unused, struct perf_sample *sample __maybe_unused,
		  struct machine *machine __maybe_unused)
{
	return 0;
}

static bool ends_head(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_SAMPLE ||
	       event->header.type == PERF_RECORD_FINISHED_INIT ||
	       event->header.type == PERF_RECORD_COMPRESSED ||
	       event->header.type == PERF_RECORD_COMPRESSED2 ||
	       event->header.type == PERF_RECORD_AUXTRACE || !event->header.size;
}

static bool is_worth_parsing(const union perf_event *event, struct machine *machine)
{
	if (event->header.type == PERF_RECORD_MMAP2)
		return is_needed(&event->mmap2, machine);

	return event->header.type != PERF_RECORD_FORK && event->header.type != PERF_RECORD_COMM;
}

/*
 * On a crowded machine, most of a file is the tasks and mappings at its head, and most of
 * those need not even be parsed. Returns the offset of the first record that is left.
 */
static u64 skim_head(struct perf_session *session, void *file, u64 at, u64 end)
{
	while (at < end && !ends_head(file + at)) {
		union perf_event *event = file + at;
		u16 size = event->header.size;

		if (is_worth_parsing(event, &session->machines.host) &&
		    perf_session__process_event(session, event, at, session->data->path))
			break;
		at += size;
	}

	return at;
}

/* @tool is @session's. */
static int find_kernel_hits(struct perf_session *session, struct perf_tool *tool)
{
	struct perf_header *header = &session->header;
	u64 offset = header->data_offset, size = header->data_size;
	void *file = mmap(NULL, offset + size, PROT_READ | PROT_WRITE, MAP_PRIVATE,
			  perf_data__fd(session->data), 0);
	int err;

	whole = *tool;
	tool->mmap2 = add_if_needed;
	tool->fork = ignore;
	tool->exit = ignore;
	tool->comm = ignore;
	tool->namespaces = ignore;

	/* A folder of files is read through offsets of its own. */
	if (file != MAP_FAILED && !session->data->dir.nr)
		header->data_offset = skim_head(session, file, offset, offset + size);
	header->data_size = offset + size - header->data_offset;
	err = perf_session__process_events(session);

	if (file != MAP_FAILED)
		munmap(file, offset + size);
	header->data_offset = offset;
	header->data_size = size;
	*tool = whole;
	return err;
}

/* Unless there are to be no build ids, the files of user code are known by then. */
static int configure(void)
{
	if (!recorder.no_buildid && !perf_guest)
		recorder.find_hits = find_kernel_hits;
	return 0;
}

const struct record_part kernel_hits_part = {
	.configure = configure,
};
