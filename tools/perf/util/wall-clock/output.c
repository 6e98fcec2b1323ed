// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the samples of a wall-clock profile, each a stack with a span of time put in.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "detail.h"
#include "output.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/memswap.h"
#include "util/order.h"
#include "util/recorder/recorder.h"
#include "util/recorder/splitter.h"
#include "util/sleeping/record.h"

#define BUFFER_SIZE	(256 << 10)

struct timed_sample {
	u64 time;
	const union perf_event *event;
};

/* Samples of the same time keep their order. */
static int by_time(const void *one, const void *other)
{
	const struct timed_sample *a = one, *b = other;

	return ORDER(a->time, b->time) ?: ORDER(a->event, b->event);
}

/*
 * Readers find a record's place in their queue by walking there from the record before. In the
 * ledger's order, their work would grow with the square of the number of threads.
 */
static void sort_run(struct wall_output *out)
{
	size_t size = out->used - out->run.start, nr = 0;
	struct timed_sample *samples = calloc(out->run.samples, sizeof(*samples));
	void *to = out->buffer + out->run.start, *copy = memdup(to, size);
	int place = wall_output__place(out, PERF_SAMPLE_TIME);

	if (samples && copy) {
		for_each_record(event, copy, size)
			samples[nr++] = (struct timed_sample){ event->sample.array[place], event };
		qsort(samples, nr, sizeof(*samples), by_time);
	}

	for (size_t i = 0; i < nr; i++)
		to = mempcpy(to, samples[i].event, samples[i].event->header.size);
	free(samples);
	free(copy);
}

/* The next run begins at the offset @start. */
static void end_run(struct wall_output *out, size_t start)
{
	if (out->run.unsorted)
		sort_run(out);
	out->run = (typeof(out->run)){ .start = start };
}

int wall_output__flush(struct wall_output *out)
{
	end_run(out, 0);
	out->err = out->err ?: recorder__pack(out->buffer, out->used);
	out->written |= out->used;
	out->used = 0;
	return out->err;
}

/* NULL if there is no memory. The caller adds what it has used to @out->used. */
static void *make_room(struct wall_output *out, size_t size)
{
	out->buffer = out->buffer ?: malloc(BUFFER_SIZE);
	if (!out->buffer) {
		out->err = -ENOMEM;
		return NULL;
	}

	if (out->used + size > BUFFER_SIZE)
		wall_output__flush(out);
	return out->buffer + out->used;
}

void wall_output__record(struct wall_output *out, const void *record, size_t size)
{
	void *room = make_room(out, size);

	if (room) {
		end_run(out, out->used + size);
		memcpy(room, record, size);
		out->used += size;
	}
}

/* In words after the header: of the callchain, or of one of the fields before it. */
int wall_output__place(const struct wall_output *out, u64 field)
{
	u64 before = field == PERF_SAMPLE_CALLCHAIN ? BEFORE_PERIOD | PERF_SAMPLE_PERIOD :
		     field == PERF_SAMPLE_PERIOD ? BEFORE_PERIOD :
						   PERF_SAMPLE_IDENTIFIER | (field - 1);

	return hweight64(out->evsel->core.attr.sample_type & before);
}

void wall_output__read_span(const struct wall_output *out, const union perf_event *sample,
			    struct wall_span *span)
{
	const __u64 *words = sample->sample.array;
	union u64_swap ids = { .val64 = words[wall_output__place(out, PERF_SAMPLE_TID)] };

	*span = (struct wall_span){
		.pid	= ids.val32[0],
		.tid	= ids.val32[1],
		.time	= words[wall_output__place(out, PERF_SAMPLE_TIME)],
		.period	= words[wall_output__place(out, PERF_SAMPLE_PERIOD)],
	};
}

/* The kernel has left one word for the raw data, after the callchain. */
static void copy_with_detail(const struct wall_output *out, union perf_event *sample,
			     const union perf_event *stack, const struct wall_detail *detail)
{
	int chain = wall_output__place(out, PERF_SAMPLE_CALLCHAIN);
	size_t before = (2 + chain + stack->sample.array[chain]) * sizeof(u64);
	size_t after = stack->header.size - before - sizeof(u64);
	size_t raw = wall_detail__encode(detail, (void *)sample + before);

	if (before + raw + after > UINT16_MAX) {
		memcpy(sample, stack, stack->header.size);
		return;
	}

	memcpy(sample, stack, before);
	memcpy((void *)sample + before + raw, (void *)stack + before + sizeof(u64), after);
	sample->header.size = before + raw + after;
}

/* @stack is a sample of the event. Without one, the sample has no frames. */
void wall_output__sample(struct wall_output *out, const union perf_event *stack,
			 const struct wall_span *span)
{
	union u64_swap ids = { .val32 = { span->pid, span->tid } };
	u64 type = out->evsel->core.attr.sample_type;
	union perf_event empty, *sample;
	__u64 *words;

	/* Every field is then one word: a callchain, registers and a dump have only their 0. */
	if (!stack) {
		stack = memset(&empty, 0, (1 + hweight64(type)) * sizeof(u64));
		empty.header.type = PERF_RECORD_SAMPLE;
		empty.header.misc = PERF_RECORD_MISC_USER;
		empty.header.size = (1 + hweight64(type)) * sizeof(u64);
		empty.sample.array[0] = out->evsel->core.id[0];
	}

	if (!out->first_time || span->time - span->period < out->first_time)
		out->first_time = span->time - span->period;
	out->last_time = max(out->last_time, span->time);

	sample = make_room(out, stack->header.size + WALL_DETAIL_MAX);
	if (!sample)
		return;

	copy_with_detail(out, sample, stack, span->detail);
	words = sample->sample.array;
	words[wall_output__place(out, PERF_SAMPLE_TID)] = ids.val64;
	words[wall_output__place(out, PERF_SAMPLE_TIME)] = span->time;
	words[wall_output__place(out, PERF_SAMPLE_PERIOD)] = span->period;
	words[sample->header.size / sizeof(u64) - (type & PERF_SAMPLE_CGROUP ? 3 : 2)] =
		span->weight;
	out->used += sample->header.size;

	out->run.unsorted |= span->time < out->run.time;
	out->run.time = span->time;
	out->run.samples++;
}
