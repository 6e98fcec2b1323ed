// SPDX-License-Identifier: GPL-2.0
/*
 * --max-overhead, and what it means for the other options.
 */
#include <errno.h>
#include <string.h>
#include <linux/ctype.h>
#include <subcmd/parse-options.h>

#include "budget.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"

/* By hand, since strtod() takes "nan" and "0x1", and wants a comma in some locales. */
int budget__parse(const struct option *opt, const char *text, int unset)
{
	struct budget *budget = opt->value;
	double percent = 0, unit = 1;
	const char *c = text;

	budget->ppm = 0;
	budget->meter->budget_ppm = 0;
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

	budget->ppm = percent * (PERF_OVERHEAD_PPM_MAX / 100) + 0.5;
	budget->meter->budget_ppm = budget->ppm;
	budget->meter->enabled = true;
	return 0;
}

/* For the setting of the same name. */
int budget__config(struct budget *budget, const char *value)
{
	struct option opt = { .long_name = "max-overhead", .value = budget };

	return budget__parse(&opt, value ?: "", 0);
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

/* Before the events are configured. */
int budget__configure(struct budget *budget, struct evlist *evlist,
		      struct record_opts *opts)
{
	struct evsel *evsel;

	if (!budget->ppm)
		return 0;

	if (opts->period_set && !opts->period) {
		pr_err("--max-overhead changes the period, so it cannot go with --no-period\n");
		return -EINVAL;
	}

	opts->period = true;
	opts->period_set = true;
	evlist__for_each_entry(evlist, evsel)
		budget__fit_event(evsel, opts);
	warn_about_pairs(evlist);
	return 0;
}
