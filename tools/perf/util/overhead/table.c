// SPDX-License-Identifier: GPL-2.0
/*
 * Reading PERF_RECORD_OVERHEAD and PERF_RECORD_USER_OVERHEAD, and adding them up.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "table.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "util/util.h"

/* Far above any NR_CPUS. Keeps a damaged record from sizing the table. */
#define MAX_CPU		65535

static const char * const names[] = {
	[PERF_OVERHEAD_SAMPLE]		= "sample",
	[PERF_OVERHEAD_CALLCHAIN]	= "callchain",
	[PERF_OVERHEAD_TRACEPOINT]	= "tracepoint",
	[PERF_OVERHEAD_SIDE_BAND]	= "side-band",
	[PERF_OVERHEAD_MULTIPLEX]	= "multiplexing",
	[PERF_OVERHEAD_SWITCH]		= "context switch",
	[PERF_OVERHEAD_INTERRUPT]	= "interrupt entry (estimated)",
	[PERF_OVERHEAD_SPARED]		= "spared samples",
	[PERF_OVERHEAD_LIFECYCLE]	= "fork and exit",
	[PERF_OVERHEAD_TICK]		= "tick",
	[PERF_OVERHEAD_PAUSE]		= "pausing tracepoints",
	[PERF_OVERHEAD_ENTRY]		= "event entry (estimated)",
	[PERF_OVERHEAD_STEP]		= "single step (estimated)",
	[PERF_OVERHEAD_SKIP]		= "skipped hit (estimated)",
	[PERF_USER_OVERHEAD_CPU]	= "CPU",
	[PERF_USER_OVERHEAD_STARTUP]	= "start-up",
	[PERF_USER_OVERHEAD_WRITE]	= "write",
	[PERF_USER_OVERHEAD_SLEEPING]	= "sleeping stacks",
	[PERF_USER_OVERHEAD_PROFILED]	= "profiled time",
	[PERF_USER_OVERHEAD_BUDGET]	= "budget",
	[PERF_USER_OVERHEAD_COMPRESS]	= "compression",
	[PERF_USER_OVERHEAD_ROTATE]	= "switching files",
	[PERF_USER_OVERHEAD_ELAPSED]	= "elapsed time",
	[PERF_USER_OVERHEAD_BEGIN]	= "accounting begins",
	[PERF_USER_OVERHEAD_THROTTLED]	= "throttled time",
	[PERF_USER_OVERHEAD_RUNNING]	= "running time",
	[PERF_USER_OVERHEAD_SAVE]	= "saving programs",
};

const char *perf_overhead__name(u64 type)
{
	return type < ARRAY_SIZE(names) && names[type] ? names[type] : "unknown";
}

/* The parts of perf's CPU time after its start-up. No nanosecond is in two of them. */
bool perf_overhead__is_tool_part(int type)
{
	return type == PERF_USER_OVERHEAD_WRITE || type == PERF_USER_OVERHEAD_SLEEPING ||
	       type == PERF_USER_OVERHEAD_COMPRESS || type == PERF_USER_OVERHEAD_ROTATE ||
	       type == PERF_USER_OVERHEAD_SAVE;
}

/* @query brings the flags, if any, and takes back the times. */
int kernel_overhead__read(struct kernel_overhead *costs, int fd, struct perf_overhead_query *query)
{
	*costs = (struct kernel_overhead){};
	query->size = sizeof(*query);
	query->totals = (uintptr_t)costs;
	query->nr_totals = PERF_OVERHEAD_MAX;
	return ioctl(fd, PERF_EVENT_IOC_OVERHEAD, query);
}

u64 kernel_overhead__ns(const struct kernel_overhead *costs)
{
	u64 ns = 0;

	for (int type = 0; type < PERF_OVERHEAD_MAX; type++)
		ns += costs->of[type].ns;
	return ns;
}

u64 overhead_table__ns(const struct overhead_table *table)
{
	return kernel_overhead__ns(&table->all) + overhead_table__user(table, CPU).ns;
}

u64 overhead_table__ns_after_start(const struct overhead_table *table)
{
	return overhead_table__ns(table) -
	       min(overhead_table__user(table, STARTUP).ns, overhead_table__user(table, CPU).ns);
}

/* A bit for each type that some event incurred, and for which there was no estimate. */
u32 overhead_table__left_out(const struct overhead_table *table)
{
	u32 types = 0;

	for (size_t event = 0; event < table->nr_events; event++) {
		for (int type = 0; type < PERF_OVERHEAD_MAX; type++) {
			if (table->events[event].of[type].count &&
			    !table->events[event].of[type].ns)
				types |= BIT(type);
		}
	}

	return types & OVERHEAD_ESTIMATED;
}

/* A share of so little time says little, so messages then give the share of one CPU. */
bool overhead_table__target_was_idle(const struct overhead_table *table)
{
	return overhead_table__user(table, PROFILED).ns <
	       OVERHEAD_LEAST_CPUS * overhead_table__user(table, ELAPSED).ns;
}

/* Of the profiled CPU time or, if the target never ran, of one CPU. */
double overhead_table__percent(const struct overhead_table *table, u64 ns)
{
	u64 base = overhead_table__user(table, PROFILED).ns ?:
		   overhead_table__user(table, ELAPSED).ns;

	return base ? 100.0 * ns / base : 0;
}

/* The samples that were asked for, over those that were taken. */
double overhead_table__rate_divisor(const struct overhead_table *table)
{
	u64 taken = table->all.of[PERF_OVERHEAD_SAMPLE].count;

	return taken ? 1 + (double)table->all.of[PERF_OVERHEAD_SPARED].count / taken : 1;
}

static void add_to(struct perf_overhead_total *total, const struct perf_record_overhead *record)
{
	total->count += record->count;
	total->ns += record->ns;
}

static int add_to_row(struct kernel_overhead **rows, size_t *nr, size_t index,
		      const struct perf_record_overhead *record)
{
	if (realloc_array_as_needed(*rows, *nr, index, NULL))
		return -ENOMEM;

	add_to(&(*rows)[index].of[record->type], record);
	return 0;
}

static struct overhead_step *step_at(struct overhead_table *table, u64 time)
{
	if (!table->nr_steps || table->steps[table->nr_steps - 1].time != time) {
		if (realloc_array_as_needed(table->steps, table->allocated_steps, table->nr_steps,
					    NULL))
			return NULL;
		table->steps[table->nr_steps++] = (struct overhead_step){ .time = time };
	}

	return &table->steps[table->nr_steps - 1];
}

/* @evsel may be NULL. Types that a later perf has added are passed over. */
int overhead_table__add(struct overhead_table *table, const struct perf_record_overhead *record,
			struct evsel *evsel)
{
	u64 user_type = record->type - PERF_USER_OVERHEAD_TYPE_START;
	struct overhead_step *step;

	if (record->type == PERF_USER_OVERHEAD_BEGIN)
		table->user[user_type] = (struct perf_overhead_total){ record->count, 1 };
	if (record->type >= PERF_USER_OVERHEAD_BEGIN)
		return 0;

	step = step_at(table, record->time);
	if (!step)
		return -ENOMEM;

	if (record->type == PERF_USER_OVERHEAD_BUDGET)
		table->user[user_type].count = record->count;
	else if (user_type < PERF_USER_OVERHEAD_NR)
		add_to(&table->user[user_type], record);

	if (record->type == PERF_USER_OVERHEAD_PROFILED) {
		table->has_kernel = true;
		step->profiled += record->ns;
	}

	if (record->type >= PERF_OVERHEAD_MAX)
		return 0;

	step->kernel += record->ns;
	add_to(&table->all.of[record->type], record);
	if (evsel && strstr(evsel__name(evsel), "syscalls:"))
		table->slows_system_calls = true;
	if (evsel && add_to_row(&table->events, &table->nr_events, evsel->core.idx, record))
		return -ENOMEM;

	return record->cpu <= MAX_CPU ? add_to_row(&table->cpus, &table->nr_cpus, record->cpu,
						   record) : 0;
}

static struct evsel *evsel_of(struct perf_session *session,
			      const struct perf_record_overhead *record)
{
	if (record->header.type != PERF_RECORD_OVERHEAD || !session->evlist ||
	    evlist__empty(session->evlist))
		return NULL;

	return evlist__id2evsel(session->evlist, record->id);
}

/*
 * Returns -ENODATA if the recording does not say what it cost, and -ECANCELED if
 * it would have, had perf not been stopped.
 */
int overhead_table__from_session(struct overhead_table *table, struct perf_session *session)
{
	int err = 0;

	*table = (struct overhead_table){};
	for (size_t i = 0; !err && i < session->overhead.nr; i++)
		err = overhead_table__add(table, &session->overhead.records[i],
					  evsel_of(session, &session->overhead.records[i]));

	if (!err && !table->nr_steps)
		err = overhead_table__user(table, BEGIN).ns ? -ECANCELED : -ENODATA;
	if (err)
		overhead_table__exit(table);
	return err;
}

void overhead_table__exit(struct overhead_table *table)
{
	free(table->events);
	free(table->cpus);
	free(table->steps);
	*table = (struct overhead_table){};
}

static void print_record(struct perf_session *session, const struct perf_record_overhead *record)
{
	struct evsel *evsel = evsel_of(session, record);
	u64 time = record->time;

	printf(": time %" PRIu64 ".%09" PRIu64 " count %" PRI_lu64 " ns %" PRI_lu64 " type %s",
	       (u64)(time / NSEC_PER_SEC), (u64)(time % NSEC_PER_SEC), record->count, record->ns,
	       perf_overhead__name(record->type));
	if (evsel)
		printf(", cpu %d, event %s", (int)record->cpu, evsel__name(evsel));
	putchar('\n');
}

int perf_event__process_overhead(const struct perf_tool *tool __maybe_unused,
				 struct perf_session *session, union perf_event *event)
{
	if (event->header.size < sizeof(event->overhead))
		return -EINVAL;

	if (dump_trace)
		print_record(session, &event->overhead);

	if (realloc_array_as_needed(session->overhead.records, session->overhead.allocated,
				    session->overhead.nr, NULL))
		return -ENOMEM;

	session->overhead.records[session->overhead.nr++] = event->overhead;
	return 0;
}

int perf_event__print_overhead(const struct perf_tool *tool __maybe_unused,
			       struct perf_session *session, union perf_event *event)
{
	if (event->header.size < sizeof(event->overhead))
		return -EINVAL;

	printf("PERF_RECORD_%s", perf_event__name(event->header.type));
	print_record(session, &event->overhead);
	return 0;
}
