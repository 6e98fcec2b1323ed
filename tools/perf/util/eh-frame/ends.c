// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a report: how many stacks do not reach the start of their thread, and why.
 */
#include <linux/kernel.h>

#include "ends.h"
#include "util/addr_location.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/sample.h"
#include "util/thread.h"

/* The report's own limit. No kernel gives this number. */
#define STACK_CLIPPED	(NR_STACK_ENDS - 1)

static const struct shortfall_reason reasons[NR_STACK_ENDS] = {
	[PERF_STACK_UNKNOWN] = {
		"its frame pointer leads outside any mapping, so the frames beyond are false",
		"Record with --call-graph eh_frame or dwarf, or build with -fno-omit-frame-pointer.",
	},
	[PERF_STACK_TOO_DEEP] = {
		"the stack is deeper than the recording's limit",
		"Raise kernel.perf_event_max_stack from 127, and any limit that perf record was given.",
	},
	[PERF_STACK_NO_RULE] = {
		"the code has neither .eh_frame nor frame pointers",
		"C needs -fasynchronous-unwind-tables. Assembly needs .cfi directives or a frame pointer.",
	},
	[PERF_STACK_NOT_READ] = {
		"the kernel had yet to read its .eh_frame",
		"Record for longer, or once more. Only the first samples in a file are affected.",
	},
	[PERF_STACK_BAD_RULE] = {
		"its .eh_frame is damaged, or has a rule that the kernel does not follow",
		"Try --call-graph dwarf.",
	},
	[PERF_STACK_NO_MEMORY] = {
		"the caller's part of the stack was not in memory",
		"Keep the program out of swap. If it was not swapped, its .eh_frame is wrong here.",
	},
	[PERF_STACK_NO_CODE] = {
		"its .eh_frame leads to an address that is not code",
		"Assembly needs .cfi directives, and a coroutine's first function .cfi_undefined.",
	},
	[PERF_STACK_BUSY] = {
		"its mapping was being changed, or its rules took too long for one sample",
		"Record for longer, as the kernel remembers the rules that it has found.",
	},
	[STACK_CLIPPED] = {
		"the recording has more frames than the report reads",
		"Raise --max-stack.",
	},
}, in_generated_code = {
	"generated code without frame pointers",
	"Have the runtime keep them: java -XX:+PreserveFramePointer, erl +JPperf true.",
}, newer = {
	"the kernel gives a reason that this perf does not know",
	"Read the recording with a newer perf.",
};

const char *stack_end__cause(unsigned int end)
{
	return reasons[end].cause ?: newer.cause;
}

static struct map *map_at(const struct addr_location *al, u64 ip)
{
	return maps__find(thread__maps(al->thread), ip);
}

/* Returns where the user frames start, or else the length of @chain. */
static u64 first_user_frame(const struct ip_callchain *chain)
{
	u64 i = chain->nr;

	while (i && chain->ips[i - 1] < PERF_CONTEXT_MAX)
		i--;

	return i && chain->ips[i - 1] == PERF_CONTEXT_USER ? i : chain->nr;
}

/* The last frame before the first false one. Nearly every chain that has one ends with one. */
static struct map *last_true_frame(const struct addr_location *al, const struct ip_callchain *chain)
{
	struct map *last = NULL, *map = map_at(al, chain->ips[chain->nr - 1]);

	if (map) {
		map__put(map);
		return NULL;
	}

	for (u64 i = first_user_frame(chain); i < chain->nr; i++) {
		map = map_at(al, chain->ips[i]);
		if (!map)
			break;

		map__put(last);
		last = map;
	}

	return last;
}

static bool is_clipped(const struct ip_callchain *chain, int max_stack)
{
	u64 frames = chain->nr;

	for (u64 i = 0; frames > (u64)max_stack && i < chain->nr; i++)
		frames -= chain->ips[i] >= PERF_CONTEXT_MAX;

	return frames > (u64)max_stack;
}

/* For each sample that is in the report. @misc is that of its header. */
void stack_ends__count(struct stack_ends *ends, const struct addr_location *al,
		       const struct perf_sample *sample, u16 misc, int max_stack)
{
	const struct ip_callchain *chain = sample->callchain;
	unsigned int end = stack_end__of(misc);
	struct map *map;

	if (al->filtered || !chain || !chain->nr)
		return;

	ends->samples++;
	if (end == PERF_STACK_WHOLE && !is_clipped(chain, max_stack))
		return;

	if (end == PERF_STACK_WHOLE)
		end = STACK_CLIPPED;
	map = end ? map_at(al, chain->ips[chain->nr - 1]) : last_true_frame(al, chain);
	if (map)
		shortfall_counts__add(&ends->counts[end], map__dso(map));
	else if (end)
		ends->unmapped[end]++;
	map__put(map);
}

static const struct shortfall_reason *reason_for(struct dso *dso, void *data)
{
	unsigned int end = *(unsigned int *)data;

	if ((end == PERF_STACK_NO_RULE || end == PERF_STACK_UNKNOWN) && dso &&
	    is_perf_pid_map_name(dso__long_name(dso)))
		return &in_generated_code;

	return reasons[end].cause ? &reasons[end] : &newer;
}

void stack_ends__fprintf(struct stack_ends *ends, FILE *out)
{
	struct shortfall shortfall = {};

	for (unsigned int end = 0; end < NR_STACK_ENDS; end++) {
		shortfall__add_counts(&shortfall, &ends->counts[end], reason_for, &end);
		shortfall__add(&shortfall, ends->unmapped[end], "other code",
			       reason_for(NULL, &end));
	}

	shortfall__flush(&shortfall, "Callers", ends->samples, out);
}

void stack_ends__exit(struct stack_ends *ends)
{
	for (unsigned int end = 0; end < NR_STACK_ENDS; end++)
		shortfall_counts__exit(&ends->counts[end]);
	*ends = (struct stack_ends){};
}
