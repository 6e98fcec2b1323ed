// SPDX-License-Identifier: GPL-2.0
/*
 * The way of a record to the file: who sees it, and whether it is put aside, held or compressed.
 */
#include <errno.h>
#include <stdlib.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "recorder.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/header.h"
#include "util/mmap.h"
#include "util/record.h"

/* For all that is about to be written. Returns 1 if the file is not to get it, or an error. */
int record_output__divert(struct record_output *out, void *records, size_t size)
{
	int err = out->route == ROUTE_TO_FILE ? 0 : strbuf_add(&out->head, records, size);

	if (err || out->route == ROUTE_TO_HEAD)
		return err ?: 1;

	return out->hold ? strbuf_add(out->hold, records, size) ?: 1 : 0;
}

void record_output__exit(struct record_output *out)
{
	strbuf_release(&out->head);
	if (out->scratch)
		free(out->scratch->data);
	free(out->scratch);
}

static int show_live(void *records, size_t size)
{
	recorder__tell(see, records, size, true);
	return recorder.output.filter ? recorder.output.filter(records, size) : 0;
}

/* For all that is read from the ring @map. Without that, it is for the caller to write. */
int recorder__take(struct record_splitter *splitter, struct mmap *map, void *piece, size_t size)
{
	int err = record_splitter__feed(splitter, piece, size, show_live);

	if (err || !map || recorder.output.filter)
		return err;

	return recorder.ops->write(recorder.tool, recorder.output.hold ? NULL : map, piece, size);
}

/* Uncompressed, and unseen by the parts. */
int recorder__write(void *records, size_t size)
{
	return recorder.ops->write(recorder.tool, NULL, records, size);
}

static struct mmap *new_scratch(void)
{
	struct mmap *scratch = calloc(1, sizeof(*scratch));

	if (!scratch)
		return NULL;

	scratch->core.mask = evlist__core(recorder.evlist)->mmap_len - page_size - 1;
	scratch->data = malloc(mmap__mmap_len(scratch));
	if (scratch->data)
		return scratch;

	free(scratch);
	return NULL;
}

/* The same, but compressed if that was asked for. */
int recorder__pack(void *records, size_t size)
{
	struct record_output *out = &recorder.output;
	size_t piece;
	int err = 0;

	if (!size)
		return 0;
	if (out->hold || !recorder.opts->comp_level)
		return recorder__write(records, size);

	out->scratch = out->scratch ?: new_scratch();
	if (!out->scratch)
		return -ENOMEM;

	/* What is compressed may grow. Readers give each piece as much room as a ring has. */
	piece = (out->scratch->core.mask + 1) / 2;
	for (size_t at = 0; !err && at < size; at += piece)
		err = recorder.ops->write(recorder.tool, out->scratch, records + at,
					  min(piece, size - at));

	return err;
}

/* For each file but the first. With its header written at once, it survives a kill. */
int recorder__start_file(void)
{
	struct record_output *out = &recorder.output;
	int err;

	out->head_size = out->head.len;
	err = recorder__call(start_file, false) ?:
	      perf_session__write_header(recorder.session, recorder.evlist,
					 perf_data__fd(recorder.data), false) ?:
	      recorder__write(out->head.buf, out->head.len);
	strbuf_release(&out->head);
	return err;
}

int recorder__add_records(const struct perf_tool *tool __maybe_unused, void *records, size_t size)
{
	recorder__tell(see, records, size, false);
	return recorder__write(records, size);
}

int recorder__add_record(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample __maybe_unused,
			 struct machine *machine __maybe_unused)
{
	return recorder__add_records(tool, event, event->header.size);
}
