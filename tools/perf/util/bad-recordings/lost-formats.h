/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_LOST_FORMATS_H
#define __PERF_BAD_RECORDINGS_LOST_FORMATS_H

#include <linux/types.h>

struct perf_session;

void perf_session__cover_lost_formats(struct perf_session *session, u64 offset);

#endif /* __PERF_BAD_RECORDINGS_LOST_FORMATS_H */
