/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROC_PID_H
#define __PERF_PROC_PID_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* Copies what follows @label on its line of a file such as an fdinfo, or else "". */
bool proc_field(const char *path, const char *label, char *value, size_t size);
/* The same for the status of a task of perf's pid namespace. No lock of the task holds it up. */
bool proc_status(pid_t pid, const char *label, char *value, size_t size);

/* Its cgroup for that controller, or else "". Returns @name. */
const char *proc_cgroup(pid_t pid, const char *controller, char *name, size_t size);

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

#endif /* __PERF_PROC_PID_H */
