/* SPDX-License-Identifier: GPL-2.0 */
/* A sample that has nothing but its callchain. */
#ifndef SELFTESTS_PERF_EVENTS_EH_FRAME_H
#define SELFTESTS_PERF_EVENTS_EH_FRAME_H

#include <linux/perf_eh_frame.h>

#include "helpers.h"

struct sample {
	struct perf_event_header header;
	uint64_t nr, ips[];
};

static inline int end_of(const struct sample *sample)
{
	return (sample->header.misc & PERF_RECORD_MISC_STACK_END_MASK) >>
	       PERF_RECORD_MISC_STACK_END_SHIFT;
}

#endif /* SELFTESTS_PERF_EVENTS_EH_FRAME_H */
