// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the waits that can never end, and among those the cycles.
 *
 * Threads and processes are the nodes of a graph. A thread points to its holders,
 * through a node that all waiters for one object share, and a process to its threads.
 * Any one of the nodes that a node points to could end its wait, so it is stuck only
 * if all of them are.
 */
#include <unistd.h>
#include <linux/kernel.h>

#include "descriptors.h"
#include "live.h"

/* Between the two looks, so that a wake-up which is on its way can arrive. */
#define PAUSE_US	10000

struct node {
	/* NULL for a process or an object. */
	struct waits_thread *thread;
	struct waits_array to, from;
	bool stuck;

	/* For Tarjan's search for strongly connected components. */
	struct node *caller, *below;
	size_t order, lowest, next_edge;
	bool on_stack;
};

struct graph {
	struct waits *waits;
	struct node *nodes;
	struct hashmap *objects;
	size_t nr, order;
	struct node *top;
	u32 deadlocks;
};

static struct node *process_node(struct graph *graph, const struct waits_process *process)
{
	return &graph->nodes[graph->waits->threads.nr + process->index];
}

static void add_edge(struct graph *graph, struct node *from, struct node *to)
{
	waits__append(graph->waits, &from->to, to);
	waits__append(graph->waits, &to->from, from);
}

static bool may_be_stuck(const struct waits_process *process)
{
	struct waits_thread *thread;

	waits_array__for_each(&process->threads, thread) {
		if (!(thread->flags & WAITS_ONLY_HOLDERS))
			return false;
	}

	return process->threads.nr && !process->has_grown;
}

static struct node *holder_node(struct graph *graph, const struct waits_thread *thread, u32 id)
{
	struct waits_thread *holder;

	if (thread->flags & WAITS_HELD_BY_PROCESS)
		return process_node(graph, waits__process(graph->waits, id));

	holder = waits__lookup(&graph->waits->by_tid, id);
	return &graph->nodes[holder->index];
}

/* Every holder is in the snapshot. */
static struct node *object_node(struct graph *graph, const struct waits_thread *thread)
{
	struct node *node = waits__lookup(graph->objects, (long)thread->holders);

	if (!node) {
		node = &graph->nodes[graph->nr++];
		waits__index(graph->objects, (long)thread->holders, node);
		for (u32 i = 0; i < thread->nr_holders; i++)
			add_edge(graph, node, holder_node(graph, thread, thread->holders[i]));
	}

	return node;
}

/* What cannot be stuck needs no edges of its own. */
static void build(struct graph *graph)
{
	struct waits *waits = graph->waits;
	struct waits_thread *thread;
	struct node *node;

	graph->nr = waits->threads.nr + waits->processes.nr;
	graph->nodes = waits__zalloc(waits, (graph->nr + waits->threads.nr) * sizeof(*node));
	graph->objects = waits__new_index(waits);
	waits_array__for_each(&waits->threads, thread) {
		node = &graph->nodes[thread->index];
		node->thread = thread;
		if (!(thread->flags & WAITS_ONLY_HOLDERS))
			continue;

		add_edge(graph, process_node(graph, thread->process), node);
		add_edge(graph, node, object_node(graph, thread));
	}
}

/* Starts from all that could be stuck, and frees whatever points to a node that is not. */
static void find_stuck(struct graph *graph)
{
	struct waits *waits = graph->waits;
	struct waits_array unstuck = {};
	struct waits_process *process;
	struct node *node, *waiter;

	waits_array__for_each(&waits->processes, process)
		process_node(graph, process)->stuck = may_be_stuck(process);

	for (node = graph->nodes; node < graph->nodes + graph->nr; node++) {
		if (node->thread)
			node->stuck = node->thread->flags & WAITS_ONLY_HOLDERS;
		else if (node >= graph->nodes + waits->threads.nr + waits->processes.nr)
			node->stuck = true;
		if (!node->stuck && node->from.nr)
			waits__append(waits, &unstuck, node);
	}

	waits_array__for_each(&unstuck, node) {
		waits_array__for_each(&node->from, waiter) {
			if (waiter->stuck)
				waits__append(waits, &unstuck, waiter);
			waiter->stuck = false;
		}
	}
}

static void enter(struct graph *graph, struct node *node, struct node *caller)
{
	node->caller = caller;
	node->order = ++graph->order;
	node->lowest = node->order;
	node->below = graph->top;
	node->on_stack = true;
	graph->top = node;
}

/*
 * A cycle with a holder outside it is only queued behind another deadlock. Every stuck
 * node has a holder, so a component that has none outside is a cycle.
 */
static void pop_component(struct graph *graph, struct node *root)
{
	struct node *end = root->below, *node, *next;
	bool closed = true;

	for (node = graph->top; node != end; node = node->below) {
		waits_array__for_each(&node->to, next)
			closed &= next->on_stack;
	}

	graph->deadlocks += closed;
	for (node = graph->top; node != end; node = node->below) {
		node->on_stack = false;
		if (node->thread && closed)
			node->thread->deadlock = graph->deadlocks;
	}
	graph->top = end;
}

/* Without recursion, as a chain can be as long as there are threads. */
static void find_cycles(struct graph *graph, struct node *node)
{
	struct node *next;

	enter(graph, node, NULL);
	while (node) {
		if (node->next_edge < node->to.nr) {
			next = node->to.items[node->next_edge++];
			if (!next->order) {
				enter(graph, next, node);
				node = next;
			} else if (next->on_stack) {
				node->lowest = min(node->lowest, next->order);
			}
			continue;
		}

		if (node->lowest == node->order)
			pop_component(graph, node);
		if (node->caller)
			node->caller->lowest = min(node->caller->lowest, node->lowest);
		node = node->caller;
	}
}

static bool has_stuck_thread(struct graph *graph, const struct waits_process *process)
{
	struct waits_thread *thread;

	waits_array__for_each(&process->threads, thread) {
		if (graph->nodes[thread->index].stuck)
			return true;
	}

	return false;
}

static bool has_candidate(const struct waits *waits)
{
	struct waits_thread *thread;

	waits_array__for_each(&waits->threads, thread) {
		if (thread->flags & WAITS_ONLY_HOLDERS)
			return true;
	}

	return false;
}

/* This is dear, and so is asked only of what would otherwise be called a deadlock. */
static void doubt_files(struct waits_live *live, struct graph *graph)
{
	struct waits_thread *thread;
	bool asked = false;

	waits_array__for_each(&live->waits->threads, thread) {
		if (!graph->nodes[thread->index].stuck || thread->wait->fd < 0 ||
		    !(thread->flags & WAITS_HELD_BY_PROCESS))
			continue;

		if (!asked && !waits_descriptors__any_in_flight(waits_live__descriptors(live)))
			return;
		if (!asked)
			waits__append(live->waits, &live->waits->notes,
				      "A file is on its way through a unix socket, and whoever gets it may end a wait.");
		asked = true;
		thread->flags &= ~WAITS_ONLY_HOLDERS;
	}
}

void waits_live__find_deadlocks(struct waits_live *live)
{
	struct graph graph = { .waits = live->waits };
	struct waits_process *process;
	bool paused = false;

	if (!has_candidate(live->waits))
		return;

	build(&graph);
	find_stuck(&graph);

	/* Threads were seen one after another, so the cycle may never have existed all at once. */
	waits_array__for_each(&live->waits->processes, process) {
		if (!has_stuck_thread(&graph, process))
			continue;

		if (!paused)
			usleep(PAUSE_US);
		paused = true;
		waits_live__look_again(live, process);
	}

	if (!paused)
		return;

	doubt_files(live, &graph);
	find_stuck(&graph);
	for (struct node *node = graph.nodes; node < graph.nodes + graph.nr; node++) {
		if (!node->stuck || !node->thread)
			continue;

		node->thread->flags |= WAITS_STUCK;
		if (!node->order)
			find_cycles(&graph, node);
	}
}
