// SPDX-License-Identifier: GPL-2.0
/*
 * The data of a flame graph, as JSON inside its page.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "profile.h"
#include "util/printable.h"
#include "util/waits/words.h"

#define MAX_BYTES	4500000
#define MAX_NAME	300

struct graph {
	struct profile *profile;
	/* For each node: its period with that of its callees, and its number from 1 if it stays. */
	u64 *totals;
	size_t *numbers;
};

/* Narrow frames are left out, and their time stays with their callers. */
static void drop_below(struct graph *graph, u64 least)
{
	struct profile *profile = graph->profile;
	struct profile_node *node;
	size_t nr = 0;

	for (size_t i = profile->nodes.nr; i--;) {
		node = profile->nodes.items[i];
		if (graph->totals[i] < least && node->key.parent)
			profile__move_cells(profile, node, node->key.parent);
	}

	waits_array__for_each(&profile->nodes, node)
		graph->numbers[node->index] = graph->totals[node->index] >= least ||
					      !node->key.parent ? ++nr : 0;
}

static void put_text(struct graph *graph, struct hashmap *texts, const char *text, FILE *out)
{
	long number = hashmap__size(texts);

	if (hashmap__find(texts, text, NULL))
		return;

	waits__index(texts, (long)text, (void *)number);
	fputs(number ? "," : "", out);
	json__put_string(waits__clip(&graph->profile->pool, text, MAX_NAME), out);
}

/* Time is in microseconds, rounded so that the errors do not add up. */
static void put_node(struct graph *graph, struct hashmap *texts, const struct profile_node *node,
		     u64 *sum, FILE *out)
{
	const struct profile *profile = graph->profile;
	u64 first = profile->nr_ranges > 1 ? 0 : profile->spans[0].since / profile->slice_ns;
	u64 unit = profile->is_time ? NSEC_PER_USEC : 1;
	long name, file;

	hashmap__find(texts, node->name, &name);
	hashmap__find(texts, node->file, &file);
	fprintf(out, "%s[%zu,%ld,%ld,%ld", graph->numbers[node->index] > 1 ? "," : "",
		node->key.parent ? graph->numbers[node->key.parent->index] : 0, name, file,
		node->key.kind);
	for (u32 i = 0; i < node->nr_cells; i++) {
		fprintf(out, ",%" PRIu64 ",%" PRIu64, node->cells[i].slice - first,
			(*sum + node->cells[i].period) / unit - *sum / unit);
		*sum += node->cells[i].period;
	}
	fputc(']', out);
}

static void put_data(struct graph *graph, FILE *out)
{
	struct profile *profile = graph->profile;
	struct hashmap *texts = waits__new_index(&profile->pool);
	const struct folder_range *span = profile->spans;
	char from[TOD_TEXT_SIZE], to[TOD_TEXT_SIZE];
	struct profile_node *node;
	time_t start = span->since / NSEC_PER_SEC;
	struct tm date = {};
	u64 sum = 0;

	localtime_r(&start, &date);
	fputs("{\"event\":", out);
	json__put_string(profile->event, out);
	fprintf(out,
		",\"time\":%d,\"tod\":%d,\"zone\":%ld,\"start\":%" PRIu64 ",\"slice\":%" PRIu64,
		profile->is_time, profile->has_tod, date.tm_gmtoff,
		(u64)(span->since / profile->slice_ns * profile->slice_ns / NSEC_PER_MSEC),
		(u64)(profile->slice_ns / NSEC_PER_MSEC));

	fputs(",\"ranges\":[", out);
	for (int i = 0; i < profile->nr_ranges; i++) {
		fprintf(out, "%s[%" PRIu64 ",", i ? "," : "",
			(u64)(profile->covered_ns[i] / NSEC_PER_MSEC));
		tod__format(span[i].since, from);
		tod__format(span[i].until, to);
		json__put_string(profile->has_tod ?
				 waits__text(&profile->pool, "%s to %s", from, to) : "", out);
		fputc(']', out);
	}

	fputs("],\n\"texts\":[", out);
	waits_array__for_each(&profile->nodes, node) {
		if (graph->numbers[node->index]) {
			put_text(graph, texts, node->name, out);
			put_text(graph, texts, node->file, out);
		}
	}

	fputs("],\n\"nodes\":[", out);
	waits_array__for_each(&profile->nodes, node) {
		if (graph->numbers[node->index])
			put_node(graph, texts, node, &sum, out);
	}
	fputs("]}", out);
}

/* Inside a script element, only a "<" can end the data. JSON has it only in strings. */
static size_t put_escaped(const char *json, FILE *out)
{
	size_t size = 0;

	for (; *json; json++) {
		size += *json == '<' ? strlen("\\u003c") : 1;
		if (out && *json == '<')
			fputs("\\u003c", out);
		else if (out)
			fputc(*json, out);
	}

	return size;
}

int profile__write_flamegraph(struct profile *profile, FILE *out)
{
	struct graph graph = {
		.profile	= profile,
		.totals		= waits__zalloc(&profile->pool, profile->nodes.nr * sizeof(u64)),
		.numbers	= waits__zalloc(&profile->pool, profile->nodes.nr * sizeof(size_t)),
	};
	u64 all = 0, least = 0, smallest = ULLONG_MAX;
	char *json = NULL;
	size_t size;

	for (size_t i = profile->nodes.nr; i--;) {
		const struct profile_node *node = profile->nodes.items[i];

		graph.totals[i] += node->self[0] + node->self[1];
		*(node->key.parent ? &graph.totals[node->key.parent->index] : &all) +=
			graph.totals[i];
		smallest = min(smallest, graph.totals[i]);
	}

	do {
		FILE *memory;

		free(json);
		memory = open_memstream(&json, &size);
		if (!memory)
			return -ENOMEM;

		drop_below(&graph, least);
		put_data(&graph, memory);
		if (fclose(memory))
			return -ENOMEM;
		least = 2 * max(least, smallest) + 1;
	} while (put_escaped(json, NULL) > MAX_BYTES && least < all);

	fputs(flamegraph_head, out);
	put_escaped(json, out);
	fputs(flamegraph_tail, out);
	free(json);
	return 0;
}
