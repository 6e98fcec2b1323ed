// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --overhead: recording what the profile costs.
 */
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "part.h"
#include "print.h"
#include "warn.h"
#include "util/debug.h"
#include "util/record.h"
#include "util/recorder/recorder.h"

struct overhead_meter record_meter;

static const struct option options[] = {
	OPT_BOOLEAN(0, "overhead", &record_meter.enabled, "record what the profile costs"),
	OPT_CALLBACK(0, "overhead-interval", &record_meter, "ms",
		     "record what the profile costs, this often", overhead_meter__parse_interval),
	OPT_END()
};

static int config(const char *name, const char *value)
{
	if (!strstarts(name, "record."))
		return 0;

	return overhead_meter__config(&record_meter, name + strlen("record."), value);
}

static int configure(void)
{
	record_meter.tool = recorder.tool;
	record_meter.process = recorder__add_record;
	overhead_meter__configure(&record_meter, recorder.evlist, /*sampling=*/true);
	return 0;
}

/* It measures what an interrupt costs, which the side-band thread would disturb. */
static int opened(void)
{
	return overhead_meter__start(&record_meter, recorder.evlist, &recorder.opts->target);
}

static int ready(void)
{
	return overhead_meter__add_side_band(&record_meter, recorder.side_band);
}

static int describe(enum record_subject subject)
{
	return subject == RECORD_SETUP ? overhead_meter__announce(&record_meter) : 0;
}

static void started(void)
{
	overhead_meter__started(&record_meter);
}

static int after_drain(enum record_occasion occasion)
{
	return occasion == RECORD_TURN ? overhead_meter__poll(&record_meter) : 0;
}

static int timeout(int ms)
{
	return overhead_meter__timeout(&record_meter, ms);
}

static void begin_work(struct record_work *work)
{
	struct overhead_span span;

	if (work->kind == RECORD_DRAIN)
		return;

	span = overhead_meter__begin(&record_meter);
	work->start = span.start;
	work->charged = span.charged;
}

static void end_work(struct record_work *work)
{
	if (work->kind == RECORD_DRAIN)
		return;

	overhead_meter__end(&record_meter, work->kind == RECORD_WRITE ? PERF_USER_OVERHEAD_WRITE :
									PERF_USER_OVERHEAD_COMPRESS,
			    (struct overhead_span){ work->start, work->charged });
}

/* The samples are worth more than their cost, so the file is completed in any case. */
static int end_file(void)
{
	if (overhead_meter__collect(&record_meter))
		pr_warning("The last of the costs could not be recorded.\n");
	return 0;
}

static void summary(void)
{
	if (!record_meter.enabled)
		return;

	overhead_table__warn(&record_meter.table, recorder.evlist);
	overhead_table__fprintf_summary(&record_meter.table, stderr);
}

static void stop_meter(void)
{
	overhead_meter__exit(&record_meter);
}

const struct record_part overhead_part = {
	.options	= options,
	.config		= config,
	.configure	= configure,
	.opened		= opened,
	.ready		= ready,
	.describe	= describe,
	.started	= started,
	.after_drain	= after_drain,
	.timeout	= timeout,
	.begin_work	= begin_work,
	.end_work	= end_work,
	.end_file	= end_file,
	.summary	= summary,
	.exit		= stop_meter,
};
