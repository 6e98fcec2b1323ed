/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_MAP_ID_H
#define __PERF_REPLAY_MAP_ID_H

#include <stdbool.h>
#include <linux/types.h>

struct build_id;
struct machine;
struct perf_session;
struct perf_tool;
union perf_event;

int perf_event__map_id_swap(union perf_event *event, bool sample_id_all);
int perf_event__process_map_id(const struct perf_tool *tool, struct perf_session *session,
			       union perf_event *event);

bool machine__expects_module_at(struct machine *machine, const union perf_event *mmap);
bool machine__take_map_id(struct machine *machine, u64 start, u64 time, struct build_id *bid);
void machine__forget_map_ids(struct machine *machine);

#endif /* __PERF_REPLAY_MAP_ID_H */
