/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_THROTTLE_H
#define __PERF_OVERHEAD_THROTTLE_H

struct perf_session;

void perf_session__warn_about_throttling(struct perf_session *session);

#endif /* __PERF_OVERHEAD_THROTTLE_H */
