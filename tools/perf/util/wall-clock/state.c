// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread was doing in a sample of a wall-clock profile, which its weight says.
 */
#include <linux/kernel.h>

#include "state.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/sort.h"
#include "util/waits/kind.h"

bool evsel__is_wall_clock(struct evsel *evsel)
{
	return evsel__is_clock(evsel) && evsel__name_is(evsel, WALL_CLOCK_EVENT);
}

const char *wall_clock__state_name(unsigned int state)
{
	static const char * const names[] = {
		[WALL_CLOCK_RUNNING]	= "running",
		[WALL_CLOCK_RUNNABLE]	= "runnable",
		[WALL_CLOCK_THROTTLED]	= "throttled",
		[WALL_CLOCK_ASLEEP]	= "asleep",
		[WALL_CLOCK_FROZEN]	= "frozen",
		[WALL_CLOCK_UNSEEN]	= "unseen",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "?";
}

/* Like the next, "-" for a sample of another event. */
const char *evsel__thread_state(struct evsel *evsel, u64 weight)
{
	return evsel__is_wall_clock(evsel) ? wall_clock__state_name(wall_clock__state(weight)) :
					     "-";
}

const char *evsel__waits_for(struct evsel *evsel, u64 weight)
{
	return evsel__is_wall_clock(evsel) ? wait_kind__name(wall_clock__kind(weight)) : "-";
}

/* The default for a report of nothing but a wall-clock profile, or else NULL. */
const char *evlist__wall_clock_sort_order(struct evlist *evlist)
{
	const char *order = NULL;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_wall_clock(evsel))
			order = "comm,thread_state,waits_for,dso,symbol";
		else if (!evsel__is_dummy_event(evsel))
			return NULL;
	}

	return order;
}

static u64 weight_of(struct hist_entry *he)
{
	return evsel__is_wall_clock(hists_to_evsel(he->hists)) ? he->weight : 0;
}

static int64_t compare_states(struct hist_entry *left, struct hist_entry *right)
{
	return (int64_t)wall_clock__state(weight_of(left)) - wall_clock__state(weight_of(right));
}

static int64_t compare_kinds(struct hist_entry *left, struct hist_entry *right)
{
	return (int64_t)wall_clock__kind(weight_of(left)) - wall_clock__kind(weight_of(right));
}

static int print_state(struct hist_entry *he, char *bf, size_t size, unsigned int width)
{
	return scnprintf(bf, size, "%-*s", width,
			 evsel__thread_state(hists_to_evsel(he->hists), he->weight));
}

static int print_kind(struct hist_entry *he, char *bf, size_t size, unsigned int width)
{
	return scnprintf(bf, size, "%-*s", width,
			 evsel__waits_for(hists_to_evsel(he->hists), he->weight));
}

struct sort_entry sort_thread_state = {
	.se_header	= "Thread state",
	.se_cmp		= compare_states,
	.se_snprintf	= print_state,
	.se_width_idx	= HISTC_LOCAL_WEIGHT,
};

struct sort_entry sort_waits_for = {
	.se_header	= "Waits for",
	.se_cmp		= compare_kinds,
	.se_snprintf	= print_kind,
	.se_width_idx	= HISTC_LOCAL_WEIGHT,
};
