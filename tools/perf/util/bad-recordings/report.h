/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_REPORT_H
#define __PERF_BAD_RECORDINGS_REPORT_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct perf_session;

__printf(3, 4)
void damage__report(const char *path, unsigned long long offset, const char *fmt, ...);
void damage__note(void);
void damage__excuse(bool excuse);
bool damage__found(void);

void perf_session__bad_record(struct perf_session *session, const char *path, u64 offset,
			      const char *fault);

#endif /* __PERF_BAD_RECORDINGS_REPORT_H */
