// SPDX-License-Identifier: GPL-2.0
/*
 * Stand-ins for the formats of tracepoints that a recording has lost.
 */
#include <stdio.h>
#include <linux/zalloc.h>
#include <event-parse.h>

#include "lost-formats.h"
#include "newer-perf.h"
#include "report.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "util/trace-event.h"
#include "util/util.h"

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

	/* simpleperf has them in a record of its own. */
	if (lost && !is_from_simpleperf)
		damage__report(session->data->path, offset, "tracepoint formats are missing");
}
