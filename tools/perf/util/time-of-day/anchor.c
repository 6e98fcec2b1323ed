// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the records that tie a recording's clock to the time of day.
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "anchor.h"
#include "util/data.h"
#include "util/event.h"
#include "util/session.h"

bool tod_record__read(const union perf_event *event, struct tod_anchor *anchor)
{
	struct tod_record record;

	if (event->header.type != PERF_RECORD_EVENT_UPDATE || event->header.size < sizeof(record))
		return false;

	memcpy(&record, event, sizeof(record));
	*anchor = (struct tod_anchor){
		le64toh(record.anchor.time), le64toh(record.anchor.tod), le64toh(record.anchor.boot)
	};
	return record.type == PERF_EVENT_UPDATE__TIME_OF_DAY;
}

/* For any EVENT_UPDATE. Those are read ahead of the samples, which wait to be sorted. */
int perf_session__add_anchor(struct perf_session *session, const union perf_event *event)
{
	struct tod_anchors *anchors = &session->anchors;
	struct tod_anchor anchor, *all;

	/* perf record reads its file back before it writes the header, which has the end. */
	if (!session->data || perf_data__is_write(session->data))
		return 0;

	if (!tod_record__read(event, &anchor) ||
	    (anchors->nr && anchor.time < anchors->all[anchors->nr - 1].time))
		return 0;

	all = reallocarray(anchors->all, anchors->nr + 1, sizeof(anchor));
	if (!all)
		return -ENOMEM;

	all[anchors->nr++] = anchor;
	anchors->all = all;
	return 0;
}

/* Sets the reference time in the session's env to the one that holds at @time. */
void perf_session__follow_anchors(struct perf_session *session, u64 time)
{
	struct tod_anchors *anchors = &session->anchors;
	struct perf_env *env = &session->header.env;

	if (!anchors->nr)
		return;

	while (anchors->current + 1 < anchors->nr &&
	       anchors->all[anchors->current + 1].time <= time)
		anchors->current++;
	while (anchors->current && anchors->all[anchors->current].time > time)
		anchors->current--;

	env->clock.clockid_ns = anchors->all[anchors->current].time;
	env->clock.tod_ns = anchors->all[anchors->current].tod;
	env->clock.enabled = true;
}
