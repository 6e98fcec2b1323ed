// SPDX-License-Identifier: GPL-2.0
/*
 * The options and settings that ask for a profile's cost, or limit it.
 */
#include <errno.h>
#include <string.h>
#include <linux/ctype.h>
#include <subcmd/parse-options.h>

#include "config.h"
#include "cost-meter.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"

/* By hand, since strtod() takes "nan" and "0x1", and wants a comma in some locales. */
int cost_meter__parse_budget(const struct option *opt, const char *text, int unset)
{
	struct cost_meter *meter = opt->value;
	double percent = 0, unit = 1;
	const char *c = text;

	meter->budget.ppm = 0;
	if (unset)
		return 0;

	while (isdigit(*c))
		percent = 10 * percent + (*c++ - '0');
	if (*c == '.') {
		while (isdigit(*++c))
			percent += (*c - '0') * (unit /= 10);
	}

	if (!strpbrk(text, "0123456789") || (*c && strcmp(c, "%"))) {
		pr_err("--%s: '%s' is not a percentage such as 1%% or 0.5%%\n", opt->long_name,
		       text);
		return -1;
	}
	if (percent > 100 || percent < 0.00009) {
		pr_err("--%s: '%s' is %s\n", opt->long_name, text,
		       percent > 100 ? "more than 100%" :
				       "less than 0.0001%, which leaves no room for samples");
		return -1;
	}

	meter->budget.ppm = percent * (PERF_OVERHEAD_PPM_MAX / 100) + 0.5;
	meter->enabled = true;
	return 0;
}

int cost_meter__parse_interval(const struct option *opt, const char *text, int unset)
{
	struct cost_meter *meter = opt->value;

	meter->enabled |= !unset;
	return periodic__parse(&meter->series, opt->long_name, unset ? NULL : text);
}

/* @name is what follows "record." or "top." in a setting. Others than ours are passed over. */
int cost_meter__config(struct cost_meter *meter, const char *name, const char *value)
{
	struct option opt = { .long_name = name, .value = meter };

	if (!strcmp(name, "overhead"))
		meter->enabled = perf_config_bool(name, value);
	else if (!strcmp(name, "overhead-interval"))
		return cost_meter__parse_interval(&opt, value ?: "", 0);
	else if (!strcmp(name, "max-overhead"))
		return cost_meter__parse_budget(&opt, value ?: "", 0);

	return 0;
}

static bool has_tracepoint(struct evlist *evlist, const char *like, const char *word)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const char *name = evsel__name(evsel);

		if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT && strstr(name, word) &&
		    !strncmp(name, like, strcspn(like, ":") + 1))
			return true;
	}

	return false;
}

/* Tools match a hit of the first of each pair with one of the second, of the same subsystem. */
static void warn_about_pairs(struct evlist *evlist)
{
	static const char * const pairs[][2] = {
		{ "enter", "exit" }, { "entry", "exit" }, { "begin", "end" }, { "start", "end" },
		{ "issue", "complete" }, { "alloc", "free" }, { "acquire", "release" },
		{ "sched_switch", "sched_switch" },
	};
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const char *name = evsel__name(evsel);

		for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
			if (strstr(name, pairs[i][0]) &&
			    has_tracepoint(evlist, name, pairs[i][1])) {
				pr_warning("--max-overhead may skip hits of %s, which breaks paired tracepoints.\n",
					   name);
				return;
			}
		}
	}
}

/* Before the events are configured. @opts is NULL for events that only count. */
int cost_meter__configure(struct cost_meter *meter, struct evlist *evlist, struct record_opts *opts)
{
	if (meter->budget.ppm && opts->period_set && !opts->period) {
		pr_err("--max-overhead changes the period, so it cannot go with --no-period\n");
		return -EINVAL;
	}

	if (meter->budget.ppm) {
		meter->enabled = true;
		opts->period = true;
		opts->period_set = true;
		warn_about_pairs(evlist);
	}

	meter->estimates.sampling = opts;
	meter->estimates.budget = meter->budget.ppm;
	if (meter->enabled)
		cost_estimates__before_open(&meter->estimates, evlist);
	return 0;
}
