/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_NEWER_PERF_H
#define __PERF_BAD_RECORDINGS_NEWER_PERF_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_header;
struct perf_session;
union perf_event;

/* The recording has parts that Android's simpleperf writes. */
extern bool is_from_simpleperf;

void warn_newer_perf(const char *what, unsigned long long number);

bool perf_event__is_known(u32 type);
void perf_header__drop_unknown_features(struct perf_header *header);
int perf_session__deliver_feature(struct perf_session *session, union perf_event *event);

#endif /* __PERF_BAD_RECORDINGS_NEWER_PERF_H */
