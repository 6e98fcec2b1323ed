// SPDX-License-Identifier: GPL-2.0
/*
 * Whether the records and sections of a recording lie within the file.
 */
#include <errno.h>
#include <string.h>
#include <linux/bitmap.h>

#include "bounds.h"
#include "report.h"
#include "util/data.h"
#include "util/header.h"
#include "util/session.h"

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
