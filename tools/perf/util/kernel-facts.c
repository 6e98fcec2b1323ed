// SPDX-License-Identifier: GPL-2.0
/*
 * Reading PERF_RECORD_INJECT records, and putting their facts to use.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/perf_inject.h>
#include <linux/time64.h>

#include "data.h"
#include "debug.h"
#include "dso.h"
#include "envelope.h"
#include "evlist.h"
#include "evsel.h"
#include "kernel-facts.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "session.h"
#include "symbol.h"
#include "tool.h"

#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

void kernel_facts__add(struct kernel_facts *facts, const struct perf_record_inject *fact)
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

int perf_event__process_inject(struct perf_session *session, union perf_event *event)
{
	struct machine *machine = &session->machines.host;

	if (event->header.size < sizeof(event->inject))
		return -EINVAL;

	if (dump_trace)
		fact__fprintf(&event->inject, ": ", stdout);

	/* A pipe's header is printed piece by piece, as it arrives. */
	if (session->tool->show_feat_hdr && perf_data__is_pipe(session->data))
		fact__fprintf(&event->inject, "# ", stdout);

	kernel_facts__add(&machine->facts, &event->inject);

	/*
	 * A recorder that could not read kallsyms wrote no map for the kernel.
	 * Start with one of unknown extent; any real one that follows replaces it.
	 */
	if (event->inject.id == PERF_INJECT_RELOCATE_OFFSET && !machine__kernel_map(machine) &&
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
		if (event->header.size >= sizeof(event->inject))
			fact__fprintf(&event->inject, "# ", fp);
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

static int stop_at_init(struct perf_session *session __maybe_unused,
			union perf_event *event __maybe_unused)
{
	session_done = 1;
	return 0;
}

static int stop_at_sample(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			  struct perf_sample *sample __maybe_unused,
			  struct evsel *evsel __maybe_unused,
			  struct machine *machine __maybe_unused)
{
	return stop_at_init(NULL, event);
}

/* In a pipe the facts follow the features: read on as far as they can be, and no further. */
void perf_tool__stop_after_facts(struct perf_tool *tool)
{
	struct perf_tool old = *tool;

	perf_tool__init(tool, /*ordered_events=*/false);
	tool->show_feat_hdr = old.show_feat_hdr;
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

/* @addr, or with --link-addresses and if @map is part of vmlinux, its address in there. */
u64 map__printed_address(struct map *map, u64 addr)
{
	struct machine *machine;
	struct map *kernel;
	struct kmap *kmap;

	kmap = symbol_conf.link_addresses && map ? __map__kmap(map) : NULL;
	if (!kmap || !kmap->kmaps)
		return addr;

	machine = maps__machine(kmap->kmaps);
	kernel = machine__kernel_map(machine);
	if (!kernel)
		return addr;

	/* Sections other than .text get maps of their own, which share vmlinux's path. */
	if (!__map__is_kernel(map) &&
	    (dso__is_kcore(map__dso(map)) ||
	     strcmp(dso__long_name(map__dso(map)), dso__long_name(map__dso(kernel)))))
		return addr;

	if (machine__knows_offset(machine))
		return addr <= UINT32_MAX ? (u32)(addr - machine->facts.offset) :
					    addr - machine->facts.offset;

	kmap = map__kmap(kernel);
	if (kmap->ref_reloc_sym && kmap->ref_reloc_sym->unrelocated_addr)
		return addr - map__reloc(kernel);

	pr_warning_once("The recording has no relocation offset: --link-addresses needs -k vmlinux.\n");
	return addr;
}

/* The timeout of a timer:timer_start sample, as time. Prints nothing for other samples. */
int perf_sample__fprintf_jiffies(struct perf_sample *sample __maybe_unused,
				 struct evsel *evsel __maybe_unused,
				 const struct machine *machine __maybe_unused,
				 FILE *fp __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	struct tep_format_field *expires;
	double msec;
	s64 jiffies;

	if (!machine->facts.hz || !sample->raw_data || !evsel->tp_format ||
	    strcmp(evsel->tp_format->name, "timer_start") ||
	    strcmp(evsel->tp_format->system, "timer"))
		return 0;

	expires = evsel__field(evsel, "expires");
	if (!expires)
		return 0;

	jiffies = evsel__intval(evsel, sample, "expires") - evsel__intval(evsel, sample, "now");
	if (expires->size == sizeof(s32))
		jiffies = (s32)jiffies;

	msec = (double)jiffies * MSEC_PER_SEC / machine->facts.hz;
	return fprintf(fp, " (%.*f ms)", MSEC_PER_SEC % machine->facts.hz ? 3 : 0, msec);
#else
	return 0;
#endif
}
