/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_SAMPLE_CHECK_H
#define __PERF_BAD_RECORDINGS_SAMPLE_CHECK_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_sample;
struct perf_session;
union perf_event;

bool perf_session__sample_is_sound(struct perf_session *session, union perf_event *event,
				   struct perf_sample *sample, u64 offset);

#endif /* __PERF_BAD_RECORDINGS_SAMPLE_CHECK_H */
