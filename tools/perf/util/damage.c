// SPDX-License-Identifier: GPL-2.0
/*
 * Making the most of a recording that is truncated or damaged.
 *
 * Damage is not returned as an error, since a command that sees one prints
 * nothing. It is reported here, and becomes the exit status once the command
 * has shown what there was to read.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/bitmap.h>
#include <linux/zalloc.h>

#include "damage.h"
#include "data.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "session.h"
#include "trace-event.h"
#include "util.h"

#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

/* One fault can spoil every record after it. */
#define MAX_REPORTS	5

static u64 nr_reports;

void damage__report(const char *path, unsigned long long offset, const char *fmt, ...)
{
	char fault[256];
	va_list args;

	if (++nr_reports > MAX_REPORTS && verbose <= 0) {
		if (nr_reports == MAX_REPORTS + 1)
			pr_err("There is more damage, which -v lists.\n");
		return;
	}

	va_start(args, fmt);
	vsnprintf(fault, sizeof(fault), fmt, args);
	va_end(args);

	pr_err("%s: truncated or damaged at offset %#llx (%llu): %s\n",
	       path, offset, offset, fault);
}

bool damage__found(void)
{
	return nr_reports;
}

/* @path and @offset are those that the session passes along with a record. */
void perf_session__bad_record(struct perf_session *session, const char *path, u64 offset,
			      const char *fault)
{
	/* In a pipe, it counts from the first record. */
	if (session->data && perf_data__is_pipe(session->data)) {
		offset += sizeof(struct perf_pipe_file_header);
		path = session->data->path;
	}

	damage__report(path ?: "-", offset, "the record %s", fault);
}

/* If not, there is no telling where the next record starts. */
bool perf_session__record_fits(struct perf_session *session, const char *path, u64 offset,
			       const struct perf_event_header *header, u64 left)
{
	const char *fault;

	if (header->size < sizeof(*header))
		fault = "has an impossible size";
	/* A type that high could still be a new one, but it would be aligned. */
	else if (!header->type || (header->type > UINT16_MAX && header->size % sizeof(u64)))
		fault = "has an impossible type";
	else if (header->size > left)
		fault = "is cut short";
	else
		return true;

	perf_session__bad_record(session, path, offset, fault);
	return false;
}

/* The same for the @left bytes at @raw, which are as the file has them. */
bool perf_session__next_record_fits(struct perf_session *session, const char *path, u64 offset,
				    const void *raw, u64 left)
{
	struct perf_event_header header;

	if (left < sizeof(header)) {
		perf_session__bad_record(session, path, offset, "is cut short");
		return false;
	}

	memcpy(&header, raw, sizeof(header));
	if (session->header.needs_swap)
		perf_event_header__bswap(&header);

	return perf_session__record_fits(session, path, offset, &header, left);
}

static bool lies_within(u64 offset, u64 size, u64 end)
{
	return offset <= end && size <= end - offset;
}

/* Trims the session's idea of a file to what is there. Fails if that is too little. */
int perf_session__check_extent(struct perf_session *session, const struct perf_file_header *file)
{
	struct perf_header *header = &session->header;
	struct perf_data *data = session->data;
	u64 end = data->file.size;
	u64 table_size = bitmap_weight(header->adds_features, HEADER_FEAT_BITS) *
			 sizeof(struct perf_file_section);

	if (file->attrs.size < file->attr_size || file->data.offset > end ||
	    !lies_within(file->attrs.offset, file->attrs.size, end)) {
		damage__report(data->file.path, min_t(u64, file->attrs.offset, end),
			       "the events are not described");
		return -EINVAL;
	}

	if (!header->data_size) {
		damage__report(data->file.path, end, "the recording was never finished");
		header->data_size = end - header->data_offset;
	} else if (!lies_within(header->data_offset, header->data_size, end)) {
		damage__report(data->file.path, end, "the file ends before its records do");
		header->data_size = end - header->data_offset;
	} else if (!lies_within(header->feat_offset, table_size, end)) {
		damage__report(data->file.path, end, "the file ends before its features");
	} else {
		return 0;
	}

	if (perf_header__has_feat(header, HEADER_DIR_FORMAT) && perf_data__is_dir(data))
		data->dir.version = PERF_DIR_VERSION;

	header->feat_offset = end;
	bitmap_zero(header->adds_features, HEADER_FEAT_BITS);
	return 0;
}

#ifdef HAVE_LIBTRACEEVENT
static struct tep_event *add_empty_format(struct trace_event *tevent, int id, bool swapped)
{
	char system[] = "unknown", text[256];
	u16 free_id = id;
	int len;

	if (!tevent->pevent) {
		if (trace_event__init(tevent))
			return NULL;

		tep_set_local_bigendian(tevent->pevent, host_is_bigendian());
		tep_set_file_bigendian(tevent->pevent, host_is_bigendian() != swapped);
	}

	/* The parser would not take every id that a damaged attr can have. */
	while (tep_find_event(tevent->pevent, free_id) && free_id < UINT16_MAX)
		free_id++;

	len = scnprintf(text, sizeof(text), "name: tracepoint_%u\nID: %u\nformat:\n%s\n\n\n%s\n",
			id, free_id, "\tfield:u16 common_type;\toffset:0;\tsize:2;\tsigned:0;",
			"print fmt: \"[format lost]\"");
	parse_event_file(tevent->pevent, text, len, system);
	return tep_find_event(tevent->pevent, free_id);
}

/* perf stat record stores no formats, since its events have no samples. */
static bool only_counts(const struct perf_event_attr *attr)
{
	return !attr->sample_period && !(attr->sample_type & PERF_SAMPLE_TID);
}

/*
 * Tools take it for granted that a tracepoint has a format, and that one of a
 * given name has certain fields. So one without gets an empty format and loses
 * its name. @offset is where the formats should have been.
 */
void perf_session__cover_lost_formats(struct perf_session *session, u64 offset)
{
	struct trace_event *tevent = &session->tevent;
	struct evsel *evsel;
	bool lost = false;

	evlist__for_each_entry(session->evlist, evsel) {
		int id = evsel->core.attr.config;
		struct tep_event *format;

		if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT || evsel->tp_format)
			continue;

		format = tevent->pevent ? tep_find_event(tevent->pevent, id) : NULL;
		if (!format) {
			format = add_empty_format(tevent, id, session->header.needs_swap);
			if (!only_counts(&evsel->core.attr)) {
				lost = true;
				zfree(&evsel->name);
			}
		}

		/* The usual assignment of formats stops at the first that is missing. */
		evsel->tp_format = format;
		if (format && !evsel->name &&
		    asprintf(&evsel->name, "%s:%s", format->system, format->name) < 0)
			evsel->name = NULL;
	}

	if (lost)
		damage__report(session->data->path, offset, "tracepoint formats are missing");
}
#endif
