/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_ESTIMATE_H
#define __PERF_OVERHEAD_ESTIMATE_H

#include <stdbool.h>
#include <linux/perf_overhead.h>
#include <linux/types.h>

struct evlist;
struct evsel;

/* Events of one kind are entered in the same way. */
enum overhead_kind {
	OVERHEAD_KIND_OTHER,
	OVERHEAD_KIND_TIMER,
	OVERHEAD_KIND_PMU,
	OVERHEAD_KIND_SOFTWARE,
	OVERHEAD_KIND_TRACEPOINT,
	OVERHEAD_KIND_RAW_SYSCALL,
	OVERHEAD_KIND_SYSCALL,
	OVERHEAD_KIND_KPROBE,
	OVERHEAD_KIND_KRETPROBE,
	OVERHEAD_KIND_UPROBE,
	OVERHEAD_KIND_URETPROBE,
	OVERHEAD_KINDS,
};

/* For each of OVERHEAD_ESTIMATED, what one costs; 0 if that is not known. */
struct overhead_estimate {
	u32 ns[PERF_OVERHEAD_MAX];
	bool tried;
};

struct overhead_estimates {
	struct overhead_estimate of[OVERHEAD_KINDS];
	/* Either adds to the work on each hit. */
	bool sampling, budget;
};

void overhead_estimates__before_open(struct overhead_estimates *all, struct evlist *evlist);
const struct overhead_estimate *overhead_estimates__for(struct overhead_estimates *all,
							struct evsel *evsel);

/* Labels in perf's own code, for it to put uprobes on. */
extern const char overhead_site_nop[], overhead_site_store[];

u32 estimate_interrupt_ns(enum overhead_kind kind);
void estimate_hits(struct overhead_estimates *all, enum overhead_kind kind);

#endif /* __PERF_OVERHEAD_ESTIMATE_H */
