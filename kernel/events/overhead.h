/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_OVERHEAD_H
#define _KERNEL_EVENTS_OVERHEAD_H

#include <linux/atomic.h>
#include <linux/math64.h>
#include <linux/perf_event.h>
#include <linux/perf_overhead.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>

/* Scales, by which a budget lowers a rate, and the count of spared samples are fixed point. */
#define PERF_SCALE_SHIFT	8
#define PERF_SCALE_ONE		256U

struct perf_budget;
struct perf_pause_probe;

/* The account of an event and its children. */
struct perf_overhead {
	/* Set once, with a reference. */
	struct perf_budget *budget;
	/* The totals include what happened in kernel mode, although the event excludes that. */
	bool privileged;
	/* What the budget charges for the parts of a hit that cannot be timed. */
	u32 entry_ns, step_ns, skip_ns;
	/* The account holds a reference to perf_budget_skip_key. */
	bool skips;
	/* Set once, if the budget may pause the event's tracepoint. */
	struct perf_pause_probe *probe;
	/* Among that probe's accounts, under event_mutex. */
	struct list_head probe_node;
	struct perf_event *event;
	/* @event is gone, and its budget goes a grace period later. */
	bool closed;
	/* One for each struct perf_event_cost, and for each exit that is being timed. */
	refcount_t users;
	/* The part of PERF_OVERHEAD_LIFECYCLE that no event was left to take. */
	atomic64_t exit_ns;
};

/*
 * What one event has cost. Each child of an inherited event has its own, so that CPUs do
 * not compete for a cache line, and hands it to the parent when it ends. It is freed with
 * its event, so RCU keeps it and its account.
 */
struct perf_event_cost {
	struct perf_overhead *overhead;
	/* By how much a budget has stretched the period now running; 0 if not. */
	unsigned int scale;
	/* The event is scheduled in, and its budget knows. */
	bool active;

	/* A budget keeps one hit, at random, of each block. That one weighs @one_in. */
	struct {
		u32 before, after;
		u32 one_in, scale;
	} block;

	/* While a switch or a rotation is being timed: the list of the events that share it. */
	struct perf_event *next_sharer;
	unsigned int shares;

	struct {
		atomic64_t count;
		atomic64_t ns;
	} totals[PERF_OVERHEAD_MAX];
};

static inline struct perf_overhead *perf_overhead_of(struct perf_event *event)
{
	/* Pairs with the release in perf_cost_attach(). */
	struct perf_event_cost *cost = perf_cost_of(event);

	return cost ? cost->overhead : NULL;
}

static inline struct perf_budget *perf_budget_of(struct perf_event *event)
{
	struct perf_overhead *overhead = perf_overhead_of(event);

	return overhead ? READ_ONCE(overhead->budget) : NULL;
}

/* Would @overhead, which may be NULL, tell the current task more than it may know? */
static inline bool perf_overhead_forbidden(const struct perf_overhead *overhead)
{
	return overhead && overhead->privileged && perf_allow_kernel();
}

/*
 * Spans are timed by a clock that stands still for whatever has been charged on
 * this CPU, so that one which contains others gets only its own time.
 */
static inline u64 perf_cost_mark(u64 now, u64 charged)
{
	return now - charged ?: 1;
}

/* @bias is the part of the timing that lies outside the span. */
static inline u64 perf_cost_since(u64 mark, u64 now, u64 charged, u64 bias)
{
	return max_t(s64, now - charged - mark + bias, 0);
}

/* Part @index of @nr that add up to @ns. */
static inline u64 perf_cost_part(u64 ns, u32 nr, u32 index)
{
	u32 rest;

	return div_u64_rem(ns, nr, &rest) + (index < rest);
}

/*
 * A stopwatch is one word, so that an NMI or another CPU can read it. That word is twice
 * its time. While it runs, the clock's reading is left out of that, and 1 is added.
 */
static inline bool perf_watch_runs(s64 word)
{
	return word & 1;
}

/* What to add to start it, or to stop it. */
static inline s64 perf_watch_click(bool start, u64 now)
{
	return start ? 1 - 2 * now : 2 * now - 1;
}

static inline u64 perf_watch_read(const atomic64_t *watch, u64 now)
{
	s64 word = atomic64_read(watch);

	return (word >> 1) + (perf_watch_runs(word) ? now : 0);
}

extern struct mutex perf_overhead_mutex;

int perf_overhead_enable(struct perf_event *event);
void perf_overhead_put(struct perf_overhead *overhead);
void perf_overhead_charge_exit(struct perf_overhead *overhead, u64 ns);

void perf_cost_reset(void);
u64 perf_cost_take(u64 mark);
void perf_cost_add(struct perf_event *event, enum perf_overhead_type type, u64 ns);

/* What a budget tells apart, by what would lower it. */
struct perf_budget_cost {
	/* A lower rate. */
	u64 sampling;
	/* Turning the probe off. */
	u64 hit;
	/* Nothing. */
	u64 fixed;
};

static inline void perf_budget_cost_of_hit(struct perf_budget_cost *cost,
					   struct perf_overhead *overhead, u64 ns)
{
	/* Pairs with the release in perf_pause_join(). */
	cost->hit = smp_load_acquire(&overhead->probe) ? ns : 0;
	cost->fixed = ns - cost->hit;
}

#ifdef CONFIG_PERF_EVENTS_BUDGET
int perf_budget_check(struct perf_event *event, const struct perf_overhead_query *query);
int perf_budget_set(struct perf_event *event, const struct perf_overhead_query *query);
void perf_budget_read(struct perf_budget *budget, struct perf_overhead_query *query);
void perf_budget_leave(struct perf_overhead *overhead);
void perf_budget_charge(struct perf_budget *budget, struct perf_event *event,
			const struct perf_budget_cost *cost, u64 now);
void perf_budget_charge_reader(struct perf_budget *budget, unsigned int size);
void perf_budget_interrupt(struct perf_budget *budget, struct perf_event *event, bool seen);
bool perf_budget_skip(struct perf_overhead *overhead, struct perf_event *event,
		      struct perf_sample_data *data);
void perf_budget_moved(struct perf_budget *budget, struct perf_event *event, bool active);
#else
static inline int perf_budget_check(struct perf_event *event,
				    const struct perf_overhead_query *query)
{
	return -EOPNOTSUPP;
}

static inline int perf_budget_set(struct perf_event *event, const struct perf_overhead_query *query)
{
	return -EOPNOTSUPP;
}

static inline bool perf_budget_skip(struct perf_overhead *overhead, struct perf_event *event,
				    struct perf_sample_data *data)
{
	return false;
}

static inline void perf_budget_read(struct perf_budget *budget,
				    struct perf_overhead_query *query) { }
static inline void perf_budget_leave(struct perf_overhead *overhead) { }
static inline void perf_budget_charge(struct perf_budget *budget, struct perf_event *event,
				      const struct perf_budget_cost *cost, u64 now) { }
static inline void perf_budget_charge_reader(struct perf_budget *budget, unsigned int size) { }
static inline void perf_budget_interrupt(struct perf_budget *budget, struct perf_event *event,
					 bool seen) { }
static inline void perf_budget_moved(struct perf_budget *budget, struct perf_event *event,
				     bool active) { }
#endif

#endif /* _KERNEL_EVENTS_OVERHEAD_H */
