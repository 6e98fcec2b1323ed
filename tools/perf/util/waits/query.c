// SPDX-License-Identifier: GPL-2.0
/*
 * One thread's wait, while a resolver works on it: its holders, and answers that others can use.
 */
#include <stdlib.h>

#include "query.h"

/* What was found for the first thread that waits on a file in one way. */
struct waits_answer {
	struct waits_query first;
	const char *waits_for;
	u32 nr_holders, *holders;
	bool open_ended;
};

void waits_query__add_holder(struct waits_query *query, u32 id)
{
	waits__append(query->live->waits, &query->holders, (void *)(unsigned long)id);
}

/* Returns true if another thread's answer serves. If not, this one's will be kept. */
bool waits_query__recall(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	struct waits_live *live = query->live;
	struct waits_answer *answer;

	if (query->in_passing)
		return false;

	waits_array__for_each(waits__filed(live->answers, wait->ino), answer) {
		const struct waits_query *first = &answer->first;

		if (first->wait->dev_major != wait->dev_major ||
		    first->wait->dev_minor != wait->dev_minor ||
		    first->facts.kind != query->facts.kind ||
		    first->facts.reads != query->facts.reads ||
		    first->facts.writes != query->facts.writes)
			continue;

		query->thread->waits_for = answer->waits_for;
		query->thread->nr_holders = answer->nr_holders;
		query->thread->holders = answer->holders;
		query->open_ended = answer->open_ended;
		return true;
	}

	query->answer = waits__zalloc(live->waits, sizeof(*answer));
	query->answer->first = *query;
	waits__file(live->waits, live->answers, wait->ino, query->answer);
	return false;
}

static int compare_ids(const void *a, const void *b)
{
	return (*(unsigned long *)a > *(unsigned long *)b) -
	       (*(unsigned long *)a < *(unsigned long *)b);
}

/* Gives the thread its holders. They join the snapshot, so that their waits are resolved too. */
void waits_query__settle(struct waits_query *query)
{
	struct waits_thread *thread = query->thread;
	struct waits_array *ids = &query->holders;

	if (ids->nr) {
		qsort(ids->items, ids->nr, sizeof(*ids->items), compare_ids);
		thread->holders = waits__zalloc(query->live->waits, ids->nr * sizeof(u32));
	}

	for (size_t i = 0; i < ids->nr; i++) {
		if (i && ids->items[i] == ids->items[i - 1])
			continue;

		thread->holders[thread->nr_holders++] = (unsigned long)ids->items[i];
		if (!query->by_thread)
			waits_live__process(query->live, (unsigned long)ids->items[i]);
	}
	ids->nr = 0;

	if (query->answer)
		*query->answer = (struct waits_answer){ query->answer->first, thread->waits_for,
			thread->nr_holders, thread->holders, query->open_ended };
	query->answer = NULL;
}

struct waits_descriptors *waits_query__descriptors(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_live__descriptors(query->live);

	query->open_ended |= descriptors->incomplete;
	return descriptors;
}

/* Of the one file that the call waits on. */
const char *waits_query__path(struct waits_query *query)
{
	if (!query->wait->ino)
		return waits__text(query->live->waits,
				   "behind descriptor %d, which may have been closed since",
				   query->wait->fd);

	return waits_live__path(query->live, query->wait->tid, query->wait->fd);
}

/* Ids in a thread's memory and arguments are those of its namespace. As waits_proc__outer_id(). */
u32 waits_query__outer_id(struct waits_query *query, u32 id)
{
	return query->wait->flags & PERF_WAIT_NESTED ? waits_proc__outer_id(query->wait->tid, id) :
						       id;
}
