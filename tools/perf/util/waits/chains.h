/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_CHAINS_H
#define __PERF_WAITS_CHAINS_H

#include "waits.h"

/* A thread, or a process of several threads, in a tree of those that wait for it. */
struct waits_link {
	struct waits_thread *thread;
	struct waits_process *process;
	struct waits_link *holder;
	/* Of a process, any thread that is in a deadlock. */
	struct waits_link *member;
	struct waits_array waiters;
	/* How many threads wait for it, directly or not. */
	size_t behind;
	/* It has holders, but the chosen one leads back to it. */
	bool closes_cycle;
	/* Not 0 until it has been shown as a member of a deadlock. */
	size_t visit;
};

/* One link for each thread, in their order, and then one for each process. */
struct waits_link *waits__link_chains(struct waits *waits);

#endif /* __PERF_WAITS_CHAINS_H */
