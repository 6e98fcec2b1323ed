/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_QUERY_H
#define __PERF_INJECT_QUERY_H

#include <stdbool.h>
#include "util/synthetic-events.h"

struct perf_event_attr;

int inject_query__open(struct perf_event_attr *attr, pid_t pid, int cpu);

int machine__ask_for_facts(struct machine *machine);
int perf_event__synthesize_facts(const struct perf_tool *tool, perf_event__handler_t process,
				 const struct machine *machine);
void machine__warn_offset_refused(struct machine *machine);

#endif /* __PERF_INJECT_QUERY_H */
