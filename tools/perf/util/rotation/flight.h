/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_FLIGHT_H
#define __PERF_ROTATION_FLIGHT_H

#include <stdbool.h>
#include <linux/types.h>

#include "util/strbuf.h"

struct evlist;
struct mmap;
struct perf_tool;
struct record_opts;
union perf_event;

/* A head, and all that perf would have written after it. */
struct flight_leg {
	struct strbuf records;
	size_t head_size;
};

struct flight_recorder {
	/* Some ring is overwritten, and the side-band has another. */
	bool on;
	/* Nothing goes to the file until a dump. */
	bool holds;
	struct evlist *evlist;
	struct flight_leg older, newer;
	/* Where each overwritten ring was when @newer began. */
	u64 *marks;
	/* Where each was at the last peek. Room for the next follows them. */
	u64 *seen;
};

/* Compresses, if that was asked for, unless @scratch is NULL. */
typedef int (*flight_write_fn)(const struct perf_tool *tool, struct mmap *scratch, void *records,
			       size_t size);
typedef void (*flight_peek_fn)(union perf_event *event, void *data);

void flight_recorder__configure(struct flight_recorder *flight, struct evlist *evlist,
				struct record_opts *opts);
int flight_recorder__start(struct flight_recorder *flight, struct record_opts *opts, bool pipe);
int flight_recorder__hold(struct flight_recorder *flight, void *records, size_t size);
void flight_recorder__end_head(struct flight_recorder *flight);
bool flight_recorder__leg_is_over(const struct flight_recorder *flight);
void flight_recorder__next_leg(struct flight_recorder *flight, struct strbuf *head);
void flight_recorder__peek(struct flight_recorder *flight, flight_peek_fn fn, void *data);
int flight_recorder__dump(struct flight_recorder *flight, const struct perf_tool *tool,
			  flight_write_fn write);
void flight_recorder__exit(struct flight_recorder *flight);

#endif /* __PERF_ROTATION_FLIGHT_H */
