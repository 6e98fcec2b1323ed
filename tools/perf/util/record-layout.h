/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_LAYOUT_H
#define __PERF_RECORD_LAYOUT_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_event_attr;
struct perf_sample;
struct perf_session;
union perf_event;

const char *perf_event__check(union perf_event *event, bool needs_swap);
bool perf_event__needs_attr(u32 type);
bool perf_session__sample_is_sound(struct perf_session *session, union perf_event *event,
				   struct perf_sample *sample, u64 offset);

void perf_event__swap_counts(union perf_event *event);
void perf_event_attr__unswap(struct perf_event_attr *attr);

#endif /* __PERF_RECORD_LAYOUT_H */
