// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds up a wait that never ended, by the last snapshot. A socket or a pipe belongs to a
 * process, and nothing says which of its threads would answer. So a thread is named only if all
 * that are not idle do the same thing.
 */
#include <linux/kernel.h>

#include "blame.h"
#include "util/waits/runtime.h"
#include "util/waits/words.h"

#define MAX_HOLDERS	64
#define MAX_KINDS	3

struct candidates {
	const struct waits_thread *kinds[MAX_KINDS];
	size_t nr;
};

/* One that waits for another thread of the process is as good as that one. */
static bool may_be_at_work(const struct waits_thread *thread)
{
	return thread->rank <= RANK_FOLLOWS &&
	       (!thread->nr_holders || thread->flags & WAITS_HELD_BY_PROCESS);
}

static void add_candidate(struct candidates *all, const struct waits_thread *thread)
{
	for (size_t i = 0; i < all->nr && i < MAX_KINDS; i++) {
		if (waits_stack__function(all->kinds[i]->stack) ==
		    waits_stack__function(thread->stack))
			return;
	}

	if (all->nr < MAX_KINDS)
		all->kinds[all->nr] = thread;
	all->nr++;
}

static const char *describe(struct waits *waits, const struct candidates *all)
{
	const char *text = "had several threads at work: ";

	if (!all->nr)
		return "had no thread at work";

	for (size_t i = 0; i < all->nr && i < MAX_KINDS; i++) {
		const struct waits_thread *thread = all->kinds[i];
		const char *function = waits_stack__function(thread->stack);

		text = waits__text(waits, "%s%s%s [%u]%s%s", text, i ? ", " : "", thread->comm,
				   thread->tid, function ? " in " : "",
				   waits__clip(waits, function ?: "", 40));
	}

	return waits__text(waits, "%s%s", text, all->nr > MAX_KINDS ? ", ..." : "");
}

void blame__find_holder(struct blame *blame, struct blame_thread *waiter,
			const struct waits_thread *seen)
{
	const struct waits_process *process = NULL;
	const struct waits_thread *thread;
	struct candidates all = {};
	size_t nr_processes = 0;

	if (waiter->holder_sought)
		return;

	waiter->holder_sought = true;
	if (seen->nr_holders > MAX_HOLDERS || (seen->nr_holders > 1 && seen->rank != RANK_BLOCKED))
		return;
	if (!(seen->flags & WAITS_HELD_BY_PROCESS)) {
		waiter->holder = waits__lookup(blame->by_tid, seen->holders[0]);
		return;
	}

	for (u32 i = 0; i < seen->nr_holders; i++) {
		/* A child often keeps the other end of its own pipe. */
		if (seen->nr_holders > 1 && seen->holders[i] == waiter->pid)
			continue;

		process = waits__process(blame->waits, seen->holders[i]);
		nr_processes++;
		waits_array__for_each(&process->threads, thread) {
			if (thread != seen && (may_be_at_work(thread) || process->threads.nr == 1))
				add_candidate(&all, thread);
		}
	}

	if (all.nr == 1) {
		waiter->holder = waits__lookup(blame->by_tid, all.kinds[0]->tid);
	} else if (nr_processes == 1) {
		waiter->holder = waits__lookup(blame->by_tid, process->pid);
		waiter->doubt = describe(blame->waits, &all);
	}
}
