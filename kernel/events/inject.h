/* SPDX-License-Identifier: GPL-2.0 */
/* For code that makes records on a profiler's request, not as things happen. */
#ifndef _KERNEL_EVENTS_INJECT_H
#define _KERNEL_EVENTS_INJECT_H

#include <linux/perf_event.h>

/* TID, TIME, ID, STREAM_ID, CPU and IDENTIFIER. */
#define PERF_TRAILER_WORDS	6

/* The fields of a sample_id trailer that do not follow from the event. */
struct perf_trailer {
	u32 pid;
	u32 tid;
	u32 cpu;
	u64 time;
};

/* A batch of whole records that lack only their trailers, on its way to a ring. */
struct perf_inject_batch {
	struct perf_event *event;
	const void *records;
	unsigned int size;
	unsigned int nr;
	/* Set if nobody will try again, so that a failure has to count as lost. */
	bool lossy;
	struct perf_trailer trailer;
	int err;
};

static inline unsigned int perf_trailer_size(const struct perf_event *event)
{
	return event->attr.sample_id_all ? event->id_header_size : 0;
}

static inline u64 perf_u32_pair(u32 first, u32 second)
{
	union {
		u32 half[2];
		u64 word;
	} pair = { .half = { first, second } };

	return pair.word;
}

void perf_trailer_fill(const struct perf_event *event, const struct perf_trailer *trailer,
		       u64 *words);
void perf_inject_write(void *batch);
int perf_allow_kernel_addresses(void);

#ifdef CONFIG_PERF_EVENTS_MODULE_MAPS
int perf_module_maps_subscribe(struct perf_event *event);
#else
static inline int perf_module_maps_subscribe(struct perf_event *event)
{
	return -EOPNOTSUPP;
}
#endif

#endif /* _KERNEL_EVENTS_INJECT_H */
