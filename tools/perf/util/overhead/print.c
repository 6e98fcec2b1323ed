// SPDX-License-Identifier: GPL-2.0
/*
 * Showing what a profile cost: as a table, as separated values, as JSON, and
 * in a summary.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "print.h"
#include "table.h"
#include "warn.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/printable.h"
#include "util/session.h"
#include "util/stat.h"

#define CHART_LINES	20
#define CHART_WIDTH	40

/* One line of the table. @scope is kernel, event, cpu, tool or time. */
struct cost_line {
	const char *scope, *name, *part;
	u64 count, ns;
	double percent;
};

struct cost_printer {
	void (*print)(struct cost_printer *printer, const struct cost_line *line);
	const struct overhead_table *table;
	const char *sep;
	FILE *fp;
	/* Of the line before. */
	const char *scope;
};

static double ms(u64 ns)
{
	return (double)ns / NSEC_PER_MSEC;
}

static u64 each(const struct cost_line *line)
{
	return line->count ? line->ns / line->count : 0;
}

static void emit(struct cost_printer *printer, const char *scope, const char *name,
		 const char *part, struct perf_overhead_total total)
{
	struct cost_line line = {
		scope, name, part, total.count, total.ns,
		overhead_table__percent(printer->table, total.ns)
	};

	printer->print(printer, &line);
	printer->scope = scope;
}

/* The count of a total is that of the samples. Without a name, the usual parts always show. */
static void emit_costs(struct cost_printer *printer, const char *scope, const char *name,
		       const struct kernel_overhead *costs)
{
	struct perf_overhead_total total = {
		costs->of[PERF_OVERHEAD_SAMPLE].count, kernel_overhead__ns(costs)
	};

	if (name[0] && !total.count && !total.ns)
		return;

	emit(printer, scope, name, "total", total);
	for (int type = 0; type < PERF_OVERHEAD_MAX; type++) {
		bool always = !name[0] && type < PERF_OVERHEAD_SPARED;

		if (type == PERF_OVERHEAD_SPARED)
			continue;
		if (always || costs->of[type].count || costs->of[type].ns)
			emit(printer, scope, name, perf_overhead__name(type), costs->of[type]);
	}
}

static void emit_all(struct cost_printer *printer, struct evlist *evlist)
{
	const struct overhead_table *table = printer->table;
	struct evsel *evsel;
	char name[32];

	if (table->has_kernel)
		emit_costs(printer, "kernel", "", &table->all);

	evlist__for_each_entry(evlist, evsel) {
		if ((size_t)evsel->core.idx < table->nr_events)
			emit_costs(printer, "event", evsel__name(evsel),
				   &table->events[evsel->core.idx]);
	}

	for (size_t cpu = 0; cpu < table->nr_cpus; cpu++) {
		scnprintf(name, sizeof(name), "%zu", cpu);
		emit_costs(printer, "cpu", name, &table->cpus[cpu]);
	}

	for (int type = PERF_USER_OVERHEAD_CPU; type < PERF_USER_OVERHEAD_END; type++) {
		struct perf_overhead_total total =
			table->user[type - PERF_USER_OVERHEAD_TYPE_START];

		if (type > PERF_USER_OVERHEAD_STARTUP && !perf_overhead__is_tool_part(type))
			continue;
		if (total.count || total.ns)
			emit(printer, "tool", "", perf_overhead__name(type), total);
	}
}

/* Each line covers @stride steps, and is named after the seconds at its end. */
static void emit_series(struct cost_printer *printer, size_t stride)
{
	const struct overhead_table *table = printer->table;
	char name[32];
	struct cost_line line = { .scope = "time", .name = name, .part = "total" };
	u64 profiled = 0;

	/* The first step is where the series starts from. */
	for (size_t i = 1; table->has_kernel && i < table->nr_steps; i++) {
		line.ns += table->steps[i].kernel;
		profiled += table->steps[i].profiled;
		if (i % stride && i + 1 < table->nr_steps)
			continue;

		scnprintf(name, sizeof(name), "%.3f",
			  ms(table->steps[i].time - table->steps[0].time) / MSEC_PER_SEC);
		line.percent = profiled ? 100.0 * line.ns / profiled : 0;
		printer->print(printer, &line);
		printer->scope = line.scope;
		line.ns = 0;
		profiled = 0;
	}
}

static void print_text(struct cost_printer *printer, const struct cost_line *line)
{
	static const char * const titles[][2] = {
		{ "kernel", "In the kernel" }, { "event", "By event" }, { "cpu", "By CPU" },
		{ "tool", "In perf" },
	};
	bool total = !strcmp(line->part, "total"), cpu = !strcmp(line->scope, "cpu");
	FILE *fp = printer->fp;
	char label[128];

	/* There may be hundreds of CPUs. */
	if (cpu && !total)
		return;

	for (size_t i = 0; line->scope != printer->scope && i < ARRAY_SIZE(titles); i++) {
		if (!strcmp(line->scope, titles[i][0]))
			fprintf(fp, "#\n# %-34s %10s %12s %10s %8s\n", titles[i][1], "count",
				"time (ms)", "each (ns)", "share");
	}

	scnprintf(label, sizeof(label), "%s%s", cpu ? "cpu " : total ? "" : "  ",
		  total && line->name[0] ? line->name : line->part);
	for (char *c = label; *c; c++)
		*c = (unsigned char)*c < ' ' ? '?' : *c;

	if (line->count && !line->ns && strstr(line->part, "(estimated)")) {
		fprintf(fp, "  %-34s %10" PRIu64 " %12s\n", label, line->count, "not known");
		return;
	}

	fprintf(fp, "  %-34s %10" PRIu64 " %12.3f %10" PRIu64, label, line->count, ms(line->ns),
		each(line));
	if (printer->table->has_kernel)
		fprintf(fp, " %7.2f%%", line->percent);
	fputc('\n', fp);
}

struct cost_chart {
	struct cost_printer printer;
	double highest;
};

static void find_highest(struct cost_printer *printer, const struct cost_line *line)
{
	struct cost_chart *chart = container_of(printer, struct cost_chart, printer);

	chart->highest = max(chart->highest, line->percent);
}

static void print_bar(struct cost_printer *printer, const struct cost_line *line)
{
	struct cost_chart *chart = container_of(printer, struct cost_chart, printer);

	fprintf(printer->fp, "  %10s s %7.2f%% |", line->name, line->percent);
	for (int i = 0; i + 0.5 < CHART_WIDTH * line->percent / chart->highest; i++)
		fputc('*', printer->fp);
	fputc('\n', printer->fp);
}

static void print_chart(const struct overhead_table *table, FILE *fp)
{
	struct cost_chart chart = {
		.printer = { .print = find_highest, .table = table, .fp = fp },
	};
	size_t stride = DIV_ROUND_UP(table->nr_steps - 1, CHART_LINES);

	emit_series(&chart.printer, stride);
	if (!chart.highest)
		return;

	fprintf(fp, "#\n# The kernel's share over time\n");
	chart.printer.print = print_bar;
	emit_series(&chart.printer, stride);
}

/* Quoted as in CSV where it has to be. */
static void print_field(struct cost_printer *printer, const char *text)
{
	bool quote = strstr(text, printer->sep) || strpbrk(text, "\"\r\n");

	fputs(quote ? "\"" : "", printer->fp);
	for (; *text; text++)
		fprintf(printer->fp, *text == '"' ? "\"\"" : "%c", *text);
	fprintf(printer->fp, "%s%s", quote ? "\"" : "", printer->sep);
}

/* Not through "%f", whose decimal point depends on the locale. */
static void print_percent(FILE *fp, double percent)
{
	u64 fixed = min(percent, 1e12) * 10000 + 0.5;

	fprintf(fp, "%" PRIu64 ".%04" PRIu64, fixed / 10000, fixed % 10000);
}

static void print_separated(struct cost_printer *printer, const struct cost_line *line)
{
	const char *sep = printer->sep;

	print_field(printer, line->scope);
	print_field(printer, line->name);
	print_field(printer, line->part);
	fprintf(printer->fp, "%" PRIu64 "%s%" PRIu64 "%s%" PRIu64 "%s", line->count, sep, line->ns,
		sep, each(line), sep);
	print_percent(printer->fp, line->percent);
	fputc('\n', printer->fp);
}

static void print_left_out(const struct overhead_table *table, const char *quote, FILE *fp)
{
	u32 types = overhead_table__left_out(table);

	for (int type = 0; type < PERF_OVERHEAD_MAX; type++) {
		const char *name = perf_overhead__name(type);

		if (types & BIT(type))
			fprintf(fp, "%s%.*s%s, ", quote, (int)strcspn(name, "(") - 1, name, quote);
	}
	fprintf(fp, "%1$scache misses that profiling causes%1$s", quote);
	if (table->slows_system_calls)
		fprintf(fp, ", %1$sslowing the system calls that are not recorded%1$s", quote);
}

/* Hits that were dropped early have a figure of their own. */
static u64 skipped_hit_ns(const struct kernel_overhead *costs)
{
	const struct perf_overhead_total *of = costs->of;

	if (of[PERF_OVERHEAD_SKIP].count)
		return of[PERF_OVERHEAD_SKIP].ns / of[PERF_OVERHEAD_SKIP].count;

	return (of[PERF_OVERHEAD_TRACEPOINT].ns + of[PERF_OVERHEAD_ENTRY].ns) /
	       of[PERF_OVERHEAD_TRACEPOINT].count;
}

/* As separated values if there is a @sep. */
static void overhead_table__fprintf(const struct overhead_table *table, struct evlist *evlist,
				    const char *sep, FILE *fp)
{
	struct cost_printer printer = { sep ? print_separated : print_text, table, sep, fp, NULL };
	u64 budget = overhead_table__user(table, BUDGET).count;

	if (table->has_kernel) {
		fprintf(fp, "# profiled CPU time : %llu ns\n",
			overhead_table__user(table, PROFILED).ns);
		fprintf(fp, "# kernel cost : %" PRIu64 " ns\n", kernel_overhead__ns(&table->all));
	} else {
		fprintf(fp, "# kernel cost : not available\n");
	}
	fprintf(fp, "# tool cost : %llu ns\n", overhead_table__user(table, CPU).ns);

	if (budget)
		fprintf(fp, "# budget : %g%%, for which the rate was lowered %.2f times\n",
			100.0 * budget / PERF_OVERHEAD_PPM_MAX,
			overhead_table__rate_divisor(table));
	if (budget && table->all.of[PERF_OVERHEAD_TRACEPOINT].count)
		fprintf(fp, "# skipped tracepoint hit : %" PRIu64 " ns\n",
			skipped_hit_ns(&table->all));

	fputs("# left out : ", fp);
	print_left_out(table, "", fp);
	fputc('\n', fp);
	if (table->has_kernel && !overhead_table__user(table, PROFILED).ns)
		fputs("# The target did not run, so the shares are of one CPU.\n", fp);

	if (sep)
		fprintf(fp, "# scope%1$sname%1$spart%1$scount%1$sns%1$sper%1$sshare\n", sep);
	emit_all(&printer, evlist);

	if (table->nr_steps > 2 && sep)
		emit_series(&printer, 1);
	else if (table->nr_steps > 2)
		print_chart(table, fp);
}

static void print_json(struct cost_printer *printer, const struct cost_line *line)
{
	FILE *fp = printer->fp;

	fprintf(fp, "%s{\"scope\": \"%s\", \"name\": ", printer->scope ? ", " : "", line->scope);
	json__put_string(line->name, fp);
	fprintf(fp,
		", \"part\": \"%s\", \"count\": %" PRIu64 ", \"ns\": %" PRIu64 ", \"share\": ",
		line->part, line->count, line->ns);
	print_percent(fp, line->percent);
	fputc('}', fp);
}

/* One member of an object, on one line. */
static void overhead_table__fprintf_json(const struct overhead_table *table, struct evlist *evlist,
					 FILE *fp)
{
	struct cost_printer printer = { .print = print_json, .table = table, .fp = fp };

	fprintf(fp, "\"profiling-cost\": {");
	if (table->has_kernel)
		fprintf(fp,
			"\"profiled-ns\": %llu, \"kernel-ns\": %llu, \"budget-ppm\": %llu, \"spared-samples\": %llu, ",
			overhead_table__user(table, PROFILED).ns,
			(__u64)kernel_overhead__ns(&table->all),
			overhead_table__user(table, BUDGET).count,
			table->all.of[PERF_OVERHEAD_SPARED].count);
	fputs("\"left-out\": [", fp);
	print_left_out(table, "\"", fp);
	fprintf(fp, "], \"tool-ns\": %llu, \"lines\": [", overhead_table__user(table, CPU).ns);
	emit_all(&printer, evlist);
	if (table->nr_steps > 2)
		emit_series(&printer, 1);
	fprintf(fp, "]}");
}

void overhead_table__print_for_stat(const struct overhead_table *table, struct evlist *evlist,
				    const struct perf_stat_config *config)
{
	if (config->json_output) {
		fputc('{', config->output);
		overhead_table__fprintf_json(table, evlist, config->output);
		fputs("}\n", config->output);
	} else {
		overhead_table__fprintf(table, evlist, config->csv_output ? config->csv_sep : NULL,
					config->output);
	}
}

void overhead_table__fprintf_summary(const struct overhead_table *table, FILE *fp)
{
	u64 kernel = kernel_overhead__ns(&table->all), tool = overhead_table__user(table, CPU).ns;
	u64 profiled = overhead_table__user(table, PROFILED).ns;
	u64 elapsed = overhead_table__user(table, ELAPSED).ns;
	u64 later = overhead_table__ns_after_start(table);

	if (!table->has_kernel) {
		fprintf(fp,
			"[ perf record: Overhead %.3f ms in perf; the kernel's cost is not available ]\n",
			ms(tool));
		return;
	}

	if (overhead_table__left_out(table) || table->slows_system_calls) {
		fputs("[ perf record: Left out of the overhead: ", fp);
		print_left_out(table, "", fp);
		fputs(" ]\n", fp);
	}

	if (overhead_table__target_was_idle(table))
		fprintf(fp,
			"[ perf record: The target ran for only %.3f ms. After start-up, profiling took %.3f ms, %.2f%% of one CPU ]\n",
			ms(profiled), ms(later), 100.0 * later / elapsed);
	else
		fprintf(fp, "[ perf record: After start-up, profiling took %.3f ms, %.2f%% ]\n",
			ms(later), overhead_table__percent(table, later));

	fprintf(fp, "[ perf record: Overhead %.3f ms, %.2f%% of %s (kernel %.2f%%, perf %.2f%%)",
		ms(kernel + tool), overhead_table__percent(table, kernel + tool),
		profiled ? "the profiled CPU time" : "one CPU",
		overhead_table__percent(table, kernel), overhead_table__percent(table, tool));
	if (overhead_table__user(table, BUDGET).count)
		fprintf(fp, ", rate lowered %.2f times", overhead_table__rate_divisor(table));
	fprintf(fp, " ]\n");
}

int perf_session__fprintf_overhead(struct perf_session *session, const char *sep, FILE *fp)
{
	struct overhead_table table;
	int err = overhead_table__from_session(&table, session);

	if (err == -ENODATA)
		pr_err("This recording does not say what it cost: record with --overhead.\n");
	else if (err == -ECANCELED)
		pr_err("perf was stopped before it wrote the costs to this file. With --overhead-interval it writes them as it goes.\n");
	else if (err)
		pr_err("%s\n", strerror(-err));
	if (err)
		return err;

	overhead_table__fprintf(&table, session->evlist, sep, fp);
	fflush(fp);
	overhead_table__warn(&table, session->evlist);
	overhead_table__exit(&table);
	return 0;
}

/* Follows another member of the top-level object. */
void perf_session__fprintf_overhead_json(struct perf_session *session, FILE *fp)
{
	struct overhead_table table;

	if (overhead_table__from_session(&table, session))
		return;

	fputs(",\n\t", fp);
	overhead_table__fprintf_json(&table, session->evlist, fp);
	overhead_table__exit(&table);
}
