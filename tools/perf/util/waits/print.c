// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot as text: after its summary come deadlocks, chains, and other threads by their stacks.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "chains.h"
#include "util/printable.h"
#include "words.h"

/* The JSON has all of them. */
#define MAX_IDS		8
#define MAX_INDENT	40
#define LINE_WIDTH	96
#define MAX_FRAMES	16

struct printer {
	struct waits *waits;
	struct waits_link *links;
	/* Nothing is left out. */
	bool full;
	FILE *out;
};

/* Most threads of a live snapshot share their texts. */
static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static void put_process(const struct waits_process *process, u32 pid, FILE *out)
{
	const struct waits_thread *first;

	fprintf(out, "process %u", pid);
	if (process && process->threads.nr) {
		first = process->threads.items[0];
		fprintf(out, " (%s)", printable_comm(first->comm));
	}
}

static void put_holders(struct printer *printer, const struct waits_thread *thread, int indent)
{
	const struct waits_thread *holder;
	FILE *out = printer->out;

	fprintf(out, "%*s%s ", indent, "", thread->rank < RANK_FOLLOWS ? "held by" : "behind");
	for (u32 i = 0; i < thread->nr_holders && i < MAX_IDS; i++) {
		u32 id = thread->holders[i];

		fputs(i ? ", " : "", out);
		holder = waits__lookup(&printer->waits->by_tid, id);
		if (thread->flags & WAITS_HELD_BY_PROCESS)
			put_process(waits__lookup(&printer->waits->by_pid, id), id, out);
		else
			fprintf(out, "thread %u (%s)", id,
				holder ? printable_comm(holder->comm) : "");
	}

	if (thread->nr_holders > MAX_IDS)
		fprintf(out, " and %u more", thread->nr_holders - MAX_IDS);
	fputc('\n', out);
}

/* The kernel's frames are much the same in every stack, so they share lines. */
static void put_kernel_frames(const struct waits_stack *stack, u32 nr, int indent, FILE *out)
{
	int column = 0;

	for (u32 i = 0; i < nr; i++) {
		const char *name = printable(stack->frames[i]->name);

		if (column && column + strlen(name) < LINE_WIDTH) {
			column += fprintf(out, " < %s", name);
		} else {
			fputs(column ? "\n" : "", out);
			column = fprintf(out, "%*s[kernel] %s", indent, "", name);
		}
	}
	fputs(column ? "\n" : "", out);
}

static void put_stack(struct printer *printer, const struct waits_thread *thread, int indent)
{
	const struct waits_stack *stack = thread->stack;
	FILE *out = printer->out;
	u32 i = 0, end;

	while (i < stack->nr && stack->frames[i]->kernel)
		i++;

	/* Those of an interruptible sleep only say which call it is. */
	if (printer->full || i == stack->nr || strcmp(thread->state, "S"))
		put_kernel_frames(stack, i, indent, out);

	end = printer->full || stack->nr - i <= MAX_FRAMES + 1 ? stack->nr : i + MAX_FRAMES;
	for (; i < end; i++) {
		fprintf(out, "%*s%s", indent, "", printable(stack->frames[i]->name));
		if (stack->frames[i]->file[0])
			fprintf(out, " (%s)", printable(stack->frames[i]->file));
		fputc('\n', out);
	}

	if (end < stack->nr)
		fprintf(out, "%*s[%u more callers]\n", indent, "", stack->nr - end);
}

static void put_watches(struct printer *printer, const struct waits_thread *thread, int indent)
{
	size_t nr = printer->full ? thread->watches.nr : min_t(size_t, thread->watches.nr, MAX_IDS);

	for (size_t i = 0; i < nr; i++)
		fprintf(printer->out, "%*swatches %s\n", indent, "",
			printable(thread->watches.items[i]));
}

static void put_names(struct waits_link **group, size_t nr, FILE *out)
{
	const struct waits_thread *thread = group[0]->thread;

	if (nr == 1) {
		fprintf(out, "%s, thread %u of process %u", printable_comm(thread->comm),
			thread->tid, thread->process->pid);
		return;
	}

	fprintf(out, "%zu threads", nr);
	for (size_t i = 0; i < nr && i < MAX_IDS; i++) {
		const char *comm = group[i]->thread->comm;

		if (!i || strcmp(comm, group[i - 1]->thread->comm))
			fprintf(out, "%s%s", i ? ", " : " (", printable_comm(comm));
		fprintf(out, " %u", group[i]->thread->tid);
	}
	fputs(nr > MAX_IDS ? " ...)" : ")", out);
}

/* The threads of a group that wait for one thing. */
struct object {
	const struct waits_thread *first;
	size_t nr;
};

/* What many wait for comes first, and then what has a name. */
static int compare_objects(const void *a, const void *b)
{
	const struct object *left = a, *right = b;

	if (left->nr != right->nr)
		return left->nr < right->nr ? 1 : -1;

	return (!!strstr(left->first->waits_for, " at 0x") -
		!!strstr(right->first->waits_for, " at 0x")) ?:
	       (left->first->index > right->first->index ? 1 : -1);
}

/* @group is in the order of what its threads wait for. */
static void put_objects(struct printer *printer, struct waits_link **group, size_t nr, int indent)
{
	struct object *objects = waits__zalloc(printer->waits, nr * sizeof(*objects));
	size_t count = 0, left = nr;

	for (size_t i = 0; i < nr; i++) {
		if (!i ||
		    compare_text(group[i]->thread->waits_for, group[i - 1]->thread->waits_for))
			objects[count++].first = group[i]->thread;
		objects[count - 1].nr++;
	}

	qsort(objects, count, sizeof(*objects), compare_objects);
	for (size_t i = 0; i < count && i < MAX_IDS; left -= objects[i++].nr) {
		const struct waits_thread *first = objects[i].first;

		if (!first->waits_for[0])
			continue;

		fprintf(printer->out, "%*s", indent, "");
		if (count > 1 && objects[i].nr > 1)
			fprintf(printer->out, "%zu of them ", objects[i].nr);
		else if (count > 1)
			fprintf(printer->out, "thread %u ", first->tid);
		fprintf(printer->out, "wait%s for %s\n", objects[i].nr > 1 ? "" : "s",
			printable(first->waits_for));
	}

	if (left)
		fprintf(printer->out, "%*s%zu more wait for %zu others, which --json lists\n",
			indent, "", left, count - MAX_IDS);
}

/* Threads with the same stack, state and call. */
static void put_group(struct printer *printer, struct waits_link **group, size_t nr, int indent)
{
	const struct waits_thread *thread = group[0]->thread;
	const char *command = thread->process->command;
	u64 least = thread->waited_ns, most = least;
	FILE *out = printer->out;

	for (size_t i = 1; i < nr; i++) {
		const struct waits_thread *other = group[i]->thread;

		least = min(least, other->waited_ns);
		most = max(most, other->waited_ns);
	}

	fprintf(out, "%*s", indent, "");
	put_names(group, nr, out);
	if (!strcmp(thread->state, "R") && !thread->waits_for[0]) {
		fputs(": running", out);
	} else {
		fprintf(out, ": state %s for %s", printable(thread->state),
			waits__duration(printer->waits, least));
		if (most > least)
			fprintf(out, " to %s", waits__duration(printer->waits, most));
	}

	if (thread->call[0])
		fprintf(out, ", in %s", printable(thread->call));
	fputc('\n', out);

	if (command && command[0])
		fprintf(out, "%*scommand %s\n", indent + 2, "",
			printable(printer->full ? command :
				  waits__clip(printer->waits, command, 2 * LINE_WIDTH)));
	put_objects(printer, group, nr, indent + 2);
	if (thread->nr_holders)
		put_holders(printer, thread, indent + 2);
	put_watches(printer, thread, indent + 2);
	put_stack(printer, thread, indent + 4);
}

static int compare_holders(const struct waits_thread *a, const struct waits_thread *b)
{
	if (a->nr_holders != b->nr_holders)
		return a->nr_holders < b->nr_holders ? -1 : 1;

	return a->holders == b->holders ? 0 :
	       memcmp(a->holders, b->holders, a->nr_holders * sizeof(u32));
}

/* Orders links so that those which can share an entry are next to each other. */
static int compare_entries(const struct waits_link *left, const struct waits_link *right)
{
	const struct waits_thread *a = left->thread, *b = right->thread;
	bool a_gone = a->flags & WAITS_OWNER_EXITED, b_gone = b->flags & WAITS_OWNER_EXITED;
	int order;

	/* One that has waiters of its own is an entry to itself. */
	if (left->behind != right->behind)
		return left->behind < right->behind ? 1 : -1;
	if (left->behind)
		return (left > right) - (left < right);
	if (a->stack != b->stack)
		return a->stack->id < b->stack->id ? -1 : 1;

	/* Idle workers are one entry even if each has its own object to wait on. */
	order = (b_gone - a_gone) ?: compare_text(a->state, b->state) ?:
		compare_text(a->call, b->call) ?: !a->nr_holders - !b->nr_holders ?:
		compare_text(a->process->command ?: "", b->process->command ?: "");
	if (order || (!a->nr_holders && !a_gone && a->stack->nr))
		return order;

	return compare_text(a->waits_for, b->waits_for) ?: compare_holders(a, b);
}

static int compare_links(const void *a, const void *b)
{
	const struct waits_link *left = *(void **)a, *right = *(void **)b;

	return compare_entries(left, right) ?:
	       compare_text(left->thread->waits_for, right->thread->waits_for) ?:
	       (left > right) - (left < right);
}

struct entry {
	struct waits_link **group;
	size_t nr;
	int indent;
};

/* A lock whose owner has exited matters more than any number of idle threads. */
static int compare_sizes(const void *a, const void *b)
{
	const struct entry *left = *(void **)a, *right = *(void **)b;
	size_t weights[2];

	for (int i = 0; i < 2; i++) {
		const struct entry *entry = i ? right : left;

		weights[i] = entry->nr + entry->group[0]->behind;
		if (entry->group[0]->thread->flags & WAITS_OWNER_EXITED)
			weights[i] += SIZE_MAX / 2;
	}

	if (left->group[0]->thread->rank != right->group[0]->thread->rank &&
	    !left->group[0]->holder)
		return (int)right->group[0]->thread->rank - (int)left->group[0]->thread->rank;
	if (weights[0] != weights[1])
		return weights[0] < weights[1] ? -1 : 1;
	return (left->group < right->group) - (left->group > right->group);
}

/* Pushes the entries that @links make, so that the largest is on top. */
static void push_entries(struct waits *waits, struct waits_array *stack, struct waits_array *links,
			 int indent)
{
	struct waits_link **all = (void *)links->items;
	size_t floor = stack->nr;
	struct entry *entry = NULL;

	if (!links->nr)
		return;

	qsort(all, links->nr, sizeof(*all), compare_links);
	for (size_t i = 0; i < links->nr; i++) {
		if (!entry || compare_entries(all[i - 1], all[i])) {
			entry = waits__zalloc(waits, sizeof(*entry));
			entry->group = &all[i];
			entry->indent = min(indent, MAX_INDENT);
			waits__append(waits, stack, entry);
		}
		entry->nr++;
	}

	qsort(stack->items + floor, stack->nr - floor, sizeof(entry), compare_sizes);
}

/* Each of @links, and below it those that wait for it. */
static void put_trees(struct printer *printer, struct waits_array *links, int indent)
{
	struct waits_array stack = {};
	struct entry *entry;

	push_entries(printer->waits, &stack, links, indent);
	while (stack.nr) {
		entry = stack.items[--stack.nr];
		put_group(printer, entry->group, entry->nr, entry->indent);
		push_entries(printer->waits, &stack, &entry->group[0]->waiters, entry->indent + 2);
	}
}

/* A holder in the same deadlock that has not been shown, so that the cycle reads in its order. */
static struct waits_link *next_member(struct printer *printer, const struct waits_thread *thread)
{
	for (u32 i = 0; i < thread->nr_holders; i++) {
		struct waits_thread *holder = waits__lookup(&printer->waits->by_tid,
							    thread->holders[i]);

		if (holder && holder->deadlock == thread->deadlock &&
		    printer->links[holder->index].visit)
			return &printer->links[holder->index];
	}

	return NULL;
}

static void put_deadlock(struct printer *printer, struct waits_array *members)
{
	struct waits_link *first, *link, *waiter;
	struct waits_array queue = {};
	size_t behind = 0;

	fprintf(printer->out, "Deadlock of %zu thread%s:\n", members->nr,
		members->nr > 1 ? "s" : "");
	waits_array__for_each(members, first) {
		for (link = first; link && link->visit; link = next_member(printer, link->thread)) {
			link->visit = 0;
			put_group(printer, &link, 1, 2);
			behind += link->behind;
			waits_array__for_each(&link->waiters, waiter)
				waits__append(printer->waits, &queue, waiter);
		}
	}

	if (behind)
		fprintf(printer->out, "  Queued behind it, %zu thread%s:\n", behind,
			behind > 1 ? "s" : "");
	put_trees(printer, &queue, 4);
	fputc('\n', printer->out);
}

/* Only what is known: threads whose holders perf cannot see may well be deadlocked. */
static void put_verdict(struct printer *printer, bool deadlocks)
{
	struct waits_thread *thread;
	FILE *out = printer->out;
	size_t unknown = 0;

	waits_array__for_each(&printer->waits->threads, thread)
		unknown += !!(thread->flags & WAITS_OWNER_UNKNOWN);

	if (!deadlocks)
		fputs("Found no cycle of waits without a way out.\n", out);
	if (unknown)
		fprintf(out, "%zu %s without a time-out on %s whose owner perf cannot see.\n",
			unknown, unknown > 1 ? "threads wait" : "thread waits",
			unknown > 1 ? "locks or futexes" : "a lock or futex");
}

static void put_deadlocks(struct printer *printer)
{
	struct waits_array deadlocks = {}, *members;
	struct waits *waits = printer->waits;
	struct waits_thread *thread;
	struct hashmap by_number;

	waits__init_index(&by_number);
	waits_array__for_each(&waits->threads, thread) {
		if (!thread->deadlock)
			continue;

		members = waits__lookup(&by_number, thread->deadlock);
		if (!members) {
			members = waits__zalloc(waits, sizeof(*members));
			waits__index(&by_number, thread->deadlock, members);
			waits__append(waits, &deadlocks, members);
		}
		waits__append(waits, members, &printer->links[thread->index]);
	}
	hashmap__clear(&by_number);

	waits_array__for_each(&deadlocks, members)
		put_deadlock(printer, members);
	put_verdict(printer, deadlocks.nr);
}

static int compare_chains(const void *a, const void *b)
{
	const struct waits_link *left = *(void **)a, *right = *(void **)b;

	if (left->blamed != right->blamed)
		return left->blamed < right->blamed ? 1 : -1;
	if (left->behind != right->behind)
		return left->behind < right->behind ? 1 : -1;
	return (left > right) - (left < right);
}

/* The threads of a process that others wait for, unless they have chains of their own. */
static void put_suspects(struct printer *printer, const struct waits_process *process)
{
	struct waits_array suspects = {};
	struct waits_thread *thread;

	waits_array__for_each(&process->threads, thread) {
		struct waits_link *link = &printer->links[thread->index];

		if (link->blamed && !link->behind && !thread->deadlock)
			waits__append(printer->waits, &suspects, link);
	}

	put_trees(printer, &suspects, 2);
}

static void put_chain(struct printer *printer, struct waits_link *end)
{
	FILE *out = printer->out;

	fprintf(out, "\nChain of %zu waiter%s%s, which ends in:\n", end->behind,
		end->behind == 1 ? "" : "s",
		end->closes_cycle ? " in a cycle that something else could end" : "");
	if (end->thread) {
		put_group(printer, &end, 1, 2);
	} else {
		fputs("  ", out);
		put_process(end->process, end->process->pid, out);
		if (end->process->threads.nr > 1)
			fprintf(out, ", any of its %zu threads", end->process->threads.nr);
		fputc('\n', out);
		put_suspects(printer, end->process);
	}

	put_trees(printer, &end->waiters, 4);
}

/* Is its stack worth reading although nobody is known to wait for it? */
static bool is_suspect(const struct waits_link *link, const u8 *ranks_of_process)
{
	u8 ranks = ranks_of_process[link->thread->process->index];

	if (link->thread->rank > RANK_UNSURE)
		return false;

	/* It may hold what others wait for; or else nothing in its process could move it. */
	return link->thread->rank <= RANK_BUSY || ranks & 1 << RANK_BLOCKED ||
	       !(ranks & ~(1 << RANK_UNSURE | 1 << RANK_FOLLOWS));
}

void waits__print(struct waits *waits, bool full, FILE *out)
{
	struct printer printer = { waits, waits__link_chains(waits), full, out };
	u8 *ranks = waits__zalloc(waits, waits->processes.nr);
	struct waits_array ends = {}, others = {};
	struct waits_thread *thread;
	struct waits_link *link;

	/* A wait whose holder is known casts no suspicion on other threads. */
	waits_array__for_each(&waits->threads, thread)
		ranks[thread->process->index] |=
			1 << (thread->nr_holders ? RANK_FOLLOWS : thread->rank);

	waits__print_summary(waits, printer.links, full, out);
	put_deadlocks(&printer);
	for (size_t i = 0; i < waits->threads.nr + waits->processes.nr; i++) {
		link = &printer.links[i];
		if (link->holder || (link->thread && link->thread->deadlock))
			continue;

		if (link->behind && (full || link->blamed))
			waits__append(waits, &ends, link);
		else if (link->thread && !link->blamed && (full || is_suspect(link, ranks)))
			waits__append(waits, &others, link);
	}

	if (ends.nr)
		qsort(ends.items, ends.nr, sizeof(link), compare_chains);
	waits_array__for_each(&ends, link)
		put_chain(&printer, link);

	if (others.nr)
		fprintf(out, "\n%zu other thread%s:\n", others.nr, others.nr > 1 ? "s" : "");
	put_trees(&printer, &others, 2);
}
