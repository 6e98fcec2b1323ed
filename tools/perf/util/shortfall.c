// SPDX-License-Identifier: GPL-2.0
/*
 * A list at the end of a report: how many samples lack something, where, why, and what to do.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "dso.h"
#include "hashmap.h"
#include "printable.h"
#include "shortfall.h"

/* No more than this share of the samples is not worth a word. */
#define QUIET_PERCENT	1
/* For each reason. */
#define MAX_PLACES	5

struct shortfall_line {
	u64 samples;
	const char *where;
	const struct shortfall_reason *reason;
	/* The samples of all lines with this reason. */
	u64 for_reason;
};

static size_t hash_dso(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool same_dso(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void shortfall_counts__add(struct shortfall_counts *counts, struct dso *dso)
{
	long count = 0;

	if (!counts->by_dso)
		counts->by_dso = hashmap__new(hash_dso, same_dso, NULL);
	if (IS_ERR(counts->by_dso))
		return;

	/* The DSO of a BPF program does not outlive its map otherwise. */
	if (!hashmap__find(counts->by_dso, dso, &count))
		dso__get(dso);
	hashmap__set(counts->by_dso, dso, count + 1, NULL, NULL);
}

void shortfall_counts__exit(struct shortfall_counts *counts)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!IS_ERR_OR_NULL(counts->by_dso)) {
		hashmap__for_each_entry(counts->by_dso, entry, bucket)
			dso__put((struct dso *)entry->key);
	}

	hashmap__free(counts->by_dso);
	counts->by_dso = NULL;
}

void shortfall__add(struct shortfall *shortfall, u64 samples, const char *where,
		    const struct shortfall_reason *reason)
{
	struct shortfall_line *lines;

	lines = samples ? realloc(shortfall->lines, (shortfall->nr + 1) * sizeof(*lines)) : NULL;
	if (!lines)
		return;

	lines[shortfall->nr++] = (struct shortfall_line){ samples, where, reason, 0 };
	shortfall->lines = lines;
}

void shortfall__add_counts(struct shortfall *shortfall, const struct shortfall_counts *counts,
			   shortfall_reason_fn reason_for, void *data)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (IS_ERR_OR_NULL(counts->by_dso))
		return;

	hashmap__for_each_entry(counts->by_dso, entry, bucket) {
		struct dso *dso = (struct dso *)entry->key;

		shortfall__add(shortfall, entry->value, dso__long_name(dso), reason_for(dso, data));
	}
}

static int most_first(const void *va, const void *vb)
{
	const struct shortfall_line *a = va, *b = vb;

	if (a->for_reason != b->for_reason)
		return a->for_reason < b->for_reason ? 1 : -1;
	if (a->reason != b->reason)
		return strcmp(a->reason->cause, b->reason->cause);
	if (a->samples != b->samples)
		return a->samples < b->samples ? 1 : -1;

	return strcmp(a->where, b->where);
}

static int by_reason_and_place(const void *va, const void *vb)
{
	const struct shortfall_line *a = va, *b = vb;

	return strcmp(a->reason->cause, b->reason->cause) ?: strcmp(a->where, b->where);
}

/* One path can be many DSOs. Returns how many lines are left. */
static size_t merge_lines(struct shortfall_line *lines, size_t nr)
{
	size_t last = 0;

	qsort(lines, nr, sizeof(*lines), by_reason_and_place);
	for (size_t i = 1; i < nr; i++) {
		if (by_reason_and_place(&lines[last], &lines[i]))
			lines[++last] = lines[i];
		else
			lines[last].samples += lines[i].samples;
	}

	return last + 1;
}

/* Returns the end of the run of lines that have the reason of @line. */
static struct shortfall_line *end_of_reason(struct shortfall_line *line, struct shortfall_line *end)
{
	const struct shortfall_reason *reason = line->reason;

	while (line < end && line->reason == reason)
		line++;

	return line;
}

static void print_reason(const struct shortfall_line *lines, size_t nr, u64 samples, FILE *out)
{
	size_t shown = nr > MAX_PLACES ? MAX_PLACES - 1 : nr;
	u64 rest = lines->for_reason;

	for (size_t i = 0; i < shown; i++) {
		fprintf(out, "%7.1f%%  %s: %s\n", 100.0 * lines[i].samples / samples,
			printable(lines[i].where), lines->reason->cause);
		rest -= lines[i].samples;
	}

	if (rest)
		fprintf(out, "%7.1f%%  the same in %zu other files\n", 100.0 * rest / samples,
			nr - shown);
	fprintf(out, "          %s\n", lines->reason->remedy);
}

static void print_lines(struct shortfall_line *lines, size_t nr, u64 samples, FILE *out)
{
	struct shortfall_line *end = lines + merge_lines(lines, nr), *first, *next;

	for (first = lines; first < end; first = next) {
		u64 sum = 0;

		next = end_of_reason(first, end);
		for (struct shortfall_line *line = first; line < next; line++)
			sum += line->samples;
		for (struct shortfall_line *line = first; line < next; line++)
			line->for_reason = sum;
	}

	qsort(lines, end - lines, sizeof(*lines), most_first);
	for (first = lines; first < end; first = next) {
		next = end_of_reason(first, end);
		print_reason(first, next - first, samples, out);
	}
}

/* Prints "@what are missing from...", if that is worth it among @samples, and frees the lines. */
void shortfall__flush(struct shortfall *shortfall, const char *what, u64 samples, FILE *out)
{
	u64 sum = 0;

	for (size_t i = 0; i < shortfall->nr; i++)
		sum += shortfall->lines[i].samples;

	if (sum * 100 > samples * QUIET_PERCENT) {
		fprintf(out, "%s are missing from %.1f%% of the samples:\n", what,
			100.0 * sum / samples);
		print_lines(shortfall->lines, shortfall->nr, samples, out);
	}

	free(shortfall->lines);
	*shortfall = (struct shortfall){};
}
