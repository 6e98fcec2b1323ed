/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DAMAGE_H
#define __PERF_DAMAGE_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct perf_event_header;
struct perf_file_header;
struct perf_session;

__printf(3, 4)
void damage__report(const char *path, unsigned long long offset, const char *fmt, ...);
bool damage__found(void);

void perf_session__bad_record(struct perf_session *session, const char *path, u64 offset,
			      const char *fault);
bool perf_session__record_fits(struct perf_session *session, const char *path, u64 offset,
			       const struct perf_event_header *header, u64 left);
bool perf_session__next_record_fits(struct perf_session *session, const char *path, u64 offset,
				    const void *raw, u64 left);

int perf_session__check_extent(struct perf_session *session, const struct perf_file_header *file);
void perf_session__cover_lost_formats(struct perf_session *session, u64 offset);

#endif /* __PERF_DAMAGE_H */
