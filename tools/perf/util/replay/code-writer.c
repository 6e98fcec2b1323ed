// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the maps that the kernel states for its own code to a recording.
 *
 * They come as MMAP2 records named "[module]". Other readers know only what perf
 * has always written: an MMAP, unless --buildid-mmap, with the module's path. So
 * they go through an event of their own, not the recording's rings, and are
 * converted. Finding a path means listing /lib/modules, which is put off until
 * the end, and done only for modules that were hit, wherever that will be known.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <api/fd/array.h>
#include <internal/lib.h>
#include <linux/perf_inject.h>
#include <linux/perf_replay.h>
#include <linux/ring_buffer.h>

#include "code-writer.h"
#include "module-files.h"
#include "module-maps.h"
#include "util/build-id.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/envelope.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/inject/query.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"

/* Room for some 150 maps, for the time that it takes perf to wake up. */
#define RING_PAGES	4
/* perf reads no more than this of a module's path. */
#define PATH_ROOM	256

struct unnamed_module {
	struct list_head node;
	/* Of the MMAP's name, in the file. */
	off_t offset;
	struct build_id bid;
	char name[];
};

/* After evlist__config(), and before the rings are mapped, which settles what is polled. */
int code_writer__open(struct code_writer *writer)
{
	const struct perf_event_attr *first = &evlist__first(writer->evlist)->core.attr;
	struct perf_event_attr attr = {
		.sample_type		= PERF_SAMPLE_TIME,
		.sample_id_all		= 1,
		.use_clockid		= first->use_clockid,
		.clockid		= first->clockid,
		.watermark		= 1,
		.wakeup_watermark	= 1,
	};

	INIT_LIST_HEAD(&writer->unnamed);
	if (!replay_kernel_maps)
		return 0;

	writer->fd = inject_query__open(&attr, 0, -1);
	writer->opened = true;
	writer->ring = mmap(NULL, (1 + RING_PAGES) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    writer->fd, 0);
	if (writer->ring == MAP_FAILED) {
		pr_warning("Modules that are loaded from now on will have no names: %m\n");
		writer->ring = NULL;
		return 0;
	}

	if (symbol_conf.use_modules && !evlist__exclude_kernel(writer->evlist) &&
	    ioctl(writer->fd, PERF_EVENT_IOC_INJECT, PERF_INJECT_MODULE_MAPS))
		pr_debug("The kernel does not announce modules: %m\n");

	return min(perf_evlist__add_pollfd(evlist__core(writer->evlist), writer->fd, NULL, POLLIN,
					   fdarray_flag__nonfilterable |
					   fdarray_flag__non_perf_event), 0);
}

static int write_map_id(struct code_writer *writer, const struct perf_record_mmap2 *map)
{
	struct perf_record_map_id id = {
		.header		= { .type = PERF_RECORD_MAP_ID, .size = sizeof(id) },
		.start		= map->start,
		.build_id_size	= map->build_id_size,
	};

	memcpy(id.build_id, map->build_id, sizeof(id.build_id));
	return perf_event__synthesize_wrapped(writer->out.tool, &id, writer->out.process);
}

/* The MMAP of @map is the next thing to be written. */
static int leave_unnamed(struct code_writer *writer, const struct perf_record_mmap2 *map)
{
	struct unnamed_module *module = calloc(1, sizeof(*module) + strlen(map->filename) + 1);

	if (!module)
		return -ENOMEM;

	module->offset = lseek(perf_data__fd(writer->session->data), 0, SEEK_CUR) +
			 offsetof(struct perf_record_mmap, filename);
	build_id__init(&module->bid, map->build_id, map->build_id_size);
	memcpy(module->name, map->filename, strlen(map->filename));
	list_add_tail(&module->node, &writer->unnamed);
	return 0;
}

static const char *path_now(struct code_writer *writer, const struct perf_record_mmap2 *map)
{
	struct build_id bid = {};

	build_id__init(&bid, map->build_id, map->build_id_size);
	return machine__find_module_file(writer->out.machine, map->filename, &bid) ?: map->filename;
}

/* @record has @size bytes, and room for the trailer that the recording's records have. */
static int write_with_trailer(struct code_writer *writer, void *record, size_t size,
			      const union perf_event *stated)
{
	const struct perf_event_attr *attr = &evlist__first(writer->evlist)->core.attr;
	/* An id of 0 stands for the first event. The time is all that the stated trailer has. */
	struct perf_sample trailer = { .time = ((u64 *)stated)[stated->header.size / 8 - 1] };
	struct perf_event_header *header = record;

	if (attr->sample_id_all)
		size += perf_event__synthesize_id_sample(record + size, attr->sample_type,
							 &trailer);
	header->size = size;
	return replay_output__send(&writer->out, record, size);
}

static int write_ksymbol(struct code_writer *writer, const union perf_event *stated)
{
	size_t size = stated->header.size - sizeof(u64);
	union perf_event copy;

	replay__note_ksymbol(stated);
	memcpy(&copy, stated, size);
	return write_with_trailer(writer, &copy, size, stated);
}

static int write_map(struct code_writer *writer, union perf_event *stated)
{
	const struct perf_record_mmap2 *map = &stated->mmap2;
	bool plain = symbol_conf.no_buildid_mmap2, module = perf_event__is_module_map(stated);
	bool later = plain && module && writer->hits_known;
	const char *name = module && !later ? path_now(writer, map) : map->filename;
	size_t head = plain ? offsetof(struct perf_record_mmap, filename) :
			      offsetof(struct perf_record_mmap2, filename);
	size_t size = head + (later ? PATH_ROOM : PERF_ALIGN(strlen(name) + 1, sizeof(u64)));
	/* The second is room for a trailer. */
	struct perf_record_mmap2 copy[2];
	void *record = copy;

	memset(record, 0, size);
	memcpy(record, map, head);
	memcpy(record + head, name, strlen(name));
	if (module && writer->hear_module)
		writer->hear_module(map);

	if (plain) {
		copy->header.type = PERF_RECORD_MMAP;
		copy->header.misc = PERF_RECORD_MISC_KERNEL;
		if (write_map_id(writer, map) || (later && leave_unnamed(writer, map)))
			return -EIO;
	}

	return write_with_trailer(writer, record, size, stated);
}

static int write_maps(void *records, size_t size, void *writer)
{
	for_each_record(event, records, size) {
		if (event->header.type == PERF_RECORD_LOST)
			pr_warning("Modules were loaded too fast to follow, and some have no names.\n");
		else if (event->header.type == PERF_RECORD_KSYMBOL ? write_ksymbol(writer, event) :
								     write_map(writer, event))
			return -EIO;
	}

	return 0;
}

/* Returns -EOPNOTSUPP, having done nothing, if /proc has to serve instead. */
int code_writer__replay(struct code_writer *writer)
{
	const struct record_opts *opts = writer->opts;
	u32 flags = PERF_REPLAY_KERNEL | (symbol_conf.use_modules ? PERF_REPLAY_MODULES : 0);

	if (!writer->opened || !replay__possible(writer->fd, flags))
		return -EOPNOTSUPP;

	if (!opts || !opts->no_bpf_event)
		flags |= PERF_REPLAY_BPF;
	/* A decoder of traces needs their instructions, which only a copy of kcore has. */
	if (!(opts && opts->text_poke) && replay__possible(writer->fd, PERF_REPLAY_STUBS))
		flags |= PERF_REPLAY_STUBS;

	return replay__run(writer->fd, flags, write_maps, writer);
}

/* Before the other rings are read, so that no map is in a later round than its samples. */
int code_writer__poll(struct code_writer *writer)
{
	struct perf_event_mmap_page *ring = writer->ring;
	size_t size = ring ? ring_buffer_read_head(ring) - ring->data_tail : 0;
	u64 *records;
	int err;

	if (!size)
		return 0;

	records = malloc(size);
	if (!records)
		return -ENOMEM;

	for (size_t at = 0; at < size; at += sizeof(u64))
		records[at / sizeof(u64)] = *(u64 *)((void *)ring + ring->data_offset +
						     (ring->data_tail + at) % ring->data_size);
	ring_buffer_write_tail(ring, ring->data_tail + size);

	err = write_maps(records, size, writer);
	free(records);
	return err;
}

static int name_if_hit(struct dso *dso, void *data)
{
	struct code_writer *writer = data;
	const char *path = dso__long_name(dso);
	struct unnamed_module *module;

	if (!dso__hit(dso) || !dso__is_kmod(dso) || path[0] != '/' || strlen(path) >= PATH_ROOM)
		return 0;

	list_for_each_entry(module, &writer->unnamed, node) {
		if (strcmp(module->name, dso__short_name(dso)) ||
		    (dso__has_build_id(dso) && !dso__build_id_equal(dso, &module->bid)))
			continue;

		if (pwrite(perf_data__fd(writer->session->data), path, strlen(path) + 1,
			   module->offset) < 0)
			pr_debug("Cannot write the path of %s: %m\n", module->name);
	}

	return 0;
}

static void forget_unnamed(struct code_writer *writer)
{
	struct unnamed_module *module, *next;

	list_for_each_entry_safe(module, next, &writer->unnamed, node)
		free(module);
	INIT_LIST_HEAD(&writer->unnamed);
}

/* After the pass for build ids, which has found the files. */
void code_writer__name_hits(struct code_writer *writer)
{
	dsos__for_each_dso(&writer->out.machine->dsos, name_if_hit, writer);
	forget_unnamed(writer);
}

void code_writer__close(struct code_writer *writer)
{
	if (!writer->opened)
		return;

	forget_unnamed(writer);
	if (writer->ring)
		munmap(writer->ring, (1 + RING_PAGES) * page_size);
	close(writer->fd);
}
