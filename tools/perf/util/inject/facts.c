// SPDX-License-Identifier: GPL-2.0
/*
 * Reading PERF_RECORD_INJECT records, and putting their facts to use.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_inject.h>

#include "facts.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/envelope.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/header.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/tool.h"

void inject_facts__add(struct inject_facts *facts, const struct perf_record_inject *fact)
{
	if (fact->id == PERF_INJECT_HZ && fact->value)
		facts->hz = fact->value;
	else if (fact->id == PERF_INJECT_RELOCATE_OFFSET)
		facts->offset = fact->value;
	else
		return;

	facts->known |= fact->id;
}

static void fact__fprintf(const struct perf_record_inject *fact, const char *prefix, FILE *fp)
{
	u64 value = fact->value;

	if (fact->id == PERF_INJECT_HZ)
		fprintf(fp, "%skernel HZ : %" PRIu64 "\n", prefix, value);
	else if (fact->id == PERF_INJECT_RELOCATE_OFFSET)
		fprintf(fp, "%skernel relocation offset : 0x%" PRIx64 "\n", prefix, value);
	else
		fprintf(fp, "%skernel fact %#x : 0x%" PRIx64 "\n", prefix, fact->id, value);
}

int perf_event__process_inject(const struct perf_tool *tool __maybe_unused,
			       struct perf_session *session, union perf_event *event)
{
	const struct perf_record_inject *fact = (void *)event;
	struct machine *machine = &session->machines.host;

	if (event->header.size < sizeof(*fact))
		return -EINVAL;

	if (dump_trace)
		fact__fprintf(fact, ": ", stdout);

	/* A pipe's header is printed piece by piece, as it arrives. */
	if (session->tool->show_feat_hdr && perf_data__is_pipe(session->data))
		fact__fprintf(fact, "# ", stdout);

	inject_facts__add(&machine->facts, fact);

	/*
	 * A recorder that could not read kallsyms wrote no map for the kernel.
	 * Start with one of unknown extent; any real one that follows replaces it.
	 */
	if (fact->id == PERF_INJECT_RELOCATE_OFFSET && !machine__kernel_map(machine) &&
	    session->evlist && !evlist__exclude_kernel(session->evlist))
		return machine__add_unplaced_kernel_map(machine);

	return 0;
}

static int fprintf_fact_cb(struct perf_session *session __maybe_unused, union perf_event *event,
			   u64 offset __maybe_unused, void *fp)
{
	event = perf_event__unwrap(event);
	if (!event)
		return -EINVAL;

	switch (event->header.type) {
	case PERF_RECORD_INJECT:
		if (event->header.size >= sizeof(struct perf_record_inject))
			fact__fprintf((void *)event, "# ", fp);
		return 0;
	case PERF_RECORD_FINISHED_INIT:
	case PERF_RECORD_FINISHED_ROUND:
	case PERF_RECORD_SAMPLE:
		return 1;
	default:
		return 0;
	}
}

/* Facts precede the samples, so this reads only the start of a file. */
void perf_session__fprintf_facts(struct perf_session *session, FILE *fp)
{
	if (!perf_data__is_pipe(session->data) && session->header.data_size)
		perf_session__peek_events(session, session->header.data_offset,
					  session->header.data_size, fprintf_fact_cb, fp);
}

static int stop_at_init(const struct perf_tool *tool __maybe_unused,
			struct perf_session *session __maybe_unused,
			union perf_event *event __maybe_unused)
{
	session_done = 1;
	return 0;
}

static int stop_at_sample(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			  struct perf_sample *sample __maybe_unused,
			  struct machine *machine __maybe_unused)
{
	return stop_at_init(NULL, NULL, event);
}

/* In a pipe the facts follow the features: read on as far as they can be, and no further. */
void perf_tool__stop_after_facts(struct perf_tool *tool)
{
	struct perf_tool old = *tool;

	perf_tool__init(tool, /*ordered_events=*/false);
	tool->show_feat_hdr = old.show_feat_hdr;
	/* perf stat record describes its events after the features. */
	tool->attr = perf_event__process_attr;
	/* This one consumes what follows its record in the stream. */
	tool->tracing_data = old.tracing_data;
	tool->finished_init = stop_at_init;
	tool->sample = stop_at_sample;
}

bool machine__knows_offset(const struct machine *machine)
{
	return machine->facts.known & PERF_INJECT_RELOCATE_OFFSET;
}

/* vmlinux has just given @ref its link address. Supply the run-time one if that was hidden. */
void machine__relocate_ref_sym(const struct machine *machine, struct ref_reloc_sym *ref)
{
	if (ref->addr || !machine__knows_offset(machine))
		return;

	ref->addr = ref->unrelocated_addr + machine->facts.offset;
	/* The offset of a 32-bit kernel wraps at 32 bits. */
	if (!dso__is_64_bit(map__dso(machine->vmlinux_map)))
		ref->addr = (u32)ref->addr;
}

/* Says so, and returns true, if the kernel was hit and placed but its symbols are hidden. */
bool machine__warn_symbols_hidden(struct machine *machine)
{
	struct map *kernel = machine__kernel_map(machine);

	if (!kernel || !dso__hit(map__dso(kernel)) || map__has_symbols(kernel) ||
	    !machine__knows_offset(machine) || !symbol_conf.kptr_restrict)
		return false;

	ui__warning("Kernel samples have no names, as /proc/kallsyms is hidden from this user.\n"
		    "Pass the kernel's vmlinux with -k.\n");
	return true;
}
