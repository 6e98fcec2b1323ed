// SPDX-License-Identifier: GPL-2.0
/*
 * Timing what a task does for its events where it may sleep: building side-band
 * records, and inheriting and freeing events.
 */
#include <linux/cleanup.h>
#include <linux/percpu.h>
#include <linux/sched/cputime.h>

#include "overhead.h"

/* The side-band record that a task is building. Interrupts leave this alone. */
struct perf_cost_record {
	/* Only compared. The mark is void if this task has been switched out since. */
	struct task_struct *task;
	unsigned long switches;
	u64 mark;
	enum perf_overhead_type type;
	/* Who pays. Valid only while the record is being offered, under RCU. */
	struct perf_event *listener;
	bool recorded;
	/* What came after the last record had been charged. The next one pays for it. */
	u64 rest;
};

static DEFINE_PER_CPU(struct perf_cost_record, perf_cost_record);
/* The event that has last begun a record. Only compared. */
static DEFINE_PER_CPU(struct perf_event *, perf_cost_recording);

static unsigned long perf_task_switches(void)
{
	return current->nvcsw + current->nivcsw;
}

static struct perf_cost_record *perf_cost_open_record(void)
{
	struct perf_cost_record *record = this_cpu_ptr(&perf_cost_record);

	if (!in_task() || record->task != current || record->switches != perf_task_switches())
		return NULL;

	return record;
}

void perf_cost_begin_record(enum perf_overhead_type type)
{
	struct perf_cost_record *record;

	guard(preempt)();
	record = this_cpu_ptr(&perf_cost_record);
	record->mark = perf_cost_begin();
	record->type = type;
	record->task = current;
	record->switches = perf_task_switches();
	record->listener = NULL;
	record->recorded = false;
}

/* The first event that takes the record pays, or else the first that takes any. Returns as what. */
static enum perf_overhead_type perf_cost_note_listener(struct perf_event *event, bool recorded)
{
	struct perf_cost_record *record = perf_cost_open_record();
	struct perf_event_attr *attr = &event->attr;

	if (!record)
		return PERF_OVERHEAD_SIDE_BAND;
	if (record->recorded || (record->listener && !recorded))
		return record->type;

	if (perf_overhead_of(event) && (recorded || attr->mmap || attr->comm || attr->task)) {
		record->listener = event;
		record->recorded = recorded;
	}

	return record->type;
}

u64 perf_cost_begin_side_band(void)
{
	this_cpu_write(perf_cost_recording, NULL);
	return perf_cost_begin();
}

/* Unlike the others, this hook can be reached with preemption enabled. */
void perf_cost_note_record(struct perf_event *event)
{
	this_cpu_write(perf_cost_recording, event);
}

void perf_cost_end_side_band(u64 mark, struct perf_event *event)
{
	bool recorded = this_cpu_read(perf_cost_recording) == event;
	enum perf_overhead_type type;

	if (!mark)
		return;

	type = perf_cost_note_listener(event, recorded);
	if (recorded)
		perf_cost_end(mark, event, type);
}

void perf_cost_note_offered(void)
{
	struct perf_cost_record *record = perf_cost_open_record();

	if (!record || !record->listener)
		return;

	perf_cost_add(record->listener, record->type, perf_cost_take(record->mark) + record->rest);
	record->mark = perf_cost_begin();
	record->rest = 0;
	record->listener = NULL;
	/* The mark is now for perf_cost_end_record() alone. */
	record->recorded = true;
}

void perf_cost_end_record(void)
{
	struct perf_cost_record *record;

	guard(preempt)();
	record = perf_cost_open_record();
	if (record && record->recorded)
		record->rest = perf_cost_take(record->mark);
	if (record)
		record->task = NULL;
}

/* RCU protects the pointer, although task_struct does not mark it so. */
static struct perf_event_context *perf_task_context(struct task_struct *task)
{
	lockdep_assert_in_rcu_read_lock();

	return READ_ONCE(task->perf_event_ctxp);
}

static unsigned int perf_cost_nr_events(struct task_struct *task)
{
	struct perf_event_context *ctx = perf_task_context(task);

	return ctx ? READ_ONCE(ctx->nr_events) : 0;
}

static void perf_cost_charge_events(struct task_struct *task, u64 ns_each)
{
	struct perf_event_context *ctx = perf_task_context(task);
	struct perf_event *event;

	lockdep_assert_preemption_disabled();

	if (!ctx)
		return;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (!perf_overhead_of(event))
			continue;

		atomic64_inc(&event->cost->totals[PERF_OVERHEAD_LIFECYCLE].count);
		perf_cost_add(event, PERF_OVERHEAD_LIFECYCLE, ns_each);
	}
}

void perf_cost_begin_task(struct perf_task_span *span)
{
	if (!READ_ONCE(current->perf_event_ctxp))
		return;

	guard(preempt)();
	span->mark = perf_cost_begin();
	span->switches = perf_task_switches();
	span->runtime = task_sched_runtime(current);
}

/*
 * Ends the span, and begins the next. The CPU's marks leave out nested spans, but mean
 * nothing once other tasks have run.
 */
static u64 perf_cost_take_task(struct perf_task_span *span)
{
	u64 ns;

	lockdep_assert_preemption_disabled();

	if (span->switches == perf_task_switches()) {
		ns = perf_cost_take(span->mark);
	} else {
		ns = max_t(s64, task_sched_runtime(current) - span->runtime, 0);
		span->mark = perf_cost_begin();
		span->switches = perf_task_switches();
	}

	span->runtime += ns;
	return ns;
}

/* Splits the span among the events that @task has now. */
void perf_cost_end_task(struct perf_task_span *span, struct task_struct *task)
{
	unsigned int nr;

	if (!span->mark)
		return;

	guard(rcu)();
	guard(preempt)();
	nr = perf_cost_nr_events(task);
	if (nr)
		perf_cost_charge_events(task, div_u64(perf_cost_take_task(span), nr));
}

/* The first event also pays for what comes before it, and the last for what comes after. */
void perf_cost_exit_event(struct perf_task_span *span, struct perf_event *event)
{
	if (!span->mark)
		return;

	perf_cost_end_exit(span);
	span->has_event = true;
	span->payer = perf_overhead_of(event);
	if (span->payer) {
		refcount_inc(&span->payer->users);
		atomic64_inc(&event->cost->totals[PERF_OVERHEAD_LIFECYCLE].count);
	}
}

void perf_cost_end_exit(struct perf_task_span *span)
{
	u64 ns;

	if (!span->has_event)
		return;

	guard(preempt)();
	ns = perf_cost_take_task(span);
	if (span->payer) {
		perf_overhead_charge_exit(span->payer, ns);
		perf_overhead_put(span->payer);
	}
}
