/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVSEL_FDS_H
#define __PERF_EVSEL_FDS_H

#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "evsel.h"
#include "tool_pmu.h"

/* An event's file descriptors are numbered by CPU, and within that by thread. */
static inline int evsel__nr_threads(struct evsel *evsel)
{
	return perf_thread_map__nr(evsel->core.threads);
}

/* Those of a tool event, such as user_time, are files in /proc. */
static inline int evsel__nr_fds(struct evsel *evsel)
{
	if (!evsel->core.fd || evsel__is_tool(evsel))
		return 0;

	return xyarray__max_x(evsel->core.fd) * evsel__nr_threads(evsel);
}

/* -1 for one that is not open. */
static inline int evsel__fd_at(struct evsel *evsel, int index)
{
	int *fd = xyarray__entry(evsel->core.fd, index / evsel__nr_threads(evsel),
				 index % evsel__nr_threads(evsel));

	return fd ? *fd : -1;
}

static inline int evsel__cpu_at(struct evsel *evsel, int index)
{
	return perf_cpu_map__cpu(evsel->core.cpus, index / evsel__nr_threads(evsel)).cpu;
}

#endif /* __PERF_EVSEL_FDS_H */
