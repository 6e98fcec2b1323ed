// SPDX-License-Identifier: GPL-2.0
/*
 * Arranging threads in trees for reading, each under the one of its holders that says most.
 */
#include <linux/kernel.h>

#include "chains.h"

static struct waits_link *link_of_process(struct waits *waits, struct waits_link *links, u32 pid,
					  bool stuck)
{
	struct waits_process *process = waits__lookup(&waits->by_pid, pid);
	struct waits_thread *thread;
	struct waits_link *link;

	if (!process)
		return NULL;

	link = &links[waits->threads.nr + process->index];
	if (stuck && link->member)
		return link->member;

	/* Which of several threads would end the wait is unknown, unless none of them can. */
	thread = process->threads.nr ? process->threads.items[0] : NULL;
	if (thread && (process->threads.nr == 1 || stuck))
		return &links[thread->index];

	return link;
}

/* Of several, the end of a chain is better than one that only waits in turn. */
static struct waits_link *choose_holder(struct waits *waits, struct waits_link *links,
					const struct waits_thread *thread)
{
	struct waits_link *link, *best = NULL;
	struct waits_thread *holder;

	for (u32 i = 0; i < thread->nr_holders; i++) {
		holder = waits__lookup(&waits->by_tid, thread->holders[i]);
		if (thread->flags & WAITS_HELD_BY_PROCESS)
			link = link_of_process(waits, links, thread->holders[i],
					       thread->flags & WAITS_STUCK);
		else
			link = holder ? &links[holder->index] : NULL;

		if (link && (!link->thread || !link->thread->nr_holders || link->thread->deadlock))
			return link;
		if (link && (!best || best->thread == thread))
			best = link;
	}

	return best;
}

static void cut_cycles(struct waits_link *links, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct waits_link *link = &links[i];

		for (; link && !link->visit; link = link->holder)
			link->visit = i + 1;

		if (link && link->visit == i + 1) {
			link->holder = NULL;
			link->closes_cycle = true;
		}
	}
}

static bool is_blocked(const struct waits_link *link)
{
	return link->thread && link->thread->rank == RANK_BLOCKED;
}

/* Is it the cause of a blocked thread, such a thread with a known cause, or between the two? */
bool waits_link__is_in_chain(const struct waits_link *link)
{
	return link->blocked || link->blamed ||
	       (link->holder && (is_blocked(link) || link->root->closes_cycle)) || link->leads_on;
}

/* A process that others wait for passes that on to its threads that may be at work for them. */
static void blame_threads(struct waits_link *links, const struct waits_link *process)
{
	enum waits_rank best = RANK_IDLE;
	struct waits_thread *thread;

	waits_array__for_each(&process->process->threads, thread)
		best = min_t(int, best, thread->rank);

	waits_array__for_each(&process->process->threads, thread) {
		struct waits_link *root = links[thread->index].root;
		bool leads_on = thread->rank == RANK_FOLLOWS && root != process &&
				thread->flags & WAITS_HELD_BY_PROCESS;

		links[thread->index].leads_on = leads_on;
		if (leads_on ||
		    (root != process && (thread->rank == best || thread->rank <= RANK_ASLEEP)))
			root->blamed = max(root->blamed, root->blocked + process->blocked);
	}
}

struct waits_link *waits__link_chains(struct waits *waits)
{
	size_t nr = waits->threads.nr + waits->processes.nr;
	struct waits_link *links = waits__zalloc(waits, nr * sizeof(*links)), *link, *waiter;
	struct waits_array downwards = {};
	struct waits_process *process;
	struct hashmap *chosen = waits__new_index(waits);
	struct waits_thread *thread;

	waits_array__for_each(&waits->threads, thread) {
		links[thread->index].thread = thread;
		if (thread->deadlock)
			links[waits->threads.nr + thread->process->index].member =
				&links[thread->index];
	}
	waits_array__for_each(&waits->processes, process)
		links[waits->threads.nr + process->index].process = process;

	/* The members of a deadlock are the roots of what is queued behind it. */
	waits_array__for_each(&waits->threads, thread) {
		if (thread->deadlock || !thread->nr_holders)
			continue;

		link = waits__lookup(chosen, (long)thread->holders);
		if (!link || link->thread == thread)
			link = choose_holder(waits, links, thread);
		links[thread->index].holder = link;
		waits__index(chosen, (long)thread->holders, link);
	}
	cut_cycles(links, nr);

	for (link = links; link < links + nr; link++) {
		if (link->holder)
			waits__append(waits, &link->holder->waiters, link);
	}

	for (link = links; link < links + nr; link++) {
		link->root = link;
		if (!link->holder && link->waiters.nr)
			waits__append(waits, &downwards, link);
	}

	waits_array__for_each(&downwards, link) {
		waits_array__for_each(&link->waiters, waiter) {
			waiter->root = link->root;
			waiter->depth = link->depth + 1;
			waits__append(waits, &downwards, waiter);
		}
	}

	while (downwards.nr--) {
		link = downwards.items[downwards.nr];
		if (link->holder) {
			link->holder->behind += link->behind + 1;
			link->holder->blocked += link->blocked + is_blocked(link);
		} else {
			link->blamed = link->closes_cycle ? link->behind : link->blocked;
		}
	}

	for (link = links + waits->threads.nr; link < links + nr; link++) {
		if (link->blocked)
			blame_threads(links, link);
	}

	return links;
}
