// SPDX-License-Identifier: GPL-2.0
/*
 * Passing each wait's time down the chain of those who ended it.
 *
 * A look is one instant of all threads, and the looks fall at random. So a wait's time is
 * shared out equally among the looks that saw it, and at each of them the chain is exact.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_wakers.h>

#include "blame.h"
#include "util/order.h"
#include "util/waits/runtime.h"
#include "util/waits/words.h"
#include "util/wall-clock/detail.h"

/* Of the looks that saw one wait, and of the samples of a thread that ran during it. */
#define MAX_LOOKS	64
#define MAX_VOTES	4
#define MAX_STEPS	8
#define MAX_QUEUE	256

/* A thread, what it did at one look, and who ended that. */
struct step {
	const struct blame_thread *thread;
	/* NULL if it ran, or if @unknown says why that is not known. */
	const struct blame_span *span, *ending;
	const char *unknown;
	enum waits_rank rank;
	/* The last snapshot has named the next step's thread, as the wait never ended. */
	bool held;
	/* An idle kernel thread has only passed on the end of its I/O. */
	bool relayed;
};

/* From one wait to whoever was behind it at @look, and at the looks after it that were the same. */
struct chain {
	struct step steps[MAX_STEPS + 2];
	int nr;
	u32 look;
	u64 ns;
};

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	const struct blame_key *fields = (void *)key;

	return (size_t)fields->parent +
	       31 * ((size_t)fields->who +
		     31 * ((size_t)fields->function + 31 * (size_t)fields->words));
}

static bool same_key(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((void *)a, (void *)b, sizeof(struct blame_key));
}

static struct blame_node *add_time(struct blame *blame, struct blame_key key, u64 ns)
{
	struct blame_node *node = waits__lookup(blame->nodes, (long)&key);

	if (!node) {
		node = waits__zalloc(blame->waits, sizeof(*node));
		node->key = key;
		waits__index(blame->nodes, (long)&node->key, node);
		waits__append(blame->waits, &key.parent->children, node);
	}

	node->ns += ns;
	return node;
}

/* A thread that has no name of its own goes by the command of its process. */
static const char *name_of(struct blame *blame, u32 pid, const char *comm)
{
	const struct waits_process *process = waits__lookup(&blame->waits->by_pid, pid);
	const struct blame_thread *first = waits__lookup(blame->by_tid, pid);

	return process && first && first->comm == comm ?
	       waits__name(blame->waits, comm, process->command) : comm;
}

static void add_thread(struct blame_node *node, const char *name, u32 pid, u32 tid)
{
	node->nr_threads += node->tid != tid;
	node->name = name;
	node->pid = pid;
	node->tid = tid;
}

static struct step step_of(const struct blame_thread *thread, u32 look)
{
	struct step step = { .thread = thread, .rank = RANK_BUSY };

	if (!thread || (look < thread->first_look && !thread->is_new)) {
		step.unknown = "was not being recorded";
		step.rank = RANK_UNSURE;
	} else if (look < thread->first_look) {
		step.unknown = "had not started";
		step.rank = RANK_IDLE;
	} else {
		step.span = blame_thread__wait_at(thread, look);
	}

	return step;
}

/*
 * Where each waiter has a futex of its own, as in Java, each wakes the next in the queue.
 * Those that only queued in the same place are passed over.
 */
static const struct blame_span *first_in_queue(struct blame *blame, const struct blame_span *span,
					       u32 look)
{
	const struct blame_span *ending = blame_span__ending(span, look), *ahead;

	for (int i = 0; i < MAX_QUEUE && span->kind == WAIT_FUTEX; i++) {
		const struct blame_thread *waker = waits__lookup(blame->by_tid, ending->waker_tid);

		ahead = waker && waker != span->thread ? blame_thread__wait_at(waker, look) : NULL;
		if (!ahead || ahead->state != WALL_CLOCK_ASLEEP ||
		    waker->pid != span->thread->pid ||
		    !waits_stack__sign(span->stack, true)->no_address ||
		    waits_stack__function(ahead->stack) != waits_stack__function(span->stack) ||
		    blame__words(blame, ahead) != blame__words(blame, span) ||
		    !blame_span__ending(ahead, look)->waker_tid)
			break;

		ending = blame_span__ending(ahead, look);
	}

	return ending;
}

/* A worker also does what timers give it, and may then sleep again between two looks. */
static bool is_relay(const struct blame_span *wait, const struct blame_span *of_waker)
{
	return wait->kind == WAIT_IO && of_waker && of_waker->state == WALL_CLOCK_ASLEEP &&
	       of_waker->flags & WALL_KERNEL_THREAD && !(of_waker->flags & WALL_UNINTERRUPTIBLE) &&
	       (blame_span__is_ended_by_device(of_waker) ||
		(of_waker->cause == PERF_WAKER_TIMER && of_waker->thread->serves_devices));
}

/* Returns whether there is a step after the last of @steps, and makes it. */
static bool find_next(struct blame *blame, struct step *steps, int nr, u32 look)
{
	struct step *step = &steps[nr - 1];
	const struct waits_thread *seen;
	const struct blame_thread *next;

	if (!step->span)
		return false;

	step->ending = first_in_queue(blame, step->span, look);
	seen = step->ending->waker_tid ? NULL : blame__snapshot_of(blame, step->span);
	if (seen && seen->nr_holders)
		blame__find_holder(blame, step->span->thread, seen);
	next = seen ? step->thread->holder : NULL;
	step->held = next;
	if (!next && !step->ending->waker_tid)
		return false;

	steps[nr] = step_of(next ?: waits__lookup(blame->by_tid, step->ending->waker_tid), look);
	step->relayed = !next && is_relay(step->span, steps[nr].span);
	if (step->relayed)
		return false;

	if (next && step->thread->doubt) {
		steps[nr] = (struct step){ .thread = next, .unknown = step->thread->doubt,
					   .rank = RANK_UNSURE };
		return true;
	}

	/* The threads of an idle pool wake each other. */
	for (int i = 0; i < nr; i++) {
		if (steps[nr].thread == steps[i].thread)
			steps[nr] = (struct step){
				.thread		= steps[i].thread,
				.unknown	= next && seen->deadlock ? "was in this DEADLOCK" :
									   "waited as said above",
				.rank		= next ? RANK_UNSURE : RANK_IDLE,
			};
	}

	if (nr == MAX_STEPS && steps[nr].span)
		steps[nr] = (struct step){ .thread = steps[nr].thread, .unknown = "waited in turn",
					   .rank = RANK_BLOCKED };
	return true;
}

static void add_vote(struct blame *blame, struct blame_node *node, const struct blame_span *span)
{
	if (span->stack->nr)
		waits__append(blame->waits, &node->votes, span);
}

/* Where @thread ran while @wait lasted, near the point that is @share of the way through. */
static void add_votes(struct blame *blame, struct blame_node *node,
		      const struct blame_thread *thread, const struct blame_span *wait,
		      double share)
{
	size_t from = blame_thread__first_run(thread, wait->began);
	size_t end = blame_thread__first_run(thread, wait->ended);

	from += end > from ? (end - from) * share : 0;
	for (size_t i = from; i < end && i < from + MAX_VOTES; i++)
		add_vote(blame, node, thread->runs.items[i]);
}

static struct blame_node *add_doing(struct blame *blame, struct blame_key key,
				    const struct blame_span *span, u64 ns)
{
	bool asleep = span->state == WALL_CLOCK_ASLEEP;
	struct blame_node *node;

	key.function = asleep ? waits_stack__function(span->stack) : NULL;
	key.words = blame__words(blame, span);
	node = add_time(blame, key, ns);
	node->several_objects |= node->span && node->span->object != span->object;
	node->was_left |= asleep && span->last_try->last_look != span->thread->last_look;
	if (!asleep && node->span != span)
		add_vote(blame, node, span);

	/* The snapshot can say more about a wait that has not ended. */
	node->span = span;
	node->stack = asleep ? span->stack : NULL;
	return node;
}

static struct blame_node *add_waker(struct blame *blame, struct blame_node *parent,
				    const struct step *step, u64 ns)
{
	static const struct blame_span by_disk = { .cause = PERF_WAKER_DISK };
	const struct blame_span *ending = step->relayed ? &by_disk : step->ending;
	const struct blame_thread *holder = step->held ? step[1].thread : NULL;
	u32 pid = holder ? holder->pid : ending->waker_pid;
	u32 tid = holder ? holder->tid : ending->waker_tid;
	const char *name = tid ? name_of(blame, pid, holder ? holder->comm : ending->waker_comm) :
				 "";
	const struct waits_stack *stack = holder ? NULL : ending->waker_stack;
	struct blame_key key = {
		.parent		= parent,
		.who		= waits__shape(blame->waits, name),
		.function	= stack ? waits_stack__function(stack) : NULL,
		.sort		= holder ? 0 : ending->cause,
	};
	struct blame_node *node = add_time(blame, key, ns);

	node->stack = stack;
	add_thread(node, name, pid, tid);
	return node;
}

static struct blame_node *add_group(struct blame *blame, const struct blame_span *span,
				    enum waits_rank rank, u64 ns)
{
	struct blame_thread *thread = span->thread;
	const char *name = name_of(blame, thread->pid, span->comm);
	const char *who = waits__shape(blame->waits, name);
	struct blame_key key = { .parent = &blame->top, .who = who, .sort = rank };
	struct blame_node *node = add_doing(blame, key, span, ns);

	add_thread(node, name, thread->pid, thread->tid);
	thread->lost_ns += rank < RANK_CLIENT ? ns : 0;
	return node;
}

static void follow(struct blame *blame, struct chain *chain, const struct blame_span *span)
{
	chain->steps[0] = (struct step){ .thread = span->thread, .span = span };
	chain->nr = 1;
	while (find_next(blame, chain->steps, chain->nr, chain->look))
		chain->nr++;
}

/* A thread that ran was somewhere else at each look, so such chains always differ. */
static bool same_chain(const struct chain *one, const struct chain *other)
{
	if (one->nr != other->nr)
		return false;

	for (int i = 0; i < one->nr; i++) {
		const struct step *a = &one->steps[i], *b = &other->steps[i];

		if (a->thread != b->thread || a->span != b->span || a->ending != b->ending ||
		    a->unknown != b->unknown || a->held != b->held || a->relayed != b->relayed ||
		    (!a->span && !a->unknown))
			return false;
	}

	return true;
}

static void add_chain(struct blame *blame, struct chain *chain)
{
	struct step *steps = chain->steps;
	struct blame_node *node;
	int nr = chain->nr;
	u64 ns = chain->ns;

	/* A waker that the user may not see leaves it open. */
	steps[nr].rank = RANK_UNSURE;
	for (int i = nr - 1; i >= 0; i--) {
		if (steps[i].span)
			steps[i].rank = blame__judge(blame, steps[i].span, steps[i].ending,
						     steps[i + 1].rank);
	}

	node = add_group(blame, steps[0].span, steps[0].rank, ns);
	for (int i = 0; i < nr && steps[i].span && steps[i].span->state == WALL_CLOCK_ASLEEP; i++) {
		const struct blame_span *wait = steps[i].span;
		const struct step *next = &steps[i + 1];
		struct blame_key key = { .parent = add_waker(blame, node, &steps[i], ns) };

		if (i + 1 == nr)
			break;

		key.words = waits__intern(blame->waits, next->unknown ?: "");
		node = next->span ? add_doing(blame, key, next->span, ns) :
				    add_time(blame, key, ns);
		if (!next->span && !next->unknown)
			add_votes(blame, node, next->thread, wait,
				  (double)(chain->look - wait->first_look) /
					  (wait->last_look - wait->first_look + 1.0));
	}
}

static void explain_wait(struct blame *blame, const struct blame_span *span)
{
	u64 seen = (u64)span->last_look - span->first_look + 1, nr = min_t(u64, seen, MAX_LOOKS);
	struct chain chain, last = {};

	/* Steps of the golden ratio keep out of step with any cycle in the holder's work. */
	for (u64 i = 0; i < nr; i++) {
		u64 from = seen * i / nr, room = seen * (i + 1) / nr - from;
		u32 chance = (span->thread->tid + i) * 0x9e3779b9U;

		chain.look = span->first_look + from + (room * chance >> 32);
		chain.ns = span->ns / nr + (i < span->ns % nr);
		follow(blame, &chain, span);
		if (same_chain(&last, &chain)) {
			last.ns += chain.ns;
			continue;
		}

		if (last.nr)
			add_chain(blame, &last);
		last = chain;
	}

	add_chain(blame, &last);
}

/* The innermost function of the program that has half of the votes, or else none. */
static void count_votes(struct blame *blame, struct blame_node *node)
{
	struct hashmap *counts = waits__new_index(blame->waits);
	const struct waits_stack *stack;
	const struct blame_span *span;
	long best = 0, count;

	waits_array__for_each(&node->votes, span) {
		count = 0;
		hashmap__find(counts, span->stack, &count);
		count++;
		waits__index(counts, (long)span->stack, (void *)count);
		node->stack = count > best ? span->stack : node->stack;
		best = max(best, count);
	}

	stack = node->stack;
	node->key.function = waits_stack__function(stack);
	for (u32 i = 0; i < stack->nr; i++) {
		size_t votes = 0;

		if (!waits_frame__is_of_program(stack->frames[i]) ||
		    (!waits_frame__is_generated(stack->frames[i]) &&
		     waits_stack__is_of_script(stack)))
			continue;

		waits_array__for_each(&node->votes, span)
			votes += waits_stack__has(span->stack, stack->frames[i]);
		node->key.function = stack->frames[i]->name;
		if (2 * votes >= node->votes.nr)
			break;
	}
}

/* Time that a thread has spent running was lost by nobody, and so counts for half. */
static int compare_groups(const void *a, const void *b)
{
	const struct blame_node *left = *(void **)a, *right = *(void **)b;
	long one = left->key.sort, other = right->key.sort;

	return ORDER(max_t(long, one, RANK_BUSY), max_t(long, other, RANK_BUSY)) ?:
	       ORDER(right->ns >> (other == RANK_BUSY), left->ns >> (one == RANK_BUSY)) ?:
	       ORDER(left->tid, right->tid);
}

static int compare_times(const void *a, const void *b)
{
	const struct blame_node *left = *(void **)a, *right = *(void **)b;

	return ORDER(right->ns, left->ns) ?: ORDER(left->tid, right->tid);
}

static void finish(struct blame *blame, struct blame_node *node)
{
	struct blame_node *child;

	if (node->votes.nr)
		count_votes(blame, node);
	if (node->children.nr)
		qsort(node->children.items, node->children.nr, sizeof(child),
		      node == &blame->top ? compare_groups : compare_times);
	waits_array__for_each(&node->children, child)
		finish(blame, child);
}

void blame__explain(struct blame *blame)
{
	const struct blame_span *span;
	struct blame_thread *thread;
	struct hashmap nodes;

	hashmap__init(&nodes, hash_key, same_key, NULL);
	blame->nodes = &nodes;
	blame__order(blame);
	waits_array__for_each(&blame->threads, thread) {
		if (thread->is_guest)
			continue;

		waits_array__for_each(&thread->runs, span)
			add_group(blame, span, RANK_BUSY, span->ns);
		waits_array__for_each(&thread->waits, span) {
			if (span->state != WALL_CLOCK_UNSEEN)
				explain_wait(blame, span);
		}
	}

	hashmap__clear(&nodes);
	blame->nodes = NULL;
	finish(blame, &blame->top);
}
