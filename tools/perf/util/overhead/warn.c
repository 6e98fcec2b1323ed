// SPDX-License-Identifier: GPL-2.0
/*
 * Warning that a profile is dear, with its largest part and what would cut that.
 * The advice follows from the events' attributes, so it suits the options that were given.
 */
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "table.h"
#include "warn.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"

#define WARN_PERCENT	10
/* A short recording can be this far over its budget by chance. */
#define BUDGET_SLACK	1.5

struct advice {
	const struct overhead_table *table;
	struct evlist *evlist;
	const char *ways[6];
	int nr;
};

static void advise(struct advice *advice, bool applies, const char *way)
{
	if (applies)
		advice->ways[advice->nr++] = way;
}

/* perf's own work grows with the samples, so for that it is the event with the dearest. */
static struct evsel *dearest_event(const struct advice *advice, int type)
{
	const struct overhead_table *table = advice->table;
	struct evsel *evsel, *dearest = evlist__first(advice->evlist);
	u64 most = 0;

	if (type >= PERF_OVERHEAD_MAX)
		type = PERF_OVERHEAD_SAMPLE;

	evlist__for_each_entry(advice->evlist, evsel) {
		size_t index = evsel->core.idx;

		if (index < table->nr_events && table->events[index].of[type].ns > most) {
			most = table->events[index].of[type].ns;
			dearest = evsel;
		}
	}

	return dearest;
}

static bool is_wall_clock(const struct advice *advice)
{
	return evlist__find_evsel_by_str(advice->evlist, "wall-clock");
}

/* Under a budget the rate is as low as it helps to make it. */
static void advise_on_rate(struct advice *advice, const struct perf_event_attr *attr)
{
	if (overhead_table__user(advice->table, BUDGET).count)
		return;

	if (is_wall_clock(advice))
		advise(advice, true, "a longer interval for --wall-clock");
	else
		advise(advice, true, attr->freq ? "a lower -F" : "a larger -c");
	advise(advice, true, "--max-overhead");
}

static void advise_on_part(struct advice *advice, int type)
{
	const struct perf_event_attr *attr = &dearest_event(advice, type)->core.attr;
	bool of_tasks = overhead_table__user(advice->table, BEGIN).count & OVERHEAD_OF_TASKS;
	bool dwarf = attr->sample_type & PERF_SAMPLE_STACK_USER;

	switch (type) {
	case PERF_OVERHEAD_CALLCHAIN:
		advise(advice, !dwarf, "a lower depth in --call-graph MODE,DEPTH");
		advise_on_rate(advice, attr);
		break;
	case PERF_USER_OVERHEAD_COMPRESS:
		advise(advice, true, "a lower level for -z, or none");
		fallthrough;
	case PERF_OVERHEAD_SAMPLE:
	case PERF_USER_OVERHEAD_WRITE:
	case PERF_USER_OVERHEAD_CPU:
		advise(advice, dwarf, "a smaller --call-graph dwarf,SIZE");
		fallthrough;
	case PERF_OVERHEAD_INTERRUPT:
		advise_on_rate(advice, attr);
		break;
	case PERF_OVERHEAD_TRACEPOINT:
	case PERF_OVERHEAD_ENTRY:
	case PERF_OVERHEAD_STEP:
	case PERF_OVERHEAD_SKIP:
		advise(advice, true, "giving -e fewer or rarer events");
		break;
	case PERF_OVERHEAD_SIDE_BAND:
		advise(advice, attr->context_switch, "leaving out --switch-events");
		advise(advice, attr->namespaces, "leaving out --namespaces");
		advise(advice, attr->mmap_data && !dwarf, "leaving out -d");
		advise(advice, attr->mmap_data && dwarf, "--call-graph fp");
		advise(advice, !advice->nr, "a target that forks, execs and maps less");
		break;
	case PERF_OVERHEAD_MULTIPLEX:
		advise(advice, true, "giving -e no more events than there are counters");
		break;
	case PERF_OVERHEAD_SWITCH:
	case PERF_OVERHEAD_LIFECYCLE:
		advise(advice, of_tasks, is_wall_clock(advice) ?
		       "profiling CPUs with -a instead of tasks" :
		       "profiling CPUs with -a or -C instead of tasks");
		advise(advice, !of_tasks, "giving -e fewer events");
		break;
	case PERF_OVERHEAD_TICK:
		advise(advice, attr->freq, "a fixed period with -c");
		break;
	case PERF_USER_OVERHEAD_SLEEPING:
		advise(advice, true, is_wall_clock(advice) ?
		       "a longer interval for --wall-clock" :
		       "a longer interval for --sleeping-stacks");
		break;
	case PERF_USER_OVERHEAD_ROTATE:
		advise(advice, true, "a longer time or a larger size for --switch-output");
		break;
	case PERF_USER_OVERHEAD_SAVE:
		advise(advice, true, "again, now that the build-id cache has them");
		advise(advice, true, "-N");
		break;
	default:
		break;
	}
}

/* PERF_USER_OVERHEAD_CPU stands for that of perf's time which is in no other part. */
static int largest_part(const struct overhead_table *table, u64 *most)
{
	u64 rest = overhead_table__ns_after_start(table) - kernel_overhead__ns(&table->all);
	int largest = PERF_USER_OVERHEAD_CPU;

	*most = 0;
	for (int type = 0; type < PERF_USER_OVERHEAD_END; type++) {
		u64 ns = type < PERF_OVERHEAD_MAX ? table->all.of[type].ns : 0;

		if (perf_overhead__is_tool_part(type)) {
			ns = min_t(u64, table->user[type - PERF_USER_OVERHEAD_TYPE_START].ns, rest);
			rest -= ns;
		}
		if (ns > *most) {
			*most = ns;
			largest = type;
		}
	}

	if (rest <= *most)
		return largest;

	*most = rest;
	return PERF_USER_OVERHEAD_CPU;
}

static void warn_with_cause(const struct overhead_table *table, struct evlist *evlist,
			    const char *headline, const char *span)
{
	struct advice advice = { .table = table, .evlist = evlist };
	char ways[256] = "";
	int length = 0, type;
	u64 ns;

	type = largest_part(table, &ns);
	advise_on_part(&advice, type);
	for (int i = 0; i < advice.nr; i++)
		length += scnprintf(ways + length, sizeof(ways) - length, "%s%s",
				    !i ? "" : i + 1 < advice.nr ? ", " : " or ", advice.ways[i]);

	ui__warning("%s\nThe largest part is %s, at %.1f%%%s.\n%s%s.\n", headline,
		    type == PERF_USER_OVERHEAD_CPU ? "perf's other work" :
						     perf_overhead__name(type),
		    overhead_table__percent(table, ns), span,
		    advice.nr ? "To cut it, try " :
				"No option cuts that, so allow for it in --max-overhead", ways);
}

static double budget_percent(const struct overhead_table *table)
{
	return 100.0 * overhead_table__user(table, BUDGET).count / PERF_OVERHEAD_PPM_MAX;
}

/* While recording. @percent is the cost in the last second. */
void overhead_table__warn_over_budget(const struct overhead_table *table, struct evlist *evlist,
				      double percent)
{
	char headline[128];

	scnprintf(headline, sizeof(headline),
		  "The budget of %g%% cannot be held: profiling cost %.2f%% in the last second.",
		  budget_percent(table), percent);
	warn_with_cause(table, evlist, headline, " of the time since the start");
}

/* Start-up is no reason to warn: it is over before the profile begins, and slows nothing in it. */
void overhead_table__warn(const struct overhead_table *table, struct evlist *evlist)
{
	double base = max_t(double, overhead_table__user(table, PROFILED).ns,
			    OVERHEAD_LEAST_CPUS * overhead_table__user(table, ELAPSED).ns);
	u64 later = overhead_table__ns_after_start(table);
	double budget = budget_percent(table);
	bool over = budget && 100 * later > BUDGET_SLACK * budget * base;
	char headline[256], of_one_cpu[64] = "";

	if (!table->has_kernel || !base || evlist__empty(evlist))
		return;
	if (budget ? !over : 100 * later <= WARN_PERCENT * base)
		return;

	if (overhead_table__user(table, PROFILED).ns && overhead_table__target_was_idle(table))
		scnprintf(of_one_cpu, sizeof(of_one_cpu), " (%.2f%% of one CPU)",
			  100.0 * later / overhead_table__user(table, ELAPSED).ns);

	scnprintf(headline, sizeof(headline),
		  "Profiling cost %.2f%% of %s.\nWithout perf's start-up, that is %.2f%%%s%s.",
		  overhead_table__percent(table, overhead_table__ns(table)),
		  overhead_table__user(table, PROFILED).ns ? "the profiled CPU time" : "one CPU",
		  overhead_table__percent(table, later), of_one_cpu,
		  over ? ", which is over the budget" : "");
	warn_with_cause(table, evlist, headline, "");
}

void perf_session__warn_about_overhead(struct perf_session *session)
{
	struct overhead_table table;

	if (!overhead_table__from_session(&table, session))
		overhead_table__warn(&table, session->evlist);
	overhead_table__exit(&table);
}
