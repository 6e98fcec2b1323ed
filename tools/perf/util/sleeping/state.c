// SPDX-License-Identifier: GPL-2.0
/*
 * How a task was sleeping. The kernel puts that in the weight of its sample.
 */
#include <linux/kernel.h>

#include "state.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/sort.h"

bool evsel__is_sleeping(struct evsel *evsel)
{
	return evsel__is_bpf_output(evsel) && evsel__name_is(evsel, SLEEPING_EVENT);
}

/* The letter that ps(1) shows; "-" for a sample of another event. */
const char *evsel__sleep_state(struct evsel *evsel, u64 weight)
{
	static const char * const letters[] = { "R", "S", "D", "T", "t", "X", "Z", "P", "I" };

	if (!evsel__is_sleeping(evsel))
		return "-";

	return weight < ARRAY_SIZE(letters) ? letters[weight] : "?";
}

static int64_t compare_states(struct hist_entry *left, struct hist_entry *right)
{
	return evsel__is_sleeping(hists_to_evsel(left->hists)) ? left->weight - right->weight : 0;
}

static int print_state(struct hist_entry *he, char *bf, size_t size, unsigned int width)
{
	return scnprintf(bf, size, "%-*s", width,
			 evsel__sleep_state(hists_to_evsel(he->hists), he->weight));
}

struct sort_entry sort_sleep_state = {
	.se_header	= "State",
	.se_cmp		= compare_states,
	.se_snprintf	= print_state,
	.se_width_idx	= HISTC_LOCAL_WEIGHT,
};
