// SPDX-License-Identifier: GPL-2.0
/*
 * Passing over the records and features that a newer perf, or another program, has written.
 */
#include <string.h>

#include "newer-perf.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/session.h"
#include "util/tool.h"

/* Android's simpleperf numbers its own features and records from these on. */
#define SIMPLEPERF_FEATURES	128
#define SIMPLEPERF_RECORDS	32768
#define SIMPLEPERF_RANGE	32

bool is_from_simpleperf;

void warn_newer_perf(const char *what, unsigned long long number)
{
	u64 first = strcmp(what, "feature") ? SIMPLEPERF_RECORDS : SIMPLEPERF_FEATURES;

	is_from_simpleperf |= number - first < SIMPLEPERF_RANGE;
	pr_warning_once("Skipping unknown %s %llu, and any other such. %s\n", what, number,
			is_from_simpleperf ? "Android's simpleperf uses that number." :
					     "A newer perf or another program may have written it.");
	pr_debug("skipped %s %llu\n", what, number);
}

/* The numbers have gaps, which the table of names shows. */
bool perf_event__is_known(u32 type)
{
	/* Nearly every record is one, and can do without the comparison. */
	if (type == PERF_RECORD_SAMPLE)
		return true;

	return type && type < PERF_RECORD_HEADER_MAX && strcmp(perf_event__name(type), "UNKNOWN");
}

/* Their sections come last in a file's table, so the others stay where they are. */
void perf_header__drop_unknown_features(struct perf_header *header)
{
	for (int feat = HEADER_LAST_FEATURE; feat < HEADER_FEAT_BITS; feat++) {
		if (perf_header__has_feat(header, feat)) {
			warn_newer_perf("feature", feat);
			perf_header__clear_feat(header, feat);
		}
	}
}

/* Tools see the features that this perf knows, and then HEADER_LAST_FEATURE. */
int perf_session__deliver_feature(struct perf_session *session, union perf_event *event)
{
	u64 feat = event->feat.feat_id;

	if (event->header.size == sizeof(event->feat)) {
		union perf_event last = {
			.feat = { .header = event->header, .feat_id = HEADER_LAST_FEATURE },
		};

		return session->tool->feature(session->tool, session, &last);
	}

	if (feat == HEADER_RESERVED || feat >= HEADER_LAST_FEATURE) {
		warn_newer_perf("feature", feat);
		return 0;
	}

	return session->tool->feature(session->tool, session, event);
}
