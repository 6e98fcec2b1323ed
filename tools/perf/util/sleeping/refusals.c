// SPDX-License-Identifier: GPL-2.0
/*
 * perf record: what would spoil the snapshots of --sleeping-stacks and --wall-clock.
 */
#include <errno.h>

#include "state.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/wall-clock/state.h"

/* Before any event was opened. */
static int nr_events, nr_snapshots;
static const char *name;

/* Counts the events that take snapshots, and sets @tracks if one does the tracking too. */
static int count_snapshots(bool *tracks)
{
	struct evsel *evsel;
	int nr = 0;

	evlist__for_each_entry(recorder.evlist, evsel) {
		if (!evsel__is_sleeping(evsel) && !evsel__is_wall_clock(evsel))
			continue;

		name = evsel__is_sleeping(evsel) ? SLEEPING_EVENT : WALL_CLOCK_EVENT;
		*tracks |= evsel->tracking;
		nr++;
	}

	return nr;
}

static int configure(void)
{
	bool tracks = false;

	nr_snapshots = count_snapshots(&tracks);
	if (!nr_snapshots || !recorder.by_uid)
		return 0;

	pr_err("-u cannot filter sleeping stacks or a wall-clock profile: use -p or -G\n");
	return -EINVAL;
}

static int prepare(void)
{
	nr_events = evlist__nr_entries(recorder.evlist);
	return 0;
}

/* perf goes on without an event that fails, and configures the next anew to do the tracking. */
static int opened(void)
{
	bool tracks = false;

	if (evlist__nr_entries(recorder.evlist) == nr_events ||
	    (count_snapshots(&tracks) == nr_snapshots && !tracks))
		return 0;

	ui__error("Cannot record %s without the event that failed.\n", name);
	return -EINVAL;
}

const struct record_part snapshot_refusals_part = {
	.configure	= configure,
	.prepare	= prepare,
	.opened		= opened,
};
