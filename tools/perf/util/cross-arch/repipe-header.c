// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying a recording's features from a pipe to a file, and from a file to a
 * pipe. Their bytes are the same in both, so they are never taken apart.
 */
#include <byteswap.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "repipe-header.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/session.h"

static int keep(struct kept_features *kept, struct perf_session *session, int feat, void *data,
		size_t size)
{
	if (!data)
		return -ENOMEM;

	free(kept->feat[feat].data);
	kept->feat[feat] = (struct kept_feature){ .data = data, .size = size };
	perf_header__set_feat(&session->header, feat);
	return 0;
}

/* @event is a FEATURE, or a TRACING_DATA whose formats are the next thing in the pipe. */
int kept_features__add(struct kept_features *kept, struct perf_session *session,
		       union perf_event *event)
{
	size_t size;
	void *data;

	if (event->header.type == PERF_RECORD_HEADER_FEATURE) {
		if (event->feat.feat_id >= HEADER_LAST_FEATURE)
			return 0;

		size = event->header.size - sizeof(event->feat);
		return keep(kept, session, event->feat.feat_id, memdup(event->feat.data, size),
			    size);
	}

	size = event->tracing_data.size;
	if (!size || size > INT_MAX)
		return -EINVAL;

	data = malloc(size);
	if (data && perf_data__read_upto(session->data, data, size) != (ssize_t)size) {
		free(data);
		return -EINVAL;
	}
	return keep(kept, session, HEADER_TRACING_DATA, data, size);
}

void kept_features__exit(struct kept_features *kept)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept->feat); i++)
		zfree(&kept->feat[i].data);
}

static int read_section(struct perf_session *session, const struct perf_file_section *section,
			void *buf)
{
	ssize_t n = preadn(perf_data__fd(session->data), buf, section->size, section->offset);

	return n == (ssize_t)section->size ? 0 : -EIO;
}

static int repipe_feature(struct perf_session *session, const struct perf_tool *tool, int feat,
			  const struct perf_file_section *section, perf_event__handler_t process)
{
	size_t size = sizeof(struct perf_record_header_feature) + section->size;
	union perf_event *event;
	int err;

	if (size > UINT16_MAX) {
		pr_debug("Feature %d is too large for a pipe\n", feat);
		return 0;
	}

	event = zalloc(size);
	if (!event)
		return -ENOMEM;

	event->header.type = PERF_RECORD_HEADER_FEATURE;
	event->header.size = size;
	event->feat.feat_id = feat;
	err = read_section(session, section, event->feat.data) ?: process(tool, event, NULL, NULL);
	free(event);
	return err;
}

static int repipe_formats(struct perf_session *session, const struct perf_tool *tool,
			  const struct perf_file_section *section, struct perf_data *output,
			  perf_event__handler_t process)
{
	size_t size = PERF_ALIGN(section->size, sizeof(u64));
	union perf_event event = {
		.tracing_data = {
			.header.type = PERF_RECORD_HEADER_TRACING_DATA,
			.header.size = sizeof(event.tracing_data),
			.size = size,
		},
	};
	void *formats = zalloc(size);
	int err;

	if (!formats)
		return -ENOMEM;

	err = read_section(session, section, formats) ?: process(tool, &event, NULL, NULL);
	if (!err && perf_data__write(output, formats, size) < 0)
		err = -errno;
	free(formats);
	return err;
}

/* The entries of the table of build ids are records, but for their type and their padding. */
static int repipe_build_ids(struct perf_session *session, const struct perf_tool *tool,
			    const struct perf_file_section *section, perf_event__handler_t process)
{
	union perf_event *event = malloc(UINT16_MAX + sizeof(u64));
	void *table = malloc(section->size);
	int err = event && table ? read_section(session, section, table) : -ENOMEM;
	size_t size;

	for (u64 at = 0; !err && at + sizeof(event->build_id) < section->size; at += size) {
		memcpy(event, table + at, sizeof(event->build_id));
		if (session->header.needs_swap) {
			perf_event_header__bswap(&event->header);
			event->build_id.pid = bswap_32(event->build_id.pid);
		}

		size = event->header.size;
		if (size <= sizeof(event->build_id) || size > section->size - at ||
		    size > sizeof(event->build_id) + PATH_MAX)
			break;

		memcpy(event->build_id.filename, table + at + sizeof(event->build_id),
		       size - sizeof(event->build_id));
		memset((void *)event + size, 0, sizeof(u64));
		event->header.type = PERF_RECORD_HEADER_BUILD_ID;
		event->header.size = PERF_ALIGN(size, sizeof(u64));
		err = process(tool, event, NULL, NULL);
	}

	free(table);
	free(event);
	return err;
}

/*
 * Starts the pipe @output from the header of a file, whose @sections are indexed by feature.
 * @tool is for @process. The session's own may be another, which only delegates to it.
 */
int perf_session__repipe_header(struct perf_session *session, const struct perf_tool *tool,
				const struct perf_file_section *sections, struct perf_data *output,
				perf_event__handler_t process)
{
	int err = perf_event__synthesize_attrs(tool, session->evlist, process);

	for (int feat = HEADER_FIRST_FEATURE; !err && feat < HEADER_LAST_FEATURE; feat++) {
		if (sections[feat].size && feat_ops[feat].synthesize)
			err = repipe_feature(session, tool, feat, &sections[feat], process);
	}

	if (!err)
		err = repipe_feature(session, tool, HEADER_LAST_FEATURE,
				     &(struct perf_file_section){}, process);
	if (!err && sections[HEADER_TRACING_DATA].size)
		err = repipe_formats(session, tool, &sections[HEADER_TRACING_DATA], output,
				     process);
	if (!err && sections[HEADER_BUILD_ID].size &&
	    !test_bit(HEADER_BUILD_ID, session->header.damaged_features))
		err = repipe_build_ids(session, tool, &sections[HEADER_BUILD_ID], process);

	return err;
}
