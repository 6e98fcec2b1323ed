/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STARTUP_KERNEL_HITS_H
#define __PERF_STARTUP_KERNEL_HITS_H

struct perf_session;
struct perf_tool;

int perf_session__process_kernel_hits(struct perf_session *session, struct perf_tool *tool);

#endif /* __PERF_STARTUP_KERNEL_HITS_H */
