// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --max-overhead.
 */
#include <string.h>
#include <subcmd/parse-options.h>

#include "part.h"
#include "util/overhead/part.h"
#include "util/record.h"
#include "util/recorder/recorder.h"

struct budget record_budget = { .meter = &record_meter };

static const struct option options[] = {
	OPT_CALLBACK(0, "max-overhead", &record_budget, "percent",
		     "lower the rate to hold the whole cost to this", budget__parse),
	OPT_END()
};

static int config(const char *name, const char *value)
{
	return strcmp(name, "record.max-overhead") ? 0 : budget__config(&record_budget, value);
}

static int configure(void)
{
	return budget__configure(&record_budget, recorder.evlist, recorder.opts);
}

static int ready(void)
{
	return budget__open(&record_budget);
}

static void started(void)
{
	budget__start(&record_budget);
}

static int after_drain(enum record_occasion occasion)
{
	return occasion == RECORD_TURN ? budget__poll(&record_budget) : 0;
}

static int timeout(int ms)
{
	return budget__timeout(&record_budget, ms);
}

static void begin_work(struct record_work *work)
{
	if (work->kind == RECORD_DRAIN)
		work->start = budget__begin_drain(&record_budget);
}

static void end_work(struct record_work *work)
{
	if (work->kind == RECORD_DRAIN)
		budget__drained_ring(&record_budget, work->start, work->bytes, work->size);
}

static void close_budget(void)
{
	budget__close(&record_budget);
}

const struct record_part budget_part = {
	.options	= options,
	.config		= config,
	.configure	= configure,
	.ready		= ready,
	.started	= started,
	.after_drain	= after_drain,
	.timeout	= timeout,
	.begin_work	= begin_work,
	.end_work	= end_work,
	.exit		= close_budget,
};
