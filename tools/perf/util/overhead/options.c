// SPDX-License-Identifier: GPL-2.0
/*
 * The options and settings that ask for a profile's cost.
 */
#include <string.h>
#include <subcmd/parse-options.h>

#include "meter.h"
#include "util/config.h"

int overhead_meter__parse_interval(const struct option *opt, const char *text, int unset)
{
	struct overhead_meter *meter = opt->value;

	meter->enabled |= !unset;
	return periodic__parse(&meter->series, opt->long_name, unset ? NULL : text);
}

/* @name is what follows "record." or "top." in a setting. Others than ours are passed over. */
int overhead_meter__config(struct overhead_meter *meter, const char *name, const char *value)
{
	struct option opt = { .long_name = name, .value = meter };

	if (!strcmp(name, "overhead"))
		meter->enabled = perf_config_bool(name, value);
	else if (!strcmp(name, "overhead-interval"))
		return overhead_meter__parse_interval(&opt, value ?: "", 0);

	return 0;
}

/* Before the events are opened. */
void overhead_meter__configure(struct overhead_meter *meter, struct evlist *evlist, bool sampling)
{
	meter->enabled |= meter->budget_ppm;
	meter->estimates.sampling = sampling;
	meter->estimates.budget = meter->budget_ppm;
	if (meter->enabled)
		overhead_estimates__before_open(&meter->estimates, evlist);
}
