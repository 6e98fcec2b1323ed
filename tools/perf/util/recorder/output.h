/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDER_OUTPUT_H
#define __PERF_RECORDER_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "splitter.h"
#include "util/strbuf.h"

struct machine;
struct mmap;
struct perf_sample;
struct perf_tool;
union perf_event;

enum record_route {
	ROUTE_TO_FILE,
	ROUTE_TO_HEAD,
	ROUTE_TO_BOTH,
};

/* Where the records of perf record go. */
struct record_output {
	enum record_route route;
	/* What the next file starts with, and the size of what this one started with. */
	struct strbuf head;
	unsigned long head_size;
	/* If not NULL, it gets what is meant for the file, uncompressed. */
	struct strbuf *hold;
	/* If not NULL, it gets the records of the rings, and writes those that it wants to. */
	int (*filter)(void *records, size_t size);
	/* No ring, only the buffer to compress into. Those of the rings go with their tasks. */
	struct mmap *scratch;
};

int record_output__divert(struct record_output *out, void *records, size_t size);
void record_output__exit(struct record_output *out);

int recorder__take(struct record_splitter *splitter, struct mmap *map, void *piece, size_t size);
int recorder__write(void *records, size_t size);
int recorder__pack(void *records, size_t size);
int recorder__start_file(void);

/* These two are callbacks. They show the records to the parts, and write them. */
int recorder__add_records(const struct perf_tool *tool, void *records, size_t size);
int recorder__add_record(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine);

#endif /* __PERF_RECORDER_OUTPUT_H */
