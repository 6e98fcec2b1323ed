// SPDX-License-Identifier: GPL-2.0
/*
 * A pipe starts with records that say what a file has in its header. Read them
 * when it is opened, so that tools can set themselves up as they do for a file.
 */
#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>

#include "pipe-header.h"
#include "util/bad-recordings/feature-layout.h"
#include "util/bad-recordings/lost-formats.h"
#include "util/bad-recordings/report.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/session.h"
#include "util/tool.h"

/* What has been taken from the pipe and not yet processed, as it was there. */
struct backlog {
	char *buf;
	size_t size;
};

/* Returns 1 if all @size bytes were there, 0 if not, or an error. */
static int backlog__read(struct backlog *log, struct perf_data *data, size_t size)
{
	char *buf = realloc(log->buf, log->size + size + 1);
	ssize_t n;

	if (!buf)
		return -ENOMEM;

	log->buf = buf;
	n = perf_data__read_upto(data, buf + log->size, size);
	if (n < 0)
		return -errno;

	log->size += n;
	return (size_t)n == size;
}

static bool in_header(u32 type, bool with_formats)
{
	return type == PERF_RECORD_HEADER_ATTR || type == PERF_RECORD_HEADER_FEATURE ||
	       (type == PERF_RECORD_HEADER_TRACING_DATA && with_formats);
}

/* Returns 1 with a copy of the next record in @event, 0 if the header is over, or an error. */
static int next_record(struct perf_session *session, struct backlog *log, union perf_event *event,
		       bool with_formats)
{
	struct perf_event_header *header = &event->header;
	size_t start = log->size;
	int ret = backlog__read(log, session->data, sizeof(*header));

	if (ret <= 0)
		return ret;

	memcpy(header, log->buf + start, sizeof(*header));
	if (session->header.needs_swap)
		perf_event_header__bswap(header);

	if (header->size < sizeof(*header) || !in_header(header->type, with_formats))
		return 0;

	ret = backlog__read(log, session->data, header->size - sizeof(*header));
	if (ret > 0)
		memcpy(header + 1, log->buf + start + sizeof(*header),
		       header->size - sizeof(*header));
	return ret;
}

/* Learns which machine the pipe is from, and leaves every record for the tool. */
static int look_ahead(struct perf_session *session, struct backlog *log, union perf_event *event)
{
	int ret;

	while ((ret = next_record(session, log, event, false)) > 0) {
		struct perf_record_header_feature *feat = &event->feat;

		if (feat->header.type != PERF_RECORD_HEADER_FEATURE)
			continue;
		if (feat->header.size <= sizeof(*feat))
			break;
		if (session->header.needs_swap)
			feat->feat_id = bswap_64(feat->feat_id);

		/* They come in order, and up to this one are plain values that can be set twice. */
		if (feat->feat_id < HEADER_HOSTNAME || feat->feat_id > HEADER_CPUID)
			break;

		if (perf_header__feature_fits(&session->header, feat->feat_id, feat->data,
					      feat->header.size - sizeof(*feat)))
			perf_event__process_feature(session->tool, session, event);
	}
	return ret < 0 ? ret : 0;
}

static int consume(struct perf_session *session, struct backlog *log, union perf_event *event)
{
	u64 *offset = &session->data->ahead.offset;
	int ret;

	while ((ret = next_record(session, log, event, true)) > 0) {
		s64 skip = perf_session__process_event(session, event, *offset, "pipe");

		if (skip < 0) {
			perf_session__bad_record(session, "pipe", *offset, "cannot be read");
			return skip;
		}
		*offset += event->header.size + skip;
		log->size = 0;
	}

	/* The tool may well give up for lack of events, and never come to see this. */
	if (!ret && log->size &&
	    (log->size < sizeof(event->header) || in_header(event->header.type, true))) {
		perf_session__bad_record(session, "pipe", *offset, "is cut short");
		return -EINVAL;
	}

#ifdef HAVE_LIBTRACEEVENT
	perf_session__cover_lost_formats(session, *offset);
#endif
	return ret;
}

int perf_session__read_pipe_header(struct perf_session *session)
{
	const struct perf_tool *tool = session->tool;
	union perf_event *event = zalloc(PERF_SAMPLE_MAX_SIZE);
	struct backlog log = {};
	struct perf_tool reader;
	int err;

	if (!event)
		return -ENOMEM;

	perf_tool__init(&reader, /*ordered_events=*/false);
	reader.attr = perf_event__process_attr;
	reader.feature = perf_event__process_feature;
#ifdef HAVE_LIBTRACEEVENT
	reader.tracing_data = perf_event__process_tracing_data;
#endif

	session->tool = &reader;
	if (!tool || perf_tool__feature_is_stub(tool)) {
		err = consume(session, &log, event);
	} else {
		bool dump = dump_trace;

		/* -D prints these records when the tool gets them. */
		dump_trace = false;
		err = look_ahead(session, &log, event);
		dump_trace = dump;
	}
	session->tool = tool;

	session->data->ahead.buf = log.buf;
	session->data->ahead.size = log.size;
	free(event);
	return err;
}
