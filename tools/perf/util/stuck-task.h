/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STUCK_TASK_H
#define __PERF_STUCK_TASK_H

#include <stdbool.h>
#include <sys/types.h>

struct perf_event_attr;

/* Would following /proc/@pid/ns/mnt, /proc/@pid/root or the like hang? */
bool stuck_task__blocks_links(pid_t pid);
/* Would reading /proc/@pid/maps? */
bool stuck_task__blocks_maps(pid_t pid);
bool stuck_task__is_runnable(pid_t tid);
void stuck_task__warn_no_maps(pid_t pid, const char *why);

int stuck_task__open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			   unsigned long flags);

#endif /* __PERF_STUCK_TASK_H */
