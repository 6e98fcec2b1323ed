/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_QUERY_H
#define __PERF_WAITS_QUERY_H

#include "descriptors.h"
#include "live.h"
#include "proc.h"
#include "sockets.h"

/* One thread's wait, while a resolver works out its words and its holders. */
struct waits_query {
	struct waits_live *live;
	struct waits_thread *thread;
	const struct perf_record_wait *wait;
	struct wait_facts facts;
	/* Of ids. They are of processes, unless @by_thread. */
	struct waits_array holders;
	bool by_thread;
	/* Something else than the holders could end the wait. */
	bool open_ended;
	/* Is kept for the other threads that wait for the same thing; or has been. */
	struct waits_answer *answer;
	/* It is about one file of a poll, so the answer is not kept. */
	bool in_passing;
	/* For a socket. Its peer is a listener until the connection has been accepted. */
	const struct waits_socket *socket, *peer;
	enum waits_role role;
};

#define waits_query__say(query, ...) \
	((query)->thread->waits_for = waits__text((query)->live->waits, __VA_ARGS__))

void waits_query__add_holder(struct waits_query *query, u32 id);
bool waits_query__recall(struct waits_query *query);
void waits_query__settle(struct waits_query *query);
struct waits_descriptors *waits_query__descriptors(struct waits_query *query);
const char *waits_query__path(struct waits_query *query);
u32 waits_query__outer_id(struct waits_query *query, u32 id);

#endif /* __PERF_WAITS_QUERY_H */
