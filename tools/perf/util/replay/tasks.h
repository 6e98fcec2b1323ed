/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_TASKS_H
#define __PERF_REPLAY_TASKS_H

#include "replay.h"

struct target;

bool evlist__can_replay_tasks(struct evlist *evlist, struct target *target,
			      const struct replay_output *out);
int evlist__replay_tasks(struct evlist *evlist, struct target *target, bool maps,
			 const struct replay_output *out);
void evlist__start_side_band(struct evlist *evlist, struct target *target);

#endif /* __PERF_REPLAY_TASKS_H */
