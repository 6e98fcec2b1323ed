/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_UNNAMED_H
#define __PERF_NAMES_UNNAMED_H

#include "util/shortfall.h"

struct addr_location;
struct perf_sample;
struct perf_session;

/* The samples of a report that have no name, by where they were. */
struct unnamed {
	u64 samples;
	struct shortfall_counts in_dso;
	u64 user_unmapped, kernel_unmapped, in_guest;
	/* These may have a name, but not all of their callers. */
	u64 cut_short;
};

void unnamed__count(struct unnamed *unnamed, const struct addr_location *al,
		    const struct perf_sample *sample);
void unnamed__fprintf(struct unnamed *unnamed, struct perf_session *session, FILE *out);
void unnamed__exit(struct unnamed *unnamed);

#endif /* __PERF_NAMES_UNNAMED_H */
