// SPDX-License-Identifier: GPL-2.0
/*
 * Side-band that outlasts the samples. A mapping is needed by all later samples, so
 * it must be recorded while they are disabled, and must not be overwritten with them.
 */
#include "tracking.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/recorder/recorder.h"

static struct evsel *first_sampler(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel__is_dummy_event(evsel))
			return evsel;
	}

	return NULL;
}

static int configure(void)
{
	recorder.tracks_apart |= recorder.opts->ctl_fd >= 0 && !recorder.opts->tail_synthesize;
	return 0;
}

/* The tracking event is then a dummy. */
static int prepare(void)
{
	struct evsel *tracking = evlist__get_tracking_event(recorder.evlist);
	struct evsel *sampler = first_sampler(recorder.evlist);

	if (!recorder.tracks_apart)
		return 0;

	tracking->core.attr.write_backward = 0;

	/* Context switches name nothing, and are as many as samples. They go with those. */
	if (sampler && tracking->core.attr.context_switch && !tracking->core.system_wide &&
	    sampler->core.attr.type < PERF_TYPE_MAX) {
		tracking->core.attr.context_switch = 0;
		sampler->core.attr.context_switch = 1;
	}

	return 0;
}

const struct record_part tracking_part = {
	.configure	= configure,
	.prepare	= prepare,
};

/* If there are no samples, it is the side-band that was asked for, and that is to stop. */
void evlist__disable_samples(struct evlist *evlist)
{
	if (first_sampler(evlist))
		evlist__disable_non_dummy(evlist);
	else
		evlist__disable(evlist);
}
