// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel can count, but not time, the ways into and out of an event: an
 * interrupt, a trap, a tracepoint's call. Here each event gets the estimate of its kind.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/tracing_path.h>
#include <linux/string.h>

#include "estimate.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/tool_pmu.h"

/* The first letter of the line in tracefs's @list that defines @evsel, or 0. */
static char probe_letter(const char *list, struct evsel *evsel)
{
	char *path = get_tracing_file(list), *line = NULL, letter = 0;
	FILE *file = path ? fopen(path, "r") : NULL;
	const char *name = evsel__name(evsel);
	size_t size;

	while (file && !letter && getline(&line, &size, file) > 0) {
		char *defined = line + strcspn(line, ":") + 1;
		size_t length = strcspn(defined, " ");

		strreplace(defined, '/', ':');
		if (!strncmp(name, defined, length) && strchr(":/", name[length]))
			letter = line[0];
	}

	if (file)
		fclose(file);
	free(line);
	put_tracing_file(path);
	return letter;
}

static enum overhead_kind kind_of_tracepoint(struct evsel *evsel)
{
	char kprobe = probe_letter("kprobe_events", evsel);
	char uprobe = probe_letter("uprobe_events", evsel);

	if (kprobe)
		return kprobe == 'r' ? OVERHEAD_KIND_KRETPROBE : OVERHEAD_KIND_KPROBE;
	if (uprobe)
		return uprobe == 'r' ? OVERHEAD_KIND_URETPROBE : OVERHEAD_KIND_UPROBE;
	if (probe_letter("dynamic_events", evsel))
		return OVERHEAD_KIND_OTHER;
	if (strstarts(evsel__name(evsel), "raw_syscalls:"))
		return OVERHEAD_KIND_RAW_SYSCALL;

	return strstarts(evsel__name(evsel), "syscalls:") ? OVERHEAD_KIND_SYSCALL :
							    OVERHEAD_KIND_TRACEPOINT;
}

static enum overhead_kind kind_of(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type == PERF_TYPE_TRACEPOINT)
		return kind_of_tracepoint(evsel);
	if (attr->type == PERF_TYPE_BREAKPOINT || evsel__is_tool(evsel))
		return OVERHEAD_KIND_OTHER;
	if (evsel__is_clock(evsel))
		return attr->sample_period ? OVERHEAD_KIND_TIMER : OVERHEAD_KIND_OTHER;
	if (attr->type != PERF_TYPE_SOFTWARE)
		return attr->sample_period ? OVERHEAD_KIND_PMU : OVERHEAD_KIND_OTHER;

	return evsel__is_dummy_event(evsel) || evsel__is_bpf_output(evsel) ? OVERHEAD_KIND_OTHER :
									     OVERHEAD_KIND_SOFTWARE;
}

static const struct overhead_estimate *estimate_of(struct overhead_estimates *all,
						   enum overhead_kind kind)
{
	struct overhead_estimate *estimate = &all->of[kind];

	if (estimate->tried || kind == OVERHEAD_KIND_OTHER)
		return estimate;

	estimate->tried = true;
	if (kind == OVERHEAD_KIND_TIMER || kind == OVERHEAD_KIND_PMU)
		estimate->ns[PERF_OVERHEAD_INTERRUPT] = estimate_interrupt_ns(kind);
	else
		estimate_hits(all, kind);

	/* A PMU that buffers its samples leaves no gap to measure. */
	if (kind == OVERHEAD_KIND_PMU && !estimate->ns[PERF_OVERHEAD_INTERRUPT])
		*estimate = *estimate_of(all, OVERHEAD_KIND_TIMER);
	return estimate;
}

/* Just opening one of these puts every task on the slow path, and leaves nothing to compare to. */
void overhead_estimates__before_open(struct overhead_estimates *all, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		enum overhead_kind kind = kind_of(evsel);

		if (kind >= OVERHEAD_KIND_SOFTWARE && kind <= OVERHEAD_KIND_SYSCALL)
			estimate_of(all, kind);
	}
}

/* Once @evsel is open, since it may have fallen back to another event. */
const struct overhead_estimate *overhead_estimates__for(struct overhead_estimates *all,
							struct evsel *evsel)
{
	return estimate_of(all, kind_of(evsel));
}
