// SPDX-License-Identifier: GPL-2.0
/*
 * Where the time of a wall-clock profile was lost, and to whom, as text.
 */
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_wakers.h>
#include <linux/time64.h>

#include "blame.h"
#include "util/printable.h"
#include "util/waits/runtime.h"
#include "util/waits/words.h"

#define MARGIN		10
#define FUNCTION_WIDTH	72
/* In per cent: of the recording for a group, and of its group for a cause. */
#define LEAST_GROUP	2
#define LEAST_CAUSE	10
#define MAX_CAUSES	3

struct printer {
	struct blame *blame;
	bool full;
	int lines;
	FILE *out;
};

static u64 least_time(const struct blame *blame)
{
	return (blame->last_time - blame->first_time) / 100 * LEAST_GROUP;
}

size_t blame__nr_idle(const struct blame *blame)
{
	const struct blame_thread *thread;
	size_t nr = 0;

	waits_array__for_each(&blame->threads, thread)
		nr += !thread->is_guest && !thread->is_new && thread->lost_ns < least_time(blame);
	return nr;
}

static void put_function(struct printer *printer, const struct blame_node *node)
{
	if (node->key.function)
		fprintf(printer->out, " in %s",
			printable(waits__clip(printer->blame->waits, node->key.function,
					      FUNCTION_WIDTH)));
}

static void put_name(struct printer *printer, const struct blame_node *node)
{
	fprintf(printer->out, "%s [%u%s]",
		printable(waits__short_command(printer->blame->waits, node->name)), node->tid,
		node->nr_threads > 1 ? ", ..." : "");
}

static void put_object(struct printer *printer, const struct blame_node *node)
{
	const struct blame_span *span = node->span;
	const struct waits_thread *seen = blame__snapshot_of(printer->blame, span);

	/* The snapshot knows the addresses of a socket, and what a poll is about. */
	if (seen && !wait_kind__is_futex(span->kind) && span->kind != WAIT_CHILD &&
	    !span->stall && seen->waits_for[0])
		fprintf(printer->out, "for %s",
			printable(waits__gist(printer->blame->waits, seen->waits_for)));
	else
		fprintf(printer->out, "for %s", printable(node->key.words));

	if (span->object && !span->name && !node->several_objects && span->kind != WAIT_JOIN &&
	    wait_kind__is_futex(span->kind) && !waits_stack__sign(span->stack, true)->no_address)
		fprintf(printer->out, " at %#" PRIx64, span->object);
}

/* Such as "ran in f", "slept in usleep, in f" or "waited in f for mutex m". */
static void put_doing(struct printer *printer, const struct blame_node *node)
{
	const struct blame_span *span = node->span;
	const char *call;

	if (!node->key.words[0]) {
		fputs("ran", printer->out);
		put_function(printer, node);
	} else if (!span) {
		fputs(printable(node->key.words), printer->out);
	} else if (span->state == WALL_CLOCK_ASLEEP &&
		   (span->kind == WAIT_SLEEP ||
		    waits_stack__sign(span->stack, span->kind == WAIT_FUTEX)->rank ==
			    RANK_ASLEEP)) {
		call = waits_stack__library_call(span->stack);
		call = call ? call + strspn(call, "_") : NULL;
		fputs("slept", printer->out);
		if (call)
			fprintf(printer->out, " in %s,",
				printable(waits__text(printer->blame->waits, "%.*s",
						      (int)strcspn(call, "@("), call)));
		put_function(printer, node);
	} else {
		fputs("waited", printer->out);
		put_function(printer, node);
		fputc(' ', printer->out);
		put_object(printer, node);
	}
}

static void put_waker(struct printer *printer, const struct blame_node *waker)
{
	static const char * const words[] = {
		[PERF_WAKER_TASK]		= "ended by a thread that this user may not see",
		[PERF_WAKER_KERNEL_THREAD]	= "ended by a kernel thread",
		[PERF_WAKER_TIMER]		= "ended by its time-out",
		[PERF_WAKER_DISK]		= "ended by a disk",
		[PERF_WAKER_NETWORK]		= "ended by the network, so by another machine",
		[PERF_WAKER_INTERRUPT]		= "ended by a device",
	};

	if (!waker->tid) {
		fputs((size_t)waker->key.sort < ARRAY_SIZE(words) ? words[waker->key.sort] :
								    "ended",
		      printer->out);
		return;
	}

	fputs(waker->key.sort ? "ended by " : "still behind ", printer->out);
	put_name(printer, waker);
	put_function(printer, waker);
}

/* A waker and one thing that it did meanwhile; or a waker that is no thread. */
struct cause {
	const struct blame_node *waker, *doing;
	u64 ns;
};

static void keep_if_large(struct cause *largest, struct cause cause)
{
	for (int i = 0; i < MAX_CAUSES; i++) {
		struct cause smaller = largest[i];

		if (cause.ns > smaller.ns) {
			largest[i] = cause;
			cause = smaller;
		}
	}
}

static void put_causes(struct printer *printer, const struct blame_node *wait, u64 whole,
		       int indent)
{
	struct cause largest[MAX_CAUSES] = {};
	const struct blame_node *waker, *doing;

	waits_array__for_each(&wait->children, waker) {
		if (!waker->children.nr)
			keep_if_large(largest, (struct cause){ waker, NULL, waker->ns });
		waits_array__for_each(&waker->children, doing)
			keep_if_large(largest, (struct cause){ waker, doing, doing->ns });
	}

	for (struct cause *cause = largest; cause < largest + MAX_CAUSES && cause->ns; cause++) {
		long why = cause->waker->key.sort;

		if (cause > largest && cause->ns < whole / 100 * LEAST_CAUSE)
			continue;

		/* It is no news that a sleep ends by itself, or a stall by a timer or a disk. */
		if (!cause->doing &&
		    (!why || wait->span->stall || (why == PERF_WAKER_TIMER && indent > MARGIN)))
			continue;

		fprintf(printer->out, "%*s", indent, "");
		put_waker(printer, cause->waker);
		if (cause->doing) {
			fputs(", which meanwhile ", printer->out);
			put_doing(printer, cause->doing);
		}

		fprintf(printer->out, " (%.0f%%)\n", 100.0 * cause->ns / whole);
		printer->lines++;
		if (cause->doing && cause->ns >= whole / 100 * LEAST_CAUSE)
			put_causes(printer, cause->doing, whole, indent + 2);
	}
}

/* An older recording does not say. */
static bool never_woken(struct printer *printer, const struct blame_node *group)
{
	const struct blame_node *waker = group->children.nr ? group->children.items[0] : NULL;

	return group->children.nr == 1 && !waker->key.sort && !waker->tid && !group->was_left &&
	       group->key.sort != RANK_ASLEEP && group->span->first_look &&
	       (printer->blame->has_wakers || printer->blame->waits->threads.nr);
}

static void put_group(struct printer *printer, const struct blame_node *group)
{
	enum waits_rank rank = group->key.sort;

	fprintf(printer->out, "%6.1f s  ", (double)group->ns / NSEC_PER_SEC);
	if (group->nr_threads > 1)
		fprintf(printer->out, "%zu threads of ", group->nr_threads);
	put_name(printer, group);
	fputc(' ', printer->out);
	put_doing(printer, group);
	fputs(rank >= RANK_CLIENT ? " (idle)\n" : never_woken(printer, group) ? ", never woken\n" :
	      "\n", printer->out);
	printer->lines++;
	if (rank == RANK_BLOCKED || rank == RANK_UNSURE || (printer->full && rank != RANK_ASLEEP))
		put_causes(printer, group, group->ns, MARGIN);
}

static const char *verdict(u64 lost, u64 unsure, u64 duration)
{
	if (lost >= duration / 100 * LEAST_CAUSE)
		return "Where the threads lost their time";
	if (unsure >= duration / 2)
		return "Threads waited for what may be a lock, or may be new work,";

	return lost ? "No thread was seen to be held up for long" :
		      "No thread was seen to be held up";
}

void blame__print(struct blame *blame, bool full, FILE *out)
{
	struct printer printer = { blame, full, 1, out };
	u64 duration = blame->last_time - blame->first_time, least = least_time(blame);
	size_t idle = blame__nr_idle(blame);
	const struct blame_node *group;
	u64 left = 0, lost = 0, unsure = 0;

	waits_array__for_each(&blame->top.children, group) {
		if (group->key.sort == RANK_BLOCKED && group->ns >= least)
			lost = max(lost, group->ns);
		if (group->key.sort == RANK_UNSURE)
			unsure = max(unsure, group->ns);
	}

	/* Beside a large loss, small things are noise. */
	least = max_t(u64, least, lost / 100 * LEAST_CAUSE > duration / 2 ? duration / 2 :
									  lost / 100 * LEAST_CAUSE);
	fprintf(out, "%s in %.1f s:\n", verdict(lost, unsure, duration),
		(double)duration / NSEC_PER_SEC);
	waits_array__for_each(&blame->top.children, group) {
		bool rests = group->key.sort >= RANK_FOLLOWS;

		if (!full && (group->ns < least || group->key.sort == RANK_IDLE ||
			      (lost && group->key.sort == RANK_FOLLOWS)))
			continue;

		if (full || printer.lines < (rests ? WAITS_RESTING_LINES : WAITS_SUMMARY_LINES))
			put_group(&printer, group);
		else if (!rests)
			left += group->ns;
	}

	if (left)
		fprintf(out, "%6.1f s  in other places, which --full lists\n",
			(double)left / NSEC_PER_SEC);
	if (idle)
		fprintf(out, "%zu thread%s idle throughout.\n", idle, idle > 1 ? "s were" : " was");
}
