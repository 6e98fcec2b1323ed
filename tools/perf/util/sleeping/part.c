// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --sleeping-stacks: the callchains of the blocked tasks, once or every so often.
 */
#include <errno.h>
#include <linux/bitops.h>
#include <linux/perf_replay.h>
#include <subcmd/parse-options.h>

#include "record.h"
#include "state.h"
#include "ticks.h"
#include "util/budget/part.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/overhead/part.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/replay/abilities.h"

static struct {
	bool enabled, idle;
	struct periodic period;
	/* This file has had a snapshot; and the recording has had its last. */
	bool in_file, ended;
	/* By CLOCK_MONOTONIC: a budget has put the next snapshot off until then. */
	u64 held;
	/* The most that any one snapshot has left out. */
	struct sleeping_gaps gaps;
} stacks;

static int parse(const struct option *opt, const char *text, int unset)
{
	stacks.enabled = !unset;
	return periodic__parse(&stacks.period, opt->long_name, unset ? NULL : text);
}

static bool has_event_for(struct evlist *evlist, struct cgroup *cgroup)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->cgrp == cgroup && evsel__is_sleeping(evsel))
			return true;
	}

	return false;
}

/* One for each cgroup that -G names, or else one for all. */
static int configure(void)
{
	struct evlist *evlist = recorder.evlist;
	struct evsel *evsel;

	stacks.enabled |= stacks.idle;
	if (!stacks.enabled)
		return 0;

	recorder.opts->sample_identifier = true;
	recorder.wants_all_build_ids = true;
	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->cgrp)
			return sleeping_stacks__add_event(evlist, NULL);
	}

	evlist__for_each_entry(evlist, evsel) {
		if (!has_event_for(evlist, evsel->cgrp) &&
		    sleeping_stacks__add_event(evlist, evsel->cgrp))
			return -ENOMEM;
	}

	return 0;
}

static int prepare(void)
{
	struct record_opts *opts = recorder.opts;
	struct evsel *evsel;
	int refusal;

	if (!stacks.enabled)
		return 0;

	refusal = kernel__refuses_frames(KERNEL_SLEEPING_FRAMES, KERNEL_SLEEPING);
	if (refusal == -EOPNOTSUPP) {
		pr_err("--sleeping-stacks needs a kernel with CONFIG_PERF_EVENTS_SLEEPING_STACKS\n");
		return refusal;
	}
	if (refusal && !opts->all_user && !opts->user_callchains)
		pr_warning("Sleeping stacks will lack kernel frames, which need CAP_SYS_ADMIN and kernel.kptr_restrict < 2.\n");

	evlist__for_each_entry(recorder.evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!evsel__is_sleeping(evsel))
			continue;

		sleeping_stacks__limit_fields(evsel, opts);
		attr->sample_period = stacks.period.interval_ms * NSEC_PER_MSEC ?: 1;
		attr->exclude_kernel |= refusal != 0;
		attr->exclude_callchain_kernel |= attr->exclude_kernel;
	}

	return 0;
}

struct snapshot {
	struct evsel *evsel;
	u64 intervals;
	struct sleeping_gaps gaps;
};

static bool keep_sample(union perf_event *event, void *data)
{
	struct snapshot *snapshot = data;
	int period = hweight64(snapshot->evsel->core.attr.sample_type & BEFORE_PERIOD);

	if (event->header.type == PERF_RECORD_SKIPPED) {
		sleeping_gaps__count(&snapshot->gaps, event);
		return false;
	}

	/* A late snapshot stands for the missed intervals too, and an extra one for no time. */
	event->sample.array[period] = event->sample.array[period] * snapshot->intervals ?: 1;
	return true;
}

static int send_samples(void *records, size_t size, void *data)
{
	size = replay__filter(records, size, keep_sample, data);
	return recorder__add_records(recorder.tool, records, size);
}

static u64 due(void)
{
	return stacks.ended ? 0 : max(stacks.period.next + stacks.period.offset, stacks.held);
}

/* Those that a budget holds back add up, so the next snapshot stands for them all. */
static u64 intervals_due(enum record_occasion occasion)
{
	u64 now = clock__ns(CLOCK_MONOTONIC), intervals, delay;

	if (occasion == RECORD_TURN) {
		if (now < due())
			return 0;

		delay = budget__look_delay(&record_budget);
		if (delay) {
			stacks.held = now + delay;
			return 0;
		}
	}

	intervals = periodic__due(&stacks.period);
	if (intervals)
		ticks__shift(&stacks.period);
	return intervals;
}

/* Every file gets a snapshot. In a flight recorder's, the end is what matters. */
static bool file_needs_one(enum record_occasion occasion)
{
	if (occasion != RECORD_TURN)
		return recorder.opts->overwrite || !stacks.in_file;

	return !stacks.period.interval_ms && !recorder.opts->overwrite && !stacks.in_file;
}

static int take_snapshot(struct snapshot *snapshot)
{
	u32 flags = PERF_REPLAY_SLEEPING | PERF_REPLAY_EXPLAIN |
		    (stacks.idle ? PERF_REPLAY_IDLE : 0);
	struct overhead_span span = overhead_meter__begin(&record_meter);
	int err = 0;
	u64 ns;

	evlist__for_each_entry(recorder.evlist, snapshot->evsel) {
		struct perf_replay arg = { .flags = flags };

		if (!err && evsel__is_sleeping(snapshot->evsel))
			err = sleeping_stacks__replay(snapshot->evsel, &arg, send_samples,
						      snapshot);
	}

	ns = overhead_meter__end(&record_meter, PERF_USER_OVERHEAD_SLEEPING, span);
	if (snapshot->intervals)
		budget__looked(&record_budget, ns, stacks.period.interval_ms * NSEC_PER_MSEC);

	sleeping_gaps__keep_worst(&stacks.gaps, &snapshot->gaps);
	return err;
}

/* Takes a snapshot if one is due and the other events are enabled. */
static int before_drain(enum record_occasion occasion)
{
	struct snapshot snapshot = {};
	bool take;

	if (!stacks.enabled || stacks.ended)
		return 0;

	if (stacks.period.interval_ms)
		snapshot.intervals = intervals_due(occasion);
	take = evlist__enabled(recorder.evlist) && (snapshot.intervals || file_needs_one(occasion));
	stacks.in_file = occasion == RECORD_TURN && (stacks.in_file || take);
	stacks.ended = occasion == RECORD_END;

	recorder.round_due |= take;
	return take ? take_snapshot(&snapshot) : 0;
}

static int after_drain(enum record_occasion occasion)
{
	if (occasion == RECORD_END)
		sleeping_gaps__warn(&stacks.gaps);
	return 0;
}

static const struct option options[] = {
	OPT_CALLBACK_OPTARG(0, "sleeping-stacks", NULL, NULL, "ms",
			    "record where blocked tasks wait: at the start, or this often", parse),
	OPT_BOOLEAN(0, "sleeping-idle", &stacks.idle,
		    "also record the stacks of kernel threads that wait for work"),
	OPT_END()
};

const struct record_part sleeping_part = {
	.options	= options,
	.configure	= configure,
	.prepare	= prepare,
	.before_drain	= before_drain,
	.after_drain	= after_drain,
	.due		= due,
};
