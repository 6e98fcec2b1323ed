/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_PROC_PID_H
#define __PERF_NAMES_PROC_PID_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* The number that /proc has for a task of perf's pid namespace, or 0 if it is gone. */
pid_t proc_pid(pid_t pid);
/* The other way round. It is 0 for a task outside perf's pid namespace. */
pid_t own_pid(pid_t in_proc);
/* The number that the task has for itself, or 0 if it is gone. */
pid_t innermost_pid(pid_t pid);
/* When the process began, in nanoseconds by the clock on the wall, or 0 if it is gone. */
u64 process_birth(pid_t pid);
/* Whether or not its parent has waited for it. */
bool process_has_ended(pid_t pid);

#endif /* __PERF_NAMES_PROC_PID_H */
