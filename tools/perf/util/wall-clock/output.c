// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the samples of a wall-clock profile, each a stack with a span of time put in.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "output.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/memswap.h"
#include "util/recorder/recorder.h"
#include "util/sleeping/record.h"

#define BUFFER_SIZE	(256 << 10)

int wall_output__flush(struct wall_output *out)
{
	out->err = out->err ?: recorder__pack(out->buffer, out->used);
	out->written |= out->used;
	out->used = 0;
	return out->err;
}

void wall_output__record(struct wall_output *out, const void *record, size_t size)
{
	out->buffer = out->buffer ?: malloc(BUFFER_SIZE);
	if (!out->buffer) {
		out->err = -ENOMEM;
		return;
	}

	if (out->used + size > BUFFER_SIZE)
		wall_output__flush(out);
	memcpy(out->buffer + out->used, record, size);
	out->used += size;
}

/* Of one of the fields that are a word each and come before the callchain. */
static int place_of(const struct wall_output *out, u64 field)
{
	u64 before = field == PERF_SAMPLE_PERIOD ? BEFORE_PERIOD :
						   PERF_SAMPLE_IDENTIFIER | (field - 1);

	return hweight64(out->evsel->core.attr.sample_type & before);
}

void wall_output__read_span(const struct wall_output *out, const union perf_event *sample,
			    struct wall_span *span)
{
	union u64_swap ids = { .val64 = sample->sample.array[place_of(out, PERF_SAMPLE_TID)] };

	*span = (struct wall_span){
		.pid	= ids.val32[0],
		.tid	= ids.val32[1],
		.time	= sample->sample.array[place_of(out, PERF_SAMPLE_TIME)],
		.period	= sample->sample.array[place_of(out, PERF_SAMPLE_PERIOD)],
	};
}

/* Changes @stack, which is a sample of the event. Without one, the sample has no frames. */
void wall_output__sample(struct wall_output *out, union perf_event *stack,
			 const struct wall_span *span)
{
	union u64_swap ids = { .val32 = { span->pid, span->tid } };
	u64 type = out->evsel->core.attr.sample_type;
	union perf_event empty;
	size_t words;

	/* Every field is then one word: a callchain, registers and a dump have only their 0. */
	if (!stack) {
		stack = memset(&empty, 0, (1 + hweight64(type)) * sizeof(u64));
		stack->header.type = PERF_RECORD_SAMPLE;
		stack->header.misc = PERF_RECORD_MISC_USER;
		stack->header.size = (1 + hweight64(type)) * sizeof(u64);
		stack->sample.array[0] = out->evsel->core.id[0];
	}

	if (!out->first_time || span->time - span->period < out->first_time)
		out->first_time = span->time - span->period;
	out->last_time = max(out->last_time, span->time);

	words = stack->header.size / sizeof(u64) - 1;
	stack->sample.array[place_of(out, PERF_SAMPLE_TID)] = ids.val64;
	stack->sample.array[place_of(out, PERF_SAMPLE_TIME)] = span->time;
	stack->sample.array[place_of(out, PERF_SAMPLE_PERIOD)] = span->period;
	stack->sample.array[words - (type & PERF_SAMPLE_CGROUP ? 2 : 1)] = span->weight;
	wall_output__record(out, stack, stack->header.size);
}
