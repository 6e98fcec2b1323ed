// SPDX-License-Identifier: GPL-2.0
/*
 * Checks of the values in a parsed sample that tools use as indexes and offsets.
 */
#include <byteswap.h>
#include <string.h>
#include <linux/kernel.h>

#include "lost-formats.h"
#include "perf.h"
#include "sample-check.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>

static bool fields_fit(struct evsel *evsel, struct perf_sample *sample)
{
	struct tep_format_field *field;

	for (field = evsel->tp_format->format.fields; field; field = field->next) {
		u64 start = (u32)field->offset;
		u32 location;

		/* Only the start: an array at the end may be shorter than declared. */
		if (start > sample->raw_size)
			return false;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC) || field->size < (int)sizeof(location))
			continue;
		if (start + field->size > sample->raw_size)
			return false;

		memcpy(&location, sample->raw_data + start, sizeof(location));
		if (evsel->needs_swap)
			location = bswap_32(location);

		start = tep_field_is_relative(field->flags) ? start + field->size : 0;
		if (start + (location & 0xffff) + (location >> 16) > sample->raw_size)
			return false;
	}
	return true;
}

static bool raw_data_is_sound(struct perf_session *session, struct evsel *evsel,
			      struct perf_sample *sample, u64 offset)
{
	if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT)
		return true;

	/* A tool that wants a pipe's formats has had them by the first sample. */
	if (!evsel->tp_format && session->data && perf_data__is_pipe(session->data) &&
	    session->tool->tracing_data == perf_event__process_tracing_data)
		perf_session__cover_lost_formats(session, offset);

	/* A handler is there to read the fields. */
	if (!sample->raw_data)
		return !evsel->handler;

	return !evsel->tp_format || fields_fit(evsel, sample);
}
#else
static bool raw_data_is_sound(struct perf_session *session __maybe_unused,
			      struct evsel *evsel __maybe_unused,
			      struct perf_sample *sample __maybe_unused, u64 offset __maybe_unused)
{
	return true;
}
#endif

bool perf_session__sample_is_sound(struct perf_session *session, union perf_event *event,
				   struct perf_sample *sample, u64 offset)
{
	u32 nr_cpus = max(session->header.env.nr_cpus_avail, MAX_NR_CPUS);
	struct evsel *evsel;

	if (event->header.type != PERF_RECORD_SAMPLE)
		return true;

	if (sample->cpu != (u32)-1 && sample->cpu >= nr_cpus)
		return false;

	/* One of an unknown event is only counted. */
	evsel = evlist__id2evsel(session->evlist, sample->id);
	if (!evsel)
		return true;

	if (sample->callchain && evsel__has_branch_callstack(evsel) && !sample->branch_stack)
		return false;

	return raw_data_is_sound(session, evsel, sample, offset);
}
