/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_RESOLVE_H
#define __PERF_WAITS_RESOLVE_H

#include "query.h"

/* owner.c */
void waits_query__find_owner(struct waits_query *query);
struct waits_thread *waits_query__thread_at(struct waits_query *query, u64 from, u64 size);
void waits_query__find_refused_lock(struct waits_query *query);

void waits__resolve_child(struct waits_query *query);
void waits__resolve_file_lock(struct waits_query *query);
bool waits__resolve_fuse(struct waits_query *query);
void waits__resolve_futex(struct waits_query *query);
void waits__resolve_open(struct waits_query *query);
void waits__resolve_pipe(struct waits_query *query);
void waits__find_pipe_ends(struct waits_query *query);
void waits__resolve_poll(struct waits_query *query);
void waits__resolve_socket(struct waits_query *query);

#endif /* __PERF_WAITS_RESOLVE_H */
