/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDER_SPLITTER_H
#define __PERF_RECORDER_SPLITTER_H

#include <stddef.h>
#include <stdint.h>
#include <linux/types.h>

#define for_each_record(event, records, bytes)						\
	for (union perf_event *(event) = (records); (void *)(event) < (records) + (bytes); \
	     (event) = (void *)(event) + (event)->header.size)

/* Finds the records in what is read from a ring, which comes in two pieces when it wraps. */
struct record_splitter {
	/* The start of a record that the last piece ended in. */
	size_t torn_size;
	u64 torn[(UINT16_MAX + 1) / sizeof(u64)];
};

int record_splitter__feed(struct record_splitter *splitter, void *piece, size_t size,
			  int (*take)(void *records, size_t size));

#endif /* __PERF_RECORDER_SPLITTER_H */
