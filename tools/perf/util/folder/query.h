/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FOLDER_QUERY_H
#define __PERF_FOLDER_QUERY_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "util/time-of-day/parse.h"

struct option;

/* By the time of day. @since is in it, and @until is not. */
struct folder_range {
	u64 since, until;
};

/* Which recordings a command is to read as one profile, and which of their samples. */
struct folder_query {
	/* The command takes folders. */
	bool on;
	/* Those of -i. */
	const char **inputs;
	size_t nr_inputs;
	/* In the order in which they were typed. */
	struct folder_bound {
		struct tod_typed time;
		bool is_until;
	} bounds[4];
	size_t nr_bounds;
	const char *cgroups;
	/* The command can take two ranges; and the next session reads this one. */
	bool compares;
	int range;
};

extern struct folder_query folder_query;

int folder_query__parse_input(const struct option *opt, const char *text, int unset);
int folder_query__parse_time(const struct option *opt, const char *text, int unset);

#define OPT_FOLDER_INPUT								\
	OPT_CALLBACK('i', "input", &input_name, "file",					\
		     "a recording, or a folder of them; can be given several times",	\
		     folder_query__parse_input)

#define OPT_FOLDER_SINCE								\
	OPT_CALLBACK(0, "since", NULL, "time",						\
		     "only samples from this time of day on, such as 10:02:10 or -15m",	\
		     folder_query__parse_time)

#define OPT_FOLDER_UNTIL								\
	OPT_CALLBACK(0, "until", NULL, "time", "only samples before this time of day",	\
		     folder_query__parse_time)

#define OPT_FOLDER_CGROUPS								\
	OPT_STRING(0, "cgroups", &folder_query.cgroups, "name,...",			\
		   "only samples of these cgroups, and of those below them")

int folder_query__nr_ranges(void);
int folder_query__range(u64 first, u64 last, struct folder_range *range);
bool folder_query__has_cgroup(const char *path);
bool folder_query__is_plain(void);

#endif /* __PERF_FOLDER_QUERY_H */
