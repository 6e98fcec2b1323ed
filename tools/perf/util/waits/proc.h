/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_PROC_H
#define __PERF_WAITS_PROC_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "util/proc-pid.h"

struct statx;
struct waits;
struct waits_live;

bool waits_proc__is_zombie(u32 tid);
bool waits_proc__catches_signals(u32 tid);
FILE *waits_proc__fdinfo(u32 task, int fd);
bool waits_proc__field(u32 task, int fd, const char *key, u64 *value);
int waits_proc__open_namespace(u32 tid, const char *kind);
u64 waits_proc__namespace(u32 tid, const char *kind);
bool waits_proc__in_container(void);
u32 waits_proc__outer_id(u32 tid, u32 id);
u32 waits_proc__safe_task(u32 tid);
size_t waits_proc__peek(u32 tid, u64 address, void *to, size_t size);
bool waits_proc__find_file(u32 tid, int folder, const char *path, struct statx *file);
const char *waits_proc__command(struct waits *waits, u32 pid);
const char *waits_live__path(struct waits_live *live, u32 tid, int fd);

#endif /* __PERF_WAITS_PROC_H */
