// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a futex: a mutex, an rwlock, the end of a thread, or something without an owner.
 */
#include <inttypes.h>
#include <string.h>

#include "resolve.h"
#include "runtime.h"

/* In every port of glibc, a thread's id is within so many bytes of its descriptor's start. */
#define TID_IN_DESCRIPTOR	1024

/*
 * The bytes may be a likeness by chance. glibc makes the system call in one of its
 * own functions, where any other runtime goes through syscall() or its own code.
 */
static bool may_be_in_glibc(const struct waits_stack *stack)
{
	for (u32 i = 0; i < stack->nr; i++) {
		const struct waits_frame *frame = stack->frames[i];

		if (frame->kernel)
			continue;

		/* A frame without a symbol has no file, only a name that starts with it. */
		return !frame->file[0] || strstr(frame->name, "lll_") ||
		       strstr(frame->name, "__futex_") || strstr(frame->name, "pthread_") ||
		       strstr(frame->name, "syscall_cancel");
	}

	return true;
}

static const char *lock_words(struct waits_query *query, const char *kind)
{
	struct waits_live *live = query->live;
	u64 address = query->facts.lock;
	const char *name = waits_live__variable(live, query->thread->process, address);

	return name ? waits__text(live->waits, "%s %s (%#" PRIx64 ")", kind, name, address) :
		      waits__text(live->waits, "%s at %#" PRIx64, kind, address);
}

/* It waits for a word that is 0, and for nothing that the C library could have been asked for. */
static bool may_sleep_for_good(struct waits_query *query)
{
	const struct waits_sign *sign = waits_stack__sign(query->thread->stack, true);

	if (query->wait->args[2])
		return false;

	return sign->caller ? !strcmp(sign->kind, "mutex") : !query->facts.like_semaphore;
}

/* Returns whether it may be a lock. */
static bool describe_ownerless(struct waits_query *query)
{
	const struct waits_sign *sign = waits_stack__sign(query->thread->stack, true);
	const char *kind = query->facts.like_semaphore ? "semaphore" : "futex";

	if (sign->no_address)
		waits_query__say(query, "%s%s", sign->kind, sign->remark ?: "");
	else if (query->facts.lock)
		waits_query__say(query, "%s%s", lock_words(query, sign->kind ?: kind),
				 sign->remark ?: "");
	else
		query->thread->waits_for = "a futex";

	query->facts.timed &= !sign->retries && !sign->chores && sign->rank != RANK_ASLEEP;
	query->thread->rank = sign->rank ?: RANK_UNSURE;
	if (query->thread->rank == RANK_UNSURE && query->facts.timed)
		query->thread->rank = RANK_IDLE;
	return !sign->caller || sign->rank == RANK_BLOCKED || sign->rank == RANK_UNSURE;
}

/* Returns whether it may be a lock. */
static bool describe(struct waits_query *query)
{
	const struct waits_stack *stack = query->thread->stack;
	struct wait_facts *facts = &query->facts;
	bool in_glibc = may_be_in_glibc(stack);
	struct waits_thread *other = NULL;

	/* The kernel wakes the word of a join as a shared one. */
	if (facts->kind == WAIT_FUTEX && facts->shared)
		other = waits_query__thread_at(query, facts->lock, 1);
	if (other && other != query->thread) {
		waits_query__say(query, "thread %u to end, in a join", other->tid);
		waits_query__add_holder(query, other->tid);
		query->thread->rank = RANK_FOLLOWS;
		return false;
	}

	other = in_glibc ? waits_query__thread_at(query, facts->stream_owner, TID_IN_DESCRIPTOR) :
			   NULL;
	if (other) {
		query->thread->waits_for = lock_words(query, "stdio lock");
		waits_query__add_holder(query, other->tid);
		return true;
	}

	if (facts->doubtful_owner && waits_stack__is_called_from(stack, "pthread_mutex_")) {
		facts->kind = WAIT_MUTEX;
		facts->owner = facts->doubtful_owner;
	} else if (facts->kind == WAIT_FUTEX && in_glibc && may_sleep_for_good(query)) {
		waits_query__find_refused_lock(query);
	}

	if (facts->kind == WAIT_FUTEX || (!facts->inherits_priority && !in_glibc)) {
		facts->like_semaphore &= in_glibc;
		return describe_ownerless(query);
	}

	query->thread->waits_for = lock_words(query, facts->inherits_priority ? "PI mutex" :
						     wait_kind__name(facts->kind));
	if (facts->owner)
		waits_query__find_owner(query);
	else if (facts->kind == WAIT_RWLOCK)
		waits_query__say(query, "%s, held by readers, whom it does not record",
				 query->thread->waits_for);
	return true;
}

void waits__resolve_futex(struct waits_query *query)
{
	query->by_thread = true;
	query->thread->rank = RANK_BLOCKED;
	if (describe(query) && !query->holders.nr && !query->facts.timed &&
	    !(query->thread->flags & WAITS_OWNER_EXITED))
		query->thread->flags |= WAITS_OWNER_UNKNOWN;
}
