/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BUDGET_BUDGET_H
#define __PERF_BUDGET_BUDGET_H

#include <stdbool.h>
#include <linux/types.h>

#include "util/overhead/meter.h"

struct record_opts;

/* Running totals, in ns but for the bytes. */
struct budget_usage {
	u64 time, profiled, kernel, own, drained, drained_bytes, looks;
};

/* One limit for the kernel's cost and perf's own together. */
struct budget {
	struct overhead_meter *meter;
	u32 ppm, interrupt_ns;
	/* The command has its own way to say that the budget does not hold. */
	bool silent;
	/* How many more seconds than usual a cost has to be over the budget to be told. */
	unsigned int patience;
	u64 next_warning;
	/* An event that never runs holds the kernel's part, and the others share that. */
	bool opened;
	int fd;

	u64 review_gap;
	struct budget_usage last;
	/* Other threads add to these. */
	u64 drained, drained_bytes;
	/* What was spent beyond the limit, and has yet to be made up for. */
	double debt;
	/* A decaying sum of how far perf's fixed costs alone are beyond the limit. */
	double excess;
	/* Decaying sums, whose ratio is what a byte of samples costs perf. */
	double reader_ns, reader_bytes;

	/* Looks at the target's threads draw on @credit, which grows by @rate. */
	struct {
		u64 interval, spent, time;
		double cost, rate, credit, granted, needed;
	} looks;

	/* The stretch of time by which it is judged whether the limit holds. */
	struct {
		double cost, base, elapsed;
		unsigned int over;
	} window;
};

int budget__parse(const struct option *opt, const char *text, int unset);
int budget__config(struct budget *budget, const char *value);
void budget__fit_event(struct evsel *evsel, struct record_opts *opts);
int budget__configure(struct budget *budget, struct evlist *evlist,
		      struct record_opts *opts);

int budget__open(struct budget *budget);
void budget__start(struct budget *budget);
int budget__timeout(const struct budget *budget, int timeout);
int budget__poll(struct budget *budget);
u64 budget__begin_drain(const struct budget *budget);
void budget__drained(struct budget *budget, u64 start, size_t bytes);
void budget__drained_ring(struct budget *budget, u64 start, size_t bytes, size_t ring_size);
u64 budget__look_delay(struct budget *budget);
void budget__looked(struct budget *budget, u64 ns, u64 interval);
void budget__close(struct budget *budget);

#endif /* __PERF_BUDGET_BUDGET_H */
