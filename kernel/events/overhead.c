// SPDX-License-Identifier: GPL-2.0
/*
 * Timing what the kernel does for perf events, and charging it to them.
 *
 * While anybody's accounting is on, the work of every event is timed. Otherwise
 * an NMI of one recording would be billed to the recording that it interrupts.
 */
#include <kunit/visibility.h>
#include <linux/cleanup.h>
#include <linux/export.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/ptrace.h>
#include <linux/sched/clock.h>
#include <asm/local64.h>

#include "overhead.h"

/* The marks of a software event's hit. The core lets those nest only across contexts. */
struct perf_cost_hit {
	u64 probe, sample;
};

/* More than overflow together in practice. Any others get no share. */
#define MAX_OVERFLOWS	8

/* One run of a PMU's handler. Interrupts are disabled, which keeps its events alive. */
struct perf_cost_handler {
	bool open;
	unsigned int nr;
	struct {
		struct perf_event *event;
		bool pays;
	} overflows[MAX_OVERFLOWS];
};

struct perf_cost_cpu {
	/* All time that has been charged here, to anybody or to nobody. */
	local64_t charged;
	struct perf_cost_hit hits[PERF_NR_CONTEXTS];
	/* A shared span is open. Interrupts are disabled, which keeps its events alive. */
	bool sharing;
	/* Those that have an account, and the one noted last, which is only compared. */
	struct perf_event *sharers, *last_sharer;
	unsigned int nr_shares;
	struct perf_cost_handler handler;
};

static DEFINE_PER_CPU(struct perf_cost_cpu, perf_cost_cpu);

/* What timing a span costs before its start and after its end. */
static u64 perf_cost_bias __read_mostly;
/* What handing an event its part of a shared span costs, after the end of that span. */
static u64 perf_cost_share_bias __read_mostly;

/*
 * An NMI between reading the clock and reading what has been charged makes the
 * span shorter, in this order here and in the other at its end. It is never
 * billed twice.
 */
static __always_inline u64 __perf_cost_begin(void)
{
	u64 charged = local64_read(&this_cpu_ptr(&perf_cost_cpu)->charged);

	return perf_cost_mark(sched_clock_noinstr(), charged);
}

u64 perf_cost_begin(void)
{
	return __perf_cost_begin();
}
EXPORT_SYMBOL_IF_KUNIT(perf_cost_begin);

/* Ends the span of @mark at @now, and returns its own time. */
static __always_inline u64 perf_cost_close(u64 mark, u64 now)
{
	local64_t *charged = &this_cpu_ptr(&perf_cost_cpu)->charged;
	u64 ns = perf_cost_since(mark, now, local64_read(charged), perf_cost_bias);

	local64_add(ns, charged);
	return ns;
}

static __always_inline void perf_cost_tell_budget(struct perf_budget *budget,
						  struct perf_event *event,
						  enum perf_overhead_type type, u64 ns, u64 now)
{
	if (type == PERF_OVERHEAD_SAMPLE || type == PERF_OVERHEAD_CALLCHAIN)
		perf_budget_charge(budget, event, &(struct perf_budget_cost){ .sampling = ns },
				   now);
	else
		perf_budget_charge(budget, event, &(struct perf_budget_cost){ .fixed = ns }, now);
}

static __always_inline void perf_cost_charge(struct perf_overhead *overhead,
					     struct perf_event *event,
					     enum perf_overhead_type type, u64 ns, u64 now)
{
	struct perf_budget *budget;

	if (!overhead)
		return;

	/* Samples are counted where they are written: a span may have none, or several. */
	if (type != PERF_OVERHEAD_SAMPLE)
		atomic64_inc(&event->cost->totals[type].count);
	atomic64_add(ns, &event->cost->totals[type].ns);

	budget = READ_ONCE(overhead->budget);
	if (budget)
		perf_cost_tell_budget(budget, event, type, ns, now);
}

/* Ends a span whose time is for the caller to charge. */
u64 perf_cost_take(u64 mark)
{
	return perf_cost_close(mark, sched_clock_noinstr());
}

/* Adds time without counting anything. */
void perf_cost_add(struct perf_event *event, enum perf_overhead_type type, u64 ns)
{
	struct perf_budget *budget = perf_budget_of(event);

	atomic64_add(ns, &event->cost->totals[type].ns);
	if (budget)
		perf_cost_tell_budget(budget, event, type, ns, sched_clock_noinstr());
}

void perf_cost_end(u64 mark, struct perf_event *event, enum perf_overhead_type type)
{
	u64 now = sched_clock_noinstr();

	if (mark)
		perf_cost_charge(perf_overhead_of(event), event, type, perf_cost_close(mark, now),
				 now);
}

void perf_cost_count_sample(struct perf_event *event, unsigned int size)
{
	struct perf_overhead *overhead = perf_overhead_of(event);

	if (!overhead)
		return;

	atomic64_inc(&event->cost->totals[PERF_OVERHEAD_SAMPLE].count);
	if (!READ_ONCE(overhead->budget))
		return;

	perf_budget_charge_reader(overhead->budget, size);
	if (event->cost->scale > PERF_SCALE_ONE)
		atomic64_add(event->cost->scale - PERF_SCALE_ONE,
			     &event->cost->totals[PERF_OVERHEAD_SPARED].count);
}

struct perf_callchain_entry *perf_cost_callchain(struct pt_regs *regs, bool kernel, bool user,
						 bool crosstask, struct perf_event *event,
						 u64 defer_cookie)
{
	u64 mark = __perf_cost_begin();
	struct perf_callchain_entry *entry;

	entry = get_perf_callchain(regs, kernel, user, event->attr.sample_max_stack, crosstask,
				   true, defer_cookie);
	perf_cost_end(mark, event, PERF_OVERHEAD_CALLCHAIN);
	return entry;
}

/* The account to charge for something that happened at @regs, if it may know of that. */
static __always_inline struct perf_overhead *perf_overhead_at(struct perf_event *event,
							      struct pt_regs *regs)
{
	struct perf_overhead *overhead = perf_overhead_of(event);

	if (overhead && event->attr.exclude_kernel && !overhead->privileged &&
	    !(regs && user_mode(regs)))
		return NULL;

	return overhead;
}

/* Returns 0 inside another handler, which then takes the overflows of both. */
u64 perf_cost_begin_handler(void)
{
	struct perf_cost_handler *handler = &this_cpu_ptr(&perf_cost_cpu)->handler;

	if (handler->open)
		return 0;

	handler->open = true;
	barrier();
	return __perf_cost_begin();
}
EXPORT_SYMBOL_IF_KUNIT(perf_cost_begin_handler);

void perf_cost_end_handler(u64 mark)
{
	struct perf_cost_handler *handler = &this_cpu_ptr(&perf_cost_cpu)->handler;
	u64 now = sched_clock_noinstr(), ns = perf_cost_close(mark, now);

	for (unsigned int i = 0; i < handler->nr; i++) {
		struct perf_event *event = handler->overflows[i].event;

		if (handler->overflows[i].pays)
			perf_cost_charge(perf_overhead_of(event), event, PERF_OVERHEAD_SAMPLE,
					 perf_cost_part(ns, handler->nr, i), now);
	}

	handler->open = false;
	barrier();
	handler->nr = 0;
}
EXPORT_SYMBOL_IF_KUNIT(perf_cost_end_handler);

/* Returns whether this overflow stands for an interrupt. A PMU may buffer many for one. */
static bool perf_cost_note_overflow(struct perf_event *event, bool pays)
{
	struct perf_cost_cpu *cpu = this_cpu_ptr(&perf_cost_cpu);
	struct perf_cost_handler *handler = &cpu->handler;
	unsigned int nr = handler->nr, i = 0;

	while (i < nr && handler->overflows[i].event != event)
		i++;
	if (handler->open && i == nr && nr < MAX_OVERFLOWS) {
		handler->overflows[nr].event = event;
		handler->overflows[nr].pays = pays;
		handler->nr = nr + 1;
	}

	/* A buffer is also emptied at a context switch, which takes no interrupt. */
	return !nr && (!cpu->sharing || in_nmi());
}

/* Also sets the period that follows the interrupt. */
void perf_cost_end_interrupt(u64 mark, struct perf_event *event, struct pt_regs *regs)
{
	struct perf_overhead *overhead = perf_overhead_of(event);
	struct perf_overhead *payer = perf_overhead_at(event, regs);
	bool counts;
	u64 now;

	if (!mark)
		return;

	counts = perf_cost_note_overflow(event, payer) && payer;
	if (counts)
		atomic64_inc(&event->cost->totals[PERF_OVERHEAD_INTERRUPT].count);
	if (overhead && READ_ONCE(overhead->budget))
		perf_budget_interrupt(overhead->budget, event, counts);

	now = sched_clock_noinstr();
	perf_cost_charge(payer, event, PERF_OVERHEAD_SAMPLE, perf_cost_close(mark, now), now);
}
EXPORT_SYMBOL_IF_KUNIT(perf_cost_end_interrupt);

static __always_inline struct perf_cost_hit *perf_cost_hit(int rctx)
{
	return &this_cpu_ptr(&perf_cost_cpu)->hits[rctx];
}

/* A hit that the core then refuses as a recursion cuts short the one that it is inside. */
void perf_cost_begin_tracepoint(void)
{
	u64 mark = __perf_cost_begin();

	perf_cost_hit(interrupt_context_level())->probe = mark;
}

/* Returns true if a budget does without this sample. */
bool perf_cost_begin_software(struct perf_event *event, struct perf_sample_data *data)
{
	struct perf_event_cost *cost = perf_cost_of(event);
	u64 mark;

	/* Only an event with a budget is ever marked active. */
	if (cost && cost->active && perf_budget_skip(cost->overhead, event, data))
		return true;

	mark = __perf_cost_begin();
	perf_cost_hit(interrupt_context_level())->sample = mark;
	return false;
}

/* Counting a hit takes less time than timing it would, so the caller estimates that. */
void perf_cost_end_software(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_cost_hit *hit = perf_cost_hit(interrupt_context_level());
	struct perf_overhead *payer = perf_overhead_at(event, regs);

	if (hit->sample)
		perf_cost_end(hit->sample, event, PERF_OVERHEAD_SAMPLE);
	hit->sample = 0;

	if (!payer)
		return;

	atomic64_inc(&event->cost->totals[PERF_OVERHEAD_ENTRY].count);
	if (READ_ONCE(payer->budget))
		perf_budget_charge(payer->budget, event,
				   &(struct perf_budget_cost){ .fixed = payer->entry_ns },
				   sched_clock_noinstr());
}

/* A uprobe that has just been hit will single-step its instruction. */
void perf_cost_count_steps(struct hlist_head *events)
{
	struct perf_overhead *payer;
	struct perf_event *event;

	guard(rcu)();
	hlist_for_each_entry_rcu(event, events, hlist_entry) {
		payer = perf_overhead_of(event);
		if (!payer)
			continue;

		atomic64_inc(&event->cost->totals[PERF_OVERHEAD_STEP].count);
		if (READ_ONCE(payer->budget))
			perf_budget_charge(payer->budget, event,
					   &(struct perf_budget_cost){ .fixed = payer->step_ns },
					   sched_clock_noinstr());
	}
}

/* The clock of the marks stands still for this event, so the next goes on from the same mark. */
void perf_cost_end_tracepoint(struct perf_event *event, struct pt_regs *regs, int rctx)
{
	u64 now = sched_clock_noinstr(), sample = 0, ns;
	struct perf_overhead *payer = perf_overhead_at(event, regs);
	struct perf_cost_hit *hit = perf_cost_hit(rctx);

	/* Both spans end now, so the outer is longer by how much earlier its mark is. */
	ns = perf_cost_close(hit->probe, now);
	if (hit->sample)
		sample = ns - min(ns, hit->sample - hit->probe);
	hit->sample = 0;

	if (!payer)
		return;

	atomic64_inc(&event->cost->totals[PERF_OVERHEAD_TRACEPOINT].count);
	atomic64_add(ns - sample, &event->cost->totals[PERF_OVERHEAD_TRACEPOINT].ns);
	atomic64_add(sample, &event->cost->totals[PERF_OVERHEAD_SAMPLE].ns);
	if (READ_ONCE(payer->budget)) {
		struct perf_budget_cost cost = { .sampling = sample };

		perf_budget_cost_of_hit(&cost, payer, ns - sample + READ_ONCE(payer->entry_ns));
		perf_budget_charge(payer->budget, event, &cost, now);
	}
}

/* Not inlined here either, or the calibration would find it cheaper than it is. */
noinline u64 perf_cost_begin_shared(void)
{
	struct perf_cost_cpu *cpu = this_cpu_ptr(&perf_cost_cpu);

	if (cpu->sharing)
		return 0;

	cpu->sharing = true;
	cpu->sharers = NULL;
	cpu->last_sharer = NULL;
	cpu->nr_shares = 0;
	return perf_cost_begin();
}

static void perf_cost_add_sharer(struct perf_event *event)
{
	struct perf_cost_cpu *cpu = this_cpu_ptr(&perf_cost_cpu);

	/* An event for which the PMU has no room moves in and straight out again. */
	if (!cpu->sharing || cpu->last_sharer == event)
		return;

	cpu->last_sharer = event;
	cpu->nr_shares++;

	/* An account keeps the hooks on, so the end of this span will clear its shares. */
	if (perf_overhead_of(event) && !event->cost->shares++) {
		event->cost->next_sharer = cpu->sharers;
		cpu->sharers = event;
	}
}

/* @event is about to be added to its PMU, or has left it. */
void perf_cost_note_moved(struct perf_event *event, bool active)
{
	struct perf_budget *budget = perf_budget_of(event);

	lockdep_assert_held(&event->ctx->lock);

	perf_cost_add_sharer(event);
	if (budget)
		perf_budget_moved(budget, event, active);
}

static void perf_cost_add_groups(struct list_head *leaders)
{
	struct perf_event *leader, *sibling;

	list_for_each_entry(leader, leaders, active_list) {
		perf_cost_add_sharer(leader);
		for_each_sibling_event(sibling, leader)
			perf_cost_add_sharer(sibling);
	}
}

/* For work that is done for all of a PMU's active events. */
void perf_cost_note_pmu(struct perf_event_pmu_context *pmu_ctx)
{
	/* One that has no events has no context. */
	lockdep_assert(!pmu_ctx->ctx || lockdep_is_held(&pmu_ctx->ctx->lock));

	perf_cost_add_groups(&pmu_ctx->pinned_active);
	perf_cost_add_groups(&pmu_ctx->flexible_active);
}

/* For a switch between two tasks that leaves the events where they are. */
void perf_cost_note_context(struct perf_event_context *ctx)
{
	struct perf_event_pmu_context *pmu_ctx;

	lockdep_assert_held(&ctx->lock);

	list_for_each_entry(pmu_ctx, &ctx->pmu_ctx_list, pmu_ctx_entry)
		perf_cost_note_pmu(pmu_ctx);
}

noinline void perf_cost_end_shared(u64 mark, enum perf_overhead_type type)
{
	struct perf_cost_cpu *cpu = this_cpu_ptr(&perf_cost_cpu);
	u64 ns, now = sched_clock_noinstr();
	struct perf_event *event;
	unsigned int index = 0;

	if (!mark)
		return;

	ns = perf_cost_close(mark, now);
	for (event = cpu->sharers; event; event = event->cost->next_sharer) {
		for (; event->cost->shares; event->cost->shares--)
			perf_cost_charge(perf_overhead_of(event), event, type,
					 perf_cost_part(ns, cpu->nr_shares, index++) +
					 perf_cost_share_bias, now);
	}

	cpu->sharing = false;
}

static void perf_cost_empty_span(struct perf_event *event)
{
	perf_cost_end(perf_cost_begin(), event, PERF_OVERHEAD_SWITCH);
}

static noinline void perf_cost_empty_shared_span(struct perf_event *event)
{
	u64 mark = perf_cost_begin_shared();

	perf_cost_add_sharer(event);
	perf_cost_end_shared(mark, PERF_OVERHEAD_SWITCH);
}

/* What @span takes, seen from the outside, beyond what it charges. */
static __always_inline u64 perf_cost_unseen(void (*span)(struct perf_event *event))
{
	static struct perf_overhead overhead;
	static struct perf_event_cost cost = { .overhead = &overhead };
	static struct perf_event event = { .cost = &cost };
	atomic64_t *seen = &cost.totals[PERF_OVERHEAD_SWITCH].ns;
	s64 start, least = S64_MAX;
	const int spans = 16;

	for (int round = 0; round < 8; round++) {
		guard(irqsave)();
		atomic64_set(seen, 0);
		start = sched_clock_noinstr();
		for (int i = 0; i < spans; i++)
			span(&event);
		least = min_t(s64, least, sched_clock_noinstr() - start - atomic64_read(seen));
	}

	return div_u64(max_t(s64, least, 0), spans);
}

/* The hooks have just gone live, and there is no account yet. The callers are serialized. */
void perf_cost_reset(void)
{
	int cpu;

	/* The hooks may have gone off in the middle of a hit, or of a switch. */
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu(perf_cost_cpu, cpu).sharing, false);
		for (int rctx = 0; rctx < PERF_NR_CONTEXTS; rctx++)
			WRITE_ONCE(per_cpu(perf_cost_cpu, cpu).hits[rctx].sample, 0);
	}

	WRITE_ONCE(perf_cost_bias, 0);
	WRITE_ONCE(perf_cost_share_bias, 0);
	WRITE_ONCE(perf_cost_bias, perf_cost_unseen(perf_cost_empty_span));
	WRITE_ONCE(perf_cost_share_bias, perf_cost_unseen(perf_cost_empty_shared_span));
}
