/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_MAPPED_FILES_H
#define __PERF_ROTATION_MAPPED_FILES_H

struct perf_session;
struct perf_tool;

int perf_session__process_mapped_files(struct perf_session *session, struct perf_tool *tool);

#endif /* __PERF_ROTATION_MAPPED_FILES_H */
