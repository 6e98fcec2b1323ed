/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ENVELOPE_H
#define __PERF_ENVELOPE_H

#include <stdbool.h>
#include "synthetic-events.h"

/*
 * perf 6.12 gives up on a file at the first record of a type it does not know,
 * but passes over an EVENT_UPDATE of a kind it does not know, and perf inject
 * keeps it. Newer records therefore travel whole inside one of those.
 */
#define PERF_EVENT_UPDATE__ENVELOPE	0x10000

bool perf_event__needs_envelope(u32 type);
union perf_event *perf_event__envelope_content(union perf_event *event);
union perf_event *perf_event__unwrap(union perf_event *event);
int perf_event__synthesize_wrapped(const struct perf_tool *tool, const void *record,
				   perf_event__handler_t process);

#endif /* __PERF_ENVELOPE_H */
