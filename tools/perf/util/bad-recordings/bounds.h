/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_BOUNDS_H
#define __PERF_BAD_RECORDINGS_BOUNDS_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_event_header;
struct perf_file_header;
struct perf_session;

bool perf_session__record_fits(struct perf_session *session, const char *path, u64 offset,
			       const struct perf_event_header *header, u64 left);
bool perf_session__next_record_fits(struct perf_session *session, const char *path, u64 offset,
				    const void *raw, u64 left);

int perf_session__check_extent(struct perf_session *session, const struct perf_file_header *file);

#endif /* __PERF_BAD_RECORDINGS_BOUNDS_H */
