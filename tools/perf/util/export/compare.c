// SPDX-License-Identifier: GPL-2.0
/*
 * perf diff for two ranges of time. Shares would not do: when one function takes more,
 * the share of every other falls.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <subcmd/pager.h>

#include "profile.h"
#include "util/debug.h"
#include "util/printable.h"
#include "util/util.h"

/* What rounds to 0.000 in both ranges is added up in one line. */
#define LEAST_RATE	0.0005

struct row {
	const struct profile_node *node;
	double rates[2];
};

static double change_of(const struct row *row)
{
	return row->rates[1] - row->rates[0];
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	double one = fabs(change_of(left)), other = fabs(change_of(right));

	return (one < other) - (one > other) ?: left->node->index > right->node->index ? 1 : -1;
}

static void put_row(const struct row *row, const char *name)
{
	const struct profile_node *node = row->node;

	printf("%10.3f %10.3f %+10.3f  %s", row->rates[0], row->rates[1], change_of(row),
	       printable(name));
	if (node && node->file[0])
		printf("  (%s)", printable(node->file));
	if (node && node->key.parent && node->key.parent->key.kind != PROFILE_COMMAND)
		printf("  %s", node->key.parent->name);
	putchar('\n');
}

static void put_heading(const struct profile *profile)
{
	char from[TOD_TEXT_SIZE], to[TOD_TEXT_SIZE];

	printf("# %s of %s for each second, in each function itself\n",
	       profile->is_time ? "Seconds" : "Events", printable(profile->event));
	for (int i = 0; i < 2; i++)
		printf("# %s %s to %s, %.1f s recorded\n", i ? "After: " : "Before:",
		       tod__format(profile->spans[i].since, from),
		       tod__format(profile->spans[i].until, to),
		       (double)profile->covered_ns[i] / NSEC_PER_SEC);
	printf("#\n#%9s %10s %10s  %s\n", "Before", "After", "Change", "Function");
}

static void print(struct profile *profile)
{
	struct row *rows = waits__zalloc(&profile->pool, profile->nodes.nr * sizeof(*rows));
	struct row all = {}, small = {}, row;
	struct profile_node *node;
	size_t nr = 0;

	waits_array__for_each(&profile->nodes, node) {
		if (!node->samples || (node->key.parent ?: node)->key.kind == PROFILE_IDLE)
			continue;

		row.node = node;
		for (int i = 0; i < 2; i++) {
			row.rates[i] = (double)node->self[i] *
				       (profile->is_time ? 1 : NSEC_PER_SEC) /
				       (profile->covered_ns[i] ?: 1);
			all.rates[i] += row.rates[i];
		}

		if (row.rates[0] >= LEAST_RATE || row.rates[1] >= LEAST_RATE) {
			rows[nr++] = row;
		} else {
			small.rates[0] += row.rates[0];
			small.rates[1] += row.rates[1];
		}
	}

	qsort(rows, nr, sizeof(*rows), compare_rows);
	put_heading(profile);
	put_row(&all, "[all but idle]");
	for (size_t i = 0; i < nr; i++)
		put_row(&rows[i], rows[i].node->name[0] ? rows[i].node->name : "[unknown]");
	if (small.rates[0] > 0 || small.rates[1] > 0)
		put_row(&small, "[the rest]");
}

/* The arguments are what is left after the options. */
int profile__compare(int argc, const char **argv, bool force)
{
	struct profile profile = { .is_flat = true, .force = force };
	int err;

	if (folder_query__nr_ranges() < 2 || argc + !!folder_query.nr_inputs > 1) {
		pr_err("perf diff compares two recordings, or else two ranges of --since and --until in one\n");
		return -EINVAL;
	}

	err = profile__read(&profile, argc ? argv[0] : input_name);
	if (!err) {
		setup_pager();
		print(&profile);
	}

	profile__exit(&profile);
	return err;
}
