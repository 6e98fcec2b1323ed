/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_SPLITTER_H
#define __PERF_RECORD_SPLITTER_H

#include <stddef.h>
#include <stdint.h>
#include <linux/types.h>

union perf_event;

/* Finds the records in what is read from a ring, which comes in two pieces when it wraps. */
struct record_splitter {
	/* The start of a record that the last piece ended in. */
	size_t torn_size;
	u64 torn[(UINT16_MAX + 1) / sizeof(u64)];
};

void record_splitter__feed(struct record_splitter *splitter, void *piece, size_t size,
			   void (*fn)(union perf_event *event, void *data), void *data);

#endif /* __PERF_RECORD_SPLITTER_H */
