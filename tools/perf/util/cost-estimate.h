/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_ESTIMATE_H
#define __PERF_COST_ESTIMATE_H

#include <stdbool.h>
#include <linux/perf_overhead.h>
#include <linux/types.h>

struct evlist;
struct evsel;

/* Events of one kind are entered in the same way. */
enum cost_kind {
	COST_KIND_OTHER,
	COST_KIND_INTERRUPT,
	COST_KIND_SOFTWARE,
	COST_KIND_TRACEPOINT,
	COST_KIND_RAW_SYSCALL,
	COST_KIND_SYSCALL,
	COST_KIND_KPROBE,
	COST_KIND_KRETPROBE,
	COST_KIND_UPROBE,
	COST_KIND_URETPROBE,
	COST_KINDS,
};

/* For each of COST_ESTIMATED, what one costs; 0 if that is not known. */
struct cost_estimate {
	u32 ns[PERF_OVERHEAD_MAX];
	bool tried;
};

struct cost_estimates {
	struct cost_estimate of[COST_KINDS];
	/* Either adds to the work on each hit. */
	bool sampling, budget;
};

void cost_estimates__before_open(struct cost_estimates *all, struct evlist *evlist);
const struct cost_estimate *cost_estimates__for(struct cost_estimates *all, struct evsel *evsel);

/* Labels in perf's own code, for it to put uprobes on. */
extern const char cost_site_nop[], cost_site_store[];

u32 estimate_interrupt_ns(void);
void estimate_hits(struct cost_estimates *all, enum cost_kind kind);

#endif /* __PERF_COST_ESTIMATE_H */
