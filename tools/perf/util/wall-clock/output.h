/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_OUTPUT_H
#define __PERF_WALL_CLOCK_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct evsel;
struct wall_detail;
union perf_event;

/* Collects records, so that they are compressed and written many at a time. */
struct wall_output {
	struct evsel *evsel;
	void *buffer;
	size_t used;
	/* The ledger's samples at the end of @buffer, with the time of the last. */
	struct {
		size_t start, samples;
		u64 time;
		bool unsorted;
	} run;
	/* What the samples of this file span. */
	u64 first_time, last_time;
	/* Something was written since the last round. */
	bool written;
	/* The first error. Nothing is written after it. */
	int err;
};

/* What a sample says besides its stack. */
struct wall_span {
	u32 pid, tid;
	u64 time, period, weight;
	const struct wall_detail *detail;
};

int wall_output__place(const struct wall_output *out, u64 field);
void wall_output__record(struct wall_output *out, const void *record, size_t size);
void wall_output__sample(struct wall_output *out, const union perf_event *stack,
			 const struct wall_span *span);
void wall_output__read_span(const struct wall_output *out, const union perf_event *sample,
			    struct wall_span *span);
int wall_output__flush(struct wall_output *out);

#endif /* __PERF_WALL_CLOCK_OUTPUT_H */
