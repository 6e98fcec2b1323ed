/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SHORTFALL_H
#define __PERF_SHORTFALL_H

#include <stdio.h>
#include <linux/types.h>

struct dso;
struct hashmap;

struct shortfall_reason {
	const char *cause, *remedy;
};

/* Samples that lack something, counted by DSO. */
struct shortfall_counts {
	struct hashmap *by_dso;
};

/* The lines that are to be printed. */
struct shortfall {
	struct shortfall_line *lines;
	size_t nr;
};

void shortfall_counts__add(struct shortfall_counts *counts, struct dso *dso);
void shortfall_counts__exit(struct shortfall_counts *counts);

typedef const struct shortfall_reason *(*shortfall_reason_fn)(struct dso *dso, void *data);

void shortfall__add(struct shortfall *shortfall, u64 samples, const char *where,
		    const struct shortfall_reason *reason);
void shortfall__add_counts(struct shortfall *shortfall, const struct shortfall_counts *counts,
			   shortfall_reason_fn reason_for, void *data);
void shortfall__flush(struct shortfall *shortfall, const char *what, u64 samples, FILE *out);

#endif /* __PERF_SHORTFALL_H */
