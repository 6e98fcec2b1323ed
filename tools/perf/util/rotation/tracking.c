// SPDX-License-Identifier: GPL-2.0
/*
 * Side-band that outlasts the samples. A mapping is needed by all later samples, so
 * it must be recorded while they are disabled, and must not be overwritten with them.
 */
#include "tracking.h"
#include "util/evlist.h"
#include "util/evsel.h"

static struct evsel *first_sampler(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel__is_dummy_event(evsel))
			return evsel;
	}

	return NULL;
}

/* After evlist__config(), for a list whose tracking event is a dummy. */
void evlist__keep_tracking_apart(struct evlist *evlist)
{
	struct evsel *tracking = evlist__get_tracking_event(evlist);
	struct evsel *sampler = first_sampler(evlist);

	tracking->core.attr.write_backward = 0;

	/* Context switches name nothing, and are as many as samples. They go with those. */
	if (sampler && tracking->core.attr.context_switch && !tracking->core.system_wide &&
	    sampler->core.attr.type < PERF_TYPE_MAX) {
		tracking->core.attr.context_switch = 0;
		sampler->core.attr.context_switch = 1;
	}
}

/* If there are no samples, it is the side-band that was asked for, and that is to stop. */
void evlist__disable_samples(struct evlist *evlist)
{
	if (first_sampler(evlist))
		evlist__disable_non_dummy(evlist);
	else
		evlist__disable(evlist);
}
