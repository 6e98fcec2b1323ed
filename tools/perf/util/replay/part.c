// SPDX-License-Identifier: GPL-2.0
/*
 * perf record: taking what exists from the kernel's replay. The first replay of tasks is put
 * off until there is a thread to drain the rings, as the events are already on while it runs.
 */
#include <subcmd/parse-options.h>

#include "abilities.h"
#include "part.h"
#include "tasks.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"

struct code_writer record_code;
bool record_no_replay;

/* The rings can be drained; and a replay of tasks is waiting for that. */
static bool can_drain, tasks_due;

static const struct option options[] = {
	OPT_BOOLEAN(0, "no-replay", &record_no_replay,
		    "read existing tasks, mappings and modules from /proc"),
	OPT_END()
};

static int configure(void)
{
	replay_kernel_maps = !record_no_replay && !recorder.opts->kcore;
	return kernel__check_paranoia();
}

static int prepare(void)
{
	record_code.session = recorder.session;
	record_code.evlist = recorder.evlist;
	record_code.opts = recorder.opts;
	record_code.out = (struct replay_output){
		.tool		= recorder.tool,
		.machine	= &recorder.session->machines.host,
		.process	= recorder__add_record,
		.write		= recorder__add_records,
	};
	return code_writer__open(&record_code);
}

/* Paths can be filled in later only where it is known which part of the file has the maps. */
static int ready(void)
{
	record_code.hits_known = !recorder.no_buildid && !recorder.skips_hits &&
				 !recorder.switches && !recorder.renews_head &&
				 !perf_data__is_pipe(recorder.data);
	return 0;
}

static int drain_rings(const struct perf_tool *tool __maybe_unused)
{
	return recorder__drain();
}

/* Without times, a reader could not put live records after the replayed ones. */
static struct replay_output output(bool drain)
{
	struct replay_output out = record_code.out;

	if (drain && evlist__combined_sample_type(recorder.evlist) & PERF_SAMPLE_TIME)
		out.drain = drain_rings;
	return out;
}

static int replay_tasks(const struct replay_output *out)
{
	return evlist__replay_tasks(recorder.evlist, &recorder.opts->target,
				    recorder.opts->synth & PERF_SYNTH_MMAP, out);
}

static int describe(enum record_subject subject)
{
	bool to_head = recorder.output.route == ROUTE_TO_HEAD;
	struct target *target = &recorder.opts->target;
	struct replay_output out = output(to_head);

	if (subject == RECORD_KERNEL)
		return !code_writer__replay(&record_code);
	if (subject == RECORD_CGROUPS)
		return !evlist__replay_cgroups(recorder.evlist, &out);

	/* The first file sees a workload start. */
	if (subject != RECORD_TASKS || (target__none(target) && !to_head) || record_no_replay ||
	    !(recorder.opts->synth & PERF_SYNTH_TASK) ||
	    !evlist__can_replay_tasks(recorder.evlist, target, &out))
		return 0;

	tasks_due = !can_drain;
	return tasks_due ? 1 : replay_tasks(&out) ?: 1;
}

static int start(void)
{
	struct replay_output out = output(true);
	int err;

	can_drain = true;
	if (!tasks_due)
		return 0;

	evlist__start_side_band(recorder.evlist, &recorder.opts->target);
	err = replay_tasks(&out);
	tasks_due = false;
	return err;
}

static int drain(void)
{
	return code_writer__poll(&record_code);
}

/* Readers sort by time up to the end of a round. */
static bool may_end_round(void)
{
	return !tasks_due;
}

static int finish_file(enum record_stage stage)
{
	if (stage == RECORD_HITS_KNOWN)
		code_writer__name_hits(&record_code);
	return 0;
}

static void close_ring(void)
{
	code_writer__close(&record_code);
}

const struct record_part replay_part = {
	.options	= options,
	.configure	= configure,
	.prepare	= prepare,
	.ready		= ready,
	.describe	= describe,
	.start		= start,
	.drain		= drain,
	.may_end_round	= may_end_round,
	.finish_file	= finish_file,
	.exit		= close_ring,
};
