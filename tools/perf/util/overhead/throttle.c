// SPDX-License-Identifier: GPL-2.0
/*
 * Saying how much of an event's time has no samples because the kernel throttled it.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <api/fs/fs.h>

#include "table.h"
#include "throttle.h"
#include "util/debug.h"
#include "util/envelope.h"
#include "util/evlist.h"
#include "util/evsel-fds.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"
#include "util/util.h"

#define WARN_PERCENT	0.1

/* For how long the kernel has kept each event from sampling. Zeroes are an empty one. */
struct throttle_table {
	/* By the index of the event. */
	struct throttle_times {
		u64 running, throttled;
	} *events;
	size_t nr_events;
	/* The last value of kernel.perf_event_max_sample_rate. */
	u64 max_rate;
};

static struct throttle_table recorded;

static struct throttle_times *times_of(struct throttle_table *table, struct evsel *evsel)
{
	size_t index = evsel->core.idx;

	if (realloc_array_as_needed(table->events, table->nr_events, index, NULL))
		return NULL;

	return &table->events[index];
}

static struct throttle_times read_times(struct evsel *evsel)
{
	struct throttle_times times = {};

	for (int i = 0; i < evsel__nr_fds(evsel); i++) {
		struct perf_overhead_query query = { .size = sizeof(query) };

		if (ioctl(evsel__fd_at(evsel, i), PERF_EVENT_IOC_OVERHEAD, &query) &&
		    errno == ENOTTY)
			break;

		times.running += query.time_running;
		times.throttled += query.time_throttled;
	}

	return times;
}

/* Only an event that was throttled in this file gets records. */
static int collect(void)
{
	struct throttle_table *table = &recorded;
	struct evsel *evsel;
	int max_rate = 0;

	evlist__for_each_entry(recorder.evlist, evsel) {
		struct throttle_times *seen = times_of(table, evsel), before;
		struct perf_record_overhead record = {
			.header	= { .type = PERF_RECORD_OVERHEAD, .size = sizeof(record) },
			.type	= PERF_USER_OVERHEAD_RUNNING,
			.id	= evsel->core.ids ? evsel->core.id[0] : 0,
			.cpu	= -1,
		};

		if (!seen)
			return -ENOMEM;
		if (!evsel->core.attr.sample_period || evsel__is_dummy_event(evsel))
			continue;

		before = *seen;
		*seen = read_times(evsel);
		if (seen->throttled <= before.throttled)
			continue;

		record.ns = seen->running - before.running;
		if (perf_event__synthesize_wrapped(recorder.tool, &record, recorder__add_record))
			return -EIO;

		sysctl__read_int("kernel/perf_event_max_sample_rate", &max_rate);
		table->max_rate = max_rate;
		record.type = PERF_USER_OVERHEAD_THROTTLED;
		record.count = max_rate;
		record.ns = seen->throttled - before.throttled;
		if (perf_event__synthesize_wrapped(recorder.tool, &record, recorder__add_record))
			return -EIO;
	}

	return 0;
}

static void throttle_table__warn(const struct throttle_table *table, struct evlist *evlist)
{
	unsigned int records = evlist__stats(evlist)->nr_events[PERF_RECORD_THROTTLE];
	struct evsel *evsel;

	/* A kernel that keeps no times still leaves its records. */
	if (!table->max_rate && records)
		ui__warning("The kernel throttled sampling %u time%s, so samples are missing.\n"
			    "See kernel.perf_event_max_sample_rate.\n",
			    records, records == 1 ? "" : "s");

	evlist__for_each_entry(evlist, evsel) {
		const struct throttle_times *times;
		double percent;

		if ((size_t)evsel->core.idx >= table->nr_events)
			continue;

		times = &table->events[evsel->core.idx];
		percent = times->running ? 100.0 * times->throttled / times->running : 0;
		if (percent < WARN_PERCENT)
			continue;

		ui__warning("The kernel throttled %s for %.1f%% of its time, "
			    "which has no samples.\n"
			    "kernel.perf_event_max_sample_rate was %" PRIu64 ". "
			    "Raise that, or use a %s.\n",
			    evsel__name(evsel), min(percent, 100.0), table->max_rate,
			    evsel->core.attr.freq ? "lower -F" : "larger -c");
	}
}

void perf_session__warn_about_throttling(struct perf_session *session)
{
	struct throttle_table table = {};

	for (size_t i = 0; i < session->overhead.nr && !evlist__empty(session->evlist); i++) {
		const struct perf_record_overhead *record = &session->overhead.records[i];
		struct evsel *evsel = evlist__id2evsel(session->evlist, record->id);
		struct throttle_times *times = evsel ? times_of(&table, evsel) : NULL;

		if (times && record->type == PERF_USER_OVERHEAD_RUNNING)
			times->running += record->ns;
		if (times && record->type == PERF_USER_OVERHEAD_THROTTLED) {
			times->throttled += record->ns;
			table.max_rate = record->count;
		}
	}

	throttle_table__warn(&table, session->evlist);
	free(table.events);
}

static int end_file(void)
{
	if (collect())
		pr_warning("It could not be recorded whether the kernel has throttled sampling.\n");
	return 0;
}

static void summary(void)
{
	throttle_table__warn(&recorded, recorder.evlist);
}

static void free_table(void)
{
	free(recorded.events);
}

const struct record_part throttle_part = {
	.end_file	= end_file,
	.summary	= summary,
	.exit		= free_table,
};
