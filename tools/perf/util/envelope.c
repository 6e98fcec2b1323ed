// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/perf_inject.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "envelope.h"

#define ENVELOPE_SIZE		offsetof(struct perf_record_event_update, unit)
/* Tool records from this number on are always written in an envelope. */
#define FIRST_WRAPPED_TYPE	112

bool perf_event__needs_envelope(u32 type)
{
	if (type >= PERF_RECORD_HEADER_MAX)
		return false;

	return type == PERF_RECORD_INJECT || type >= FIRST_WRAPPED_TYPE;
}

/* The record inside @event, unchecked and possibly not yet swapped; NULL if there is none. */
union perf_event *perf_event__envelope_content(union perf_event *event)
{
	if (event->header.type != PERF_RECORD_EVENT_UPDATE ||
	    event->header.size < ENVELOPE_SIZE + sizeof(event->header) ||
	    event->event_update.type != PERF_EVENT_UPDATE__ENVELOPE)
		return NULL;

	return (void *)event + ENVELOPE_SIZE;
}

/*
 * The record to process in place of @event, or NULL if the envelope is damaged.
 * What this perf does not expect in an envelope stays there, and is ignored.
 */
union perf_event *perf_event__unwrap(union perf_event *event)
{
	union perf_event *content = perf_event__envelope_content(event);

	if (!content || !perf_event__needs_envelope(content->header.type))
		return event;

	if (content->header.size < sizeof(content->header) || content->header.size % sizeof(u64) ||
	    content->header.size > event->header.size - ENVELOPE_SIZE)
		return NULL;

	return content;
}

int perf_event__synthesize_wrapped(const struct perf_tool *tool, const void *record,
				   perf_event__handler_t process)
{
	const struct perf_event_header *header = record;
	size_t size = ENVELOPE_SIZE + header->size;
	union perf_event *event;
	int err;

	if (size > UINT16_MAX)
		return -E2BIG;

	event = zalloc(size);
	if (!event)
		return -ENOMEM;

	/* The id stays 0, which every perf takes to mean the first event. */
	event->header.type = PERF_RECORD_EVENT_UPDATE;
	event->header.size = size;
	event->event_update.type = PERF_EVENT_UPDATE__ENVELOPE;
	memcpy((void *)event + ENVELOPE_SIZE, record, header->size);

	err = process(tool, event, NULL, NULL);
	free(event);
	return err;
}
