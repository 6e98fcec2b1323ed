// SPDX-License-Identifier: GPL-2.0
/*
 * The first lines of a snapshot: one for each group of threads, with the likeliest cause on top.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "chains.h"
#include "runtime.h"
#include "util/order.h"
#include "util/printable.h"
#include "words.h"

#define FUNCTION_WIDTH	72

/* The threads of a group are equal in all of this. Its texts are compared by address. */
struct key {
	/* 0 for a deadlock, 1 for a chain, and then by rank. */
	unsigned long tier;
	const struct waits_link *root, *holder;
	const char *who, *function, *words;
};

struct group {
	struct key key;
	/* Of the thread that has waited longest. */
	const struct waits_link *link;
	size_t nr, followers, index;
	/* Its threads wait for different things of one kind. */
	bool several;
};

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	const struct key *fields = (void *)key;

	return (size_t)fields->holder +
	       31 * ((size_t)fields->who +
		     31 * ((size_t)fields->function + 31 * (size_t)fields->words));
}

static bool same_key(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((void *)a, (void *)b, sizeof(struct key));
}

/* A thread that has no name of its own goes by the command of its process. */
static const char *name_of(struct waits *waits, const struct waits_thread *thread)
{
	const struct waits_thread *first = thread->process->threads.items[0];

	return strcmp(thread->comm, first->comm) ? thread->comm :
	       waits__name(waits, thread->comm, thread->process->command);
}

static struct key key_of(struct waits *waits, const struct waits_link *link)
{
	const struct waits_thread *thread = link->thread;
	const char *who = name_of(waits, thread);
	bool chained = waits_link__is_in_chain(link);

	return (struct key){
		.tier		= thread->deadlock ? 0 : chained ? 1 : 2 + thread->rank,
		.root		= chained && !thread->deadlock && link->root->behind ?
				  link->root : NULL,
		.holder		= chained ? link->holder : NULL,
		/* The numbers in a command may be all that tells the slow one from the rest. */
		.who		= who != thread->comm && thread->rank <= RANK_ASLEEP ?
				  waits__intern(waits, who) : waits__shape(waits, who),
		.function	= waits_stack__function(thread->stack),
		.words		= waits__shape(waits, thread->waits_for),
	};
}

static void make_groups(struct waits *waits, const struct waits_link *links,
			struct waits_array *groups)
{
	const struct waits_link *link;
	struct group *group = NULL;
	struct hashmap by_key;

	hashmap__init(&by_key, hash_key, same_key, NULL);
	for (link = links; link < links + waits->threads.nr; link++) {
		struct key key = key_of(waits, link);

		group = waits__lookup(&by_key, (long)&key);
		if (!group) {
			group = waits__zalloc(waits, sizeof(*group));
			*group = (struct group){ .key = key, .link = link, .index = groups->nr };
			waits__index(&by_key, (long)&group->key, group);
			waits__append(waits, groups, group);
		}

		group->nr++;
		group->followers += link->behind;
		group->several |= !!strcmp(link->thread->waits_for, group->link->thread->waits_for);
		if (link->thread->waited_ns > group->link->thread->waited_ns)
			group->link = link;
	}

	hashmap__clear(&by_key);
}

static u64 lasted(const struct waits_link *link)
{
	if (!link->thread)
		return 0;

	return link->thread->rank == RANK_BUSY ? ULLONG_MAX : link->thread->waited_ns;
}

/* A chain reads from its end downwards. */
static int compare_groups(const void *a, const void *b)
{
	const struct group *left = *(void **)a, *right = *(void **)b;
	const struct waits_link *one = left->link->root, *other = right->link->root;
	int order = ORDER(left->key.tier, right->key.tier);

	/* Of the threads that may be at work for others, one that has just ticked comes last. */
	if (!order && left->key.tier == 1)
		order = ORDER(other->blamed, one->blamed) ?: ORDER(!one->thread, !other->thread) ?:
			ORDER(lasted(other), lasted(one)) ?:
			ORDER(one, other) ?: ORDER(left->link->depth, right->link->depth);

	return order ?: ORDER(right->followers, left->followers) ?: ORDER(right->nr, left->nr) ?:
	       ORDER(left->index, right->index);
}

static void put_holder(struct waits *waits, const struct waits_thread *thread, FILE *out)
{
	const struct waits_thread *holder = waits__lookup(&waits->by_tid, thread->holders[0]);

	fprintf(out, ", behind %s [%u]", holder ? printable_comm(holder->comm) : "process",
		thread->holders[0]);
	if (thread->nr_holders > 1)
		fprintf(out, " and %u more", thread->nr_holders - 1);
}

static void put_group(struct waits *waits, const struct group *group, FILE *out)
{
	const struct waits_thread *thread = group->link->thread;
	const char *words = thread->waits_for, *function = group->key.function;
	bool runs = !strcmp(thread->state, "R") && (!words[0] || !strcmp(words, "a CPU"));

	fprintf(out, "%7zu %9s  %s%s [%u%s]", group->nr,
		runs ? "running" : waits__duration(waits, thread->waited_ns),
		thread->deadlock ? "DEADLOCK: " : "",
		printable(waits__short_command(waits, name_of(waits, thread))), thread->tid,
		group->nr > 1 ? ", ..." : "");
	if (function)
		fprintf(out, " in %s", printable(waits__clip(waits, function, FUNCTION_WIDTH)));

	if (words[0] && !runs)
		fprintf(out, ", for %s%s", printable(waits__gist(waits, words)),
			group->several ? ", and the like" : "");
	if (thread->nr_holders)
		put_holder(waits, thread, out);
	fputc('\n', out);
}

static bool rests(const struct group *group)
{
	return group->key.tier >= 2 + RANK_FOLLOWS;
}

void waits__print_summary(struct waits *waits, const struct waits_link *links, bool full, FILE *out)
{
	struct waits_array groups = {};
	size_t left[2] = {}, lines = 0;
	struct group *group;

	make_groups(waits, links, &groups);
	if (!groups.nr)
		return;

	qsort(groups.items, groups.nr, sizeof(group), compare_groups);
	fputs("Threads   Longest  Who waits, where, for what, and behind whom\n", out);
	waits_array__for_each(&groups, group) {
		if (full || lines < (rests(group) ? WAITS_RESTING_LINES : WAITS_SUMMARY_LINES))
			put_group(waits, group, out);
		else
			left[rests(group)] += group->nr;
		lines++;
	}

	if (left[0])
		fprintf(out, "%7zu %9s  others, which --full lists\n", left[0], "");
	if (left[1])
		fprintf(out, "%7zu %9s  others that are idle or in a join, which --full lists\n",
			left[1], "");
	fputc('\n', out);
}
