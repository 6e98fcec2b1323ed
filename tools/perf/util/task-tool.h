/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TASK_TOOL_H
#define __PERF_TASK_TOOL_H

#include "build-id.h"
#include "event.h"
#include "header.h"
#include "session.h"
#include "tool.h"

/* A tool that knows all the tasks and their code, so that it can name samples. */
static inline void perf_tool__init_for_samples(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
	tool->feature = perf_event__process_feature;
	tool->mmap = perf_event__process_mmap;
	tool->mmap2 = perf_event__process_mmap2;
	tool->comm = perf_event__process_comm;
	tool->namespaces = perf_event__process_namespaces;
	tool->cgroup = perf_event__process_cgroup;
	tool->fork = perf_event__process_fork;
	tool->exit = perf_event__process_exit;
}

#endif /* __PERF_TASK_TOOL_H */
