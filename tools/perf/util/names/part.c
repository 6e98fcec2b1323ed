// SPDX-License-Identifier: GPL-2.0
/*
 * perf record: saving the programs that it samples.
 */
#include <string.h>

#include "keeper.h"
#include "util/config.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/overhead/part.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"

static struct keeper keeper = { .workers.setup.copy_limit = DEFAULT_COPY_LIMIT };

static int config(const char *name, const char *value)
{
	if (strcmp(name, "record.copy-limit"))
		return 0;

	return perf_config_u64(&keeper.workers.setup.copy_limit, name, value);
}

static int configure(void)
{
	if (recorder.opts->comp_level && !recorder.switches) {
		pr_debug("Compression enabled, not looking for hits at the end of the session.\n");
		recorder.skips_hits = true;
		recorder.wants_all_build_ids = true;
	}

	return 0;
}

/* The keeper is in the middle of its own work, so it must not see these. */
static int write_note(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		      struct perf_sample *sample __maybe_unused,
		      struct machine *machine __maybe_unused)
{
	return recorder__write(event, event->header.size);
}

static int ready(void)
{
	struct record_opts *opts = recorder.opts;
	bool all = recorder.buildid_all || opts->full_auxtrace || opts->tail_synthesize;

	if (recorder.no_buildid)
		return 0;

	recorder.patience_ms = KEEPER_TICK_MS;
	keeper.workers.setup.no_copies = recorder.no_buildid_cache;
	return keeper__start(&keeper, recorder.session, all, write_note);
}

static void see(void *records, size_t size, bool live)
{
	if (!keeper.on)
		return;

	for_each_record(event, records, size) {
		if (spaces__need(event, live))
			keeper__hear(&keeper, event, live);
	}
}

static bool may_end_round(void)
{
	return keeper__ends_round(&keeper);
}

static int after_drain(enum record_occasion occasion)
{
	int err = occasion == RECORD_TURN ? keeper__poll(&keeper) : 0;

	overhead_meter__add_helper(&record_meter, PERF_USER_OVERHEAD_SAVE, keeper.workers.cpu);
	keeper.workers.cpu = 0;
	return err;
}

static int timeout(int ms)
{
	return keeper__timeout(&keeper, ms);
}

static int finish_file(enum record_stage stage)
{
	if (stage == RECORD_HITS_KNOWN)
		machine__list_latest_builds(&recorder.session->machines.host);
	return stage == RECORD_LAST_RECORDS ? keeper__finish(&keeper) : 0;
}

/* Those of this span, or of the one before, as build-id records. */
const struct strbuf *names__notes(bool earlier)
{
	return earlier ? &keeper.earlier_notes : &keeper.notes;
}

static int start_file(bool leg)
{
	/* A flight recorder's next dump has the same samples again. */
	if (leg || !recorder.output.hold)
		keeper__next_span(&keeper, !leg);
	return 0;
}

static void stop_keeper(void)
{
	keeper__exit(&keeper);
}

const struct record_part names_part = {
	.config		= config,
	.configure	= configure,
	.ready		= ready,
	.see		= see,
	.may_end_round	= may_end_round,
	.after_drain	= after_drain,
	.timeout	= timeout,
	.finish_file	= finish_file,
	.start_file	= start_file,
	.exit		= stop_keeper,
};
