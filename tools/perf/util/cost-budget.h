/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_BUDGET_H
#define __PERF_COST_BUDGET_H

#include <stdbool.h>
#include <linux/types.h>

struct cost_estimate;
struct evsel;

/* Running totals, in ns but for the bytes. */
struct cost_usage {
	u64 time, profiled, kernel, own, drained, drained_bytes, looks;
};

/* One limit for the kernel's cost and perf's own together. */
struct cost_budget {
	u32 ppm, interrupt_ns;
	/* An event that never runs holds the kernel's part, and the others share that. */
	bool opened;
	int fd;
	/* The kernel says what it has spent, so that its part can be adjusted. */
	bool governed;

	u64 review_gap;
	struct cost_usage last;
	/* Other threads add to these. */
	u64 drained, drained_bytes;
	/* What was spent beyond the limit, and has yet to be made up for. */
	double debt;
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

int cost_budget__open(struct cost_budget *budget);
int cost_budget__join(struct cost_budget *budget, struct evsel *evsel, int fd,
		      const struct cost_estimate *estimate);
void cost_budget__start(struct cost_budget *budget, u64 own);
int cost_budget__timeout(const struct cost_budget *budget, int timeout);
double cost_budget__review(struct cost_budget *budget, u64 own);
u64 cost_budget__look_delay(struct cost_budget *budget);
void cost_budget__looked(struct cost_budget *budget, u64 ns, u64 interval);
void cost_budget__close(struct cost_budget *budget);

#endif /* __PERF_COST_BUDGET_H */
