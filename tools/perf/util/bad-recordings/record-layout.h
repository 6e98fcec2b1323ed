/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_RECORD_LAYOUT_H
#define __PERF_BAD_RECORDINGS_RECORD_LAYOUT_H

#include <stdbool.h>
#include <linux/types.h>

union perf_event;

const char *perf_event__check(union perf_event *event, bool needs_swap);
bool perf_event__may_be_unpadded(u32 type);
bool perf_event__is_wrapped_thread_map(const union perf_event *event, bool needs_swap);
bool perf_event__needs_attr(u32 type);
void perf_event__swap_counts(union perf_event *event);

#endif /* __PERF_BAD_RECORDINGS_RECORD_LAYOUT_H */
