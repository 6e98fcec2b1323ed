// SPDX-License-Identifier: GPL-2.0
/*
 * The options -i, --since, --until and --cgroups.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "query.h"
#include "util/debug.h"
#include "util/printable.h"

#define CGROUP_MOUNT	"/sys/fs/cgroup"

struct folder_query folder_query;

int folder_query__parse_input(const struct option *opt, const char *text, int unset)
{
	const char **inputs = reallocarray(folder_query.inputs, folder_query.nr_inputs + 1,
					   sizeof(text));

	if (!inputs)
		return -1;

	inputs[folder_query.nr_inputs] = text;
	folder_query.inputs = inputs;
	folder_query.nr_inputs = unset ? 0 : folder_query.nr_inputs + 1;
	*(const char **)opt->value = unset ? NULL : text;
	return 0;
}

int folder_query__parse_time(const struct option *opt, const char *text, int unset)
{
	struct folder_bound bound = { .is_until = !strcmp(opt->long_name, "until") };

	if (unset || !tod__parse(text, &bound.time)) {
		pr_err("--%s: '%s' is not a time such as 10:02, 10:02:10.5, '2026-12-31 10:02', 2026-12-31T10:02:10Z or -15m\n",
		       opt->long_name, printable(text ?: ""));
		return -1;
	}

	if (folder_query.nr_bounds == ARRAY_SIZE(folder_query.bounds)) {
		pr_err("--%s: there can be at most two ranges\n", opt->long_name);
		return -1;
	}

	folder_query.bounds[folder_query.nr_bounds++] = bound;
	return 0;
}

/* Where the second range starts. Only a --since and a later --until belong together. */
static size_t split(void)
{
	const struct folder_bound *bounds = folder_query.bounds;
	const struct tod_typed *until = &bounds[0].time, *since = &bounds[1].time;

	if (folder_query.nr_bounds < 2 || bounds[0].is_until == bounds[1].is_until)
		return min_t(size_t, folder_query.nr_bounds, 1);
	if (!bounds[0].is_until)
		return 2;

	/* Or the other way round, unless that leaves nothing between them: before and after. */
	if (folder_query.nr_bounds > 2)
		return 1;

	return !folder_query.compares || (since->kind == until->kind && since->ns < until->ns) ?
	       2 : 1;
}

int folder_query__nr_ranges(void)
{
	return !!folder_query.nr_bounds + (split() < folder_query.nr_bounds);
}

/* A time without a date is on one of the days from @first to @last, which the recordings cover. */
int folder_query__range(u64 first, u64 last, struct folder_range *range)
{
	size_t from = folder_query.range ? split() : 0;
	size_t end = folder_query.range ? folder_query.nr_bounds : split();
	const struct tod_typed *typed[2] = {};
	char since[TOD_TEXT_SIZE], until[TOD_TEXT_SIZE];

	for (size_t i = from; i < end; i++) {
		const struct folder_bound *bound = &folder_query.bounds[i];

		if (typed[bound->is_until] ||
		    (folder_query__nr_ranges() > 1 && !folder_query.compares)) {
			pr_err("--since and --until give more ranges than this command takes. perf diff and perf data convert --to-flamegraph take two.\n");
			return -EINVAL;
		}
		typed[bound->is_until] = &bound->time;
	}

	range->since = typed[0] ? tod__near(typed[0], first, last) : 0;
	range->until = !typed[1] ? ULLONG_MAX : typed[0] ? tod__after(typed[1], range->since) :
							   tod__near(typed[1], first, last);

	/* A range may pass midnight, but one of nearly a day has its ends the wrong way round. */
	if (typed[0] && typed[1] && typed[1]->kind == TOD_ANY_DAY &&
	    typed[0]->kind == TOD_ANY_DAY && typed[1]->ns <= typed[0]->ns &&
	    typed[0]->ns - typed[1]->ns < 12 * 3600 * 1000000000ULL)
		range->until = range->since - (typed[0]->ns - typed[1]->ns);
	if (range->since < range->until)
		return 0;

	pr_err("--until %s is not after --since %s\n", tod__format(range->until, until),
	       tod__format(range->since, since));
	return -EINVAL;
}

/* A name may be typed with or without its slashes, and its mount. */
bool folder_query__has_cgroup(const char *path)
{
	const char *name = folder_query.cgroups;

	path += strspn(path, "/");
	while (*name) {
		const char *end = strchrnul(name, ','), *next = end + !!*end;

		name = skip_spaces(name);
		name += strstarts(name, CGROUP_MOUNT) ? strlen(CGROUP_MOUNT) : 0;
		if (name < end) {
			name += strspn(name, "/");
			while (end > name && (end[-1] == '/' || end[-1] == ' '))
				end--;
			if (end == name || (!strncmp(path, name, end - name) &&
					    (!path[end - name] || path[end - name] == '/')))
				return true;
		}
		name = next;
	}

	return false;
}

/* Is it about all the samples of at most one input? */
bool folder_query__is_plain(void)
{
	return folder_query.nr_inputs < 2 && !folder_query.nr_bounds && !folder_query.cgroups;
}
