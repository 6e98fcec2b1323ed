/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_RECORDS_H
#define __PERF_WAITS_RECORDS_H

#include <stdbool.h>

#include "util/synthetic-events.h"
#include "waits.h"

struct perf_session;
struct perf_tool;

/* A snapshot, while its records are being read. */
struct waits_reader {
	struct waits *waits;
	/* The stacks by their numbers in the recording, and the frames of the next one. */
	struct waits_array stacks, frames;
	struct waits_thread *thread;
	u32 holders_room;
	bool complete;
};

int perf_event__waits_swap(union perf_event *event, bool sample_id_all);
int perf_event__process_waits(const struct perf_tool *tool, struct perf_session *session,
			      union perf_event *event);
int waits_reader__take(struct waits_reader *reader, const union perf_event *event);
int waits__synthesize(struct waits *waits, const struct perf_tool *tool,
		      perf_event__handler_t process);

#endif /* __PERF_WAITS_RECORDS_H */
