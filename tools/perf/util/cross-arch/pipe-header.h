/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_PIPE_HEADER_H
#define __PERF_CROSS_ARCH_PIPE_HEADER_H

struct perf_session;

int perf_session__read_pipe_header(struct perf_session *session);

#endif /* __PERF_CROSS_ARCH_PIPE_HEADER_H */
