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
	/* How many of those are blocked, and not merely idle or in a join. */
	size_t blocked;
	/* The top of its tree, and how far that is. */
	struct waits_link *root;
	size_t depth;
	/* Of a root: how many are blocked by it, also by way of its process. */
	size_t blamed;
	/* It has holders, but the chosen one leads back to it. */
	bool closes_cycle;
	/* Others wait for its process, and it waits for another process. */
	bool leads_on;
	/* Not 0 until it has been shown as a member of a deadlock. */
	size_t visit;
};

/* One link for each thread, in their order, and then one for each process. */
struct waits_link *waits__link_chains(struct waits *waits);
bool waits_link__is_in_chain(const struct waits_link *link);

/* summary.c */
void waits__print_summary(struct waits *waits, const struct waits_link *links, bool full,
			  FILE *out);

#endif /* __PERF_WAITS_CHAINS_H */
