/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_LOCK_H
#define __PERF_WALL_CLOCK_LOCK_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;
struct thread;

extern struct sort_entry sort_lock, sort_waker;

bool thread__name_variable(struct thread *thread, u64 address, char *name, size_t size);
void wall_clock__fprintf_lock(struct evsel *evsel, struct perf_sample *sample,
			      struct thread *thread, FILE *out);
void wall_clock__fprintf_waker(struct evsel *evsel, struct perf_sample *sample, FILE *out);

#endif /* __PERF_WALL_CLOCK_LOCK_H */
