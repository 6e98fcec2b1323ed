// SPDX-License-Identifier: GPL-2.0
/*
 * Having the kernel account for a set of events, and collecting what they cost.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <internal/xyarray.h>
#include <linux/ctype.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <subcmd/parse-options.h>

#include "cost-meter.h"
#include "debug.h"
#include "envelope.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"
#include "target.h"

/* An event's file descriptors are numbered by CPU, and within that by thread. */
static int nr_threads(struct evsel *evsel)
{
	return perf_thread_map__nr(evsel->core.threads);
}

/* Those of a tool event, such as user_time, are files in /proc. */
static int nr_fds(struct evsel *evsel)
{
	if (!evsel->core.fd || evsel__is_tool(evsel))
		return 0;

	return xyarray__max_x(evsel->core.fd) * nr_threads(evsel);
}

static int fd_of(struct evsel *evsel, int index)
{
	int *fd = xyarray__entry(evsel->core.fd, index / nr_threads(evsel),
				 index % nr_threads(evsel));

	return fd ? *fd : -1;
}

static int cpu_of(struct evsel *evsel, int index)
{
	return perf_cpu_map__cpu(evsel->core.cpus, index / nr_threads(evsel)).cpu;
}

/* By hand, since strtod() takes "nan" and "0x1", and wants a comma in some locales. */
int cost_meter__parse_budget(const struct option *opt, const char *text, int unset)
{
	struct cost_meter *meter = opt->value;
	double percent = 0, unit = 1;
	const char *c = text;

	meter->budget_ppm = 0;
	if (unset)
		return 0;

	while (isdigit(*c))
		percent = 10 * percent + (*c++ - '0');
	if (*c == '.') {
		while (isdigit(*++c))
			percent += (*c - '0') * (unit /= 10);
	}

	if (!strpbrk(text, "0123456789") || (*c && strcmp(c, "%"))) {
		pr_err("--%s: '%s' is not a percentage such as 1%% or 0.5%%\n", opt->long_name,
		       text);
		return -1;
	}
	if (percent > 100 || percent < 0.00009) {
		pr_err("--%s: '%s' is %s\n", opt->long_name, text,
		       percent > 100 ? "more than 100%" :
				       "less than 0.0001%, which leaves no room for samples");
		return -1;
	}

	meter->budget_ppm = percent * (PERF_OVERHEAD_PPM_MAX / 100) + 0.5;
	meter->enabled = true;
	return 0;
}

int cost_meter__parse_interval(const struct option *opt, const char *text, int unset)
{
	struct cost_meter *meter = opt->value;

	meter->enabled |= !unset;
	return periodic__parse(&meter->series, opt->long_name, unset ? NULL : text);
}

/* Before the events are configured. */
int cost_meter__configure(struct cost_meter *meter, struct record_opts *opts)
{
	if (!meter->budget_ppm)
		return 0;

	if (opts->period_set && !opts->period) {
		pr_err("--max-overhead changes the period, so it cannot go with --no-period\n");
		return -EINVAL;
	}

	meter->enabled = true;
	opts->period = true;
	opts->period_set = true;
	return 0;
}

static bool has_tracepoint(struct evlist *evlist, const char *like, const char *word)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const char *name = evsel__name(evsel);

		if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT && strstr(name, word) &&
		    !strncmp(name, like, strcspn(like, ":") + 1))
			return true;
	}

	return false;
}

/* Tools match a hit of the first of each pair with one of the second, of the same subsystem. */
static void warn_about_pairs(struct evlist *evlist)
{
	static const char * const pairs[][2] = {
		{ "enter", "exit" }, { "entry", "exit" }, { "begin", "end" }, { "start", "end" },
		{ "issue", "complete" }, { "alloc", "free" }, { "acquire", "release" },
		{ "sched_switch", "sched_switch" },
	};
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const char *name = evsel__name(evsel);

		for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
			if (strstr(name, pairs[i][0]) &&
			    has_tracepoint(evlist, name, pairs[i][1])) {
				pr_warning("--max-overhead may skip hits of %s, which breaks paired tracepoints.\n",
					   name);
				return;
			}
		}
	}
}

static bool takes_interrupts(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->sample_period && (evsel__is_clock(evsel) ||
	       (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT));
}

static int open_accounts(struct cost_meter *meter)
{
	struct perf_overhead_query query = { .size = sizeof(query), .flags = PERF_OVERHEAD_ENABLE };
	struct evsel *evsel;
	int fd, nr = 0;

	if (meter->budget_ppm) {
		query.flags = PERF_OVERHEAD_SET_BUDGET;
		query.budget_ppm = meter->budget_ppm;
		query.interrupt_ns = meter->interrupt_ns;
	}

	evlist__for_each_entry(meter->evlist, evsel) {
		for (int i = 0; i < nr_fds(evsel); i++, nr++) {
			fd = fd_of(evsel, i);
			query.nr_totals = 0;
			if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query))
				goto refused;

			/* The first event gets the budget, and the rest share it. */
			if (fd >= 0 && query.flags == PERF_OVERHEAD_SET_BUDGET)
				query = (struct perf_overhead_query){
					.size = sizeof(query),
					.flags = PERF_OVERHEAD_SHARE_BUDGET,
					.budget_fd = fd,
				};
		}
	}

	meter->nr_fds = nr;
	meter->collected = calloc(nr + 1, sizeof(*meter->collected));
	return meter->collected ? 0 : -ENOMEM;

refused:
	if (errno == ENOTTY && !meter->budget_ppm)
		return 0;

	if (errno == ENOTTY)
		pr_err("--max-overhead needs a kernel with CONFIG_PERF_EVENTS_BUDGET\n");
	else if (errno == EOPNOTSUPP)
		pr_err("The kernel cannot hold %s to a budget. That takes CONFIG_PERF_EVENTS_BUDGET, no AUX area, and -F for a precise event.\n",
		       evsel__name(evsel));
	else
		pr_err("Cannot account for the cost of %s: %m\n", evsel__name(evsel));
	return -1;
}

/* Once the events are open. A meter can be started again on new ones; its table goes on. */
int cost_meter__start(struct cost_meter *meter, struct evlist *evlist, struct target *target)
{
	struct evsel *evsel;

	if (!meter->enabled)
		return 0;

	zfree(&meter->collected);
	meter->evlist = evlist;
	meter->per_task = !target__has_cpu(target);
	meter->profiled = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (takes_interrupts(evsel)) {
			meter->interrupt_ns = estimate_interrupt_ns();
			break;
		}
	}

	if (meter->budget_ppm)
		warn_about_pairs(evlist);
	return open_accounts(meter);
}

static struct perf_overhead_total *own_cost(struct cost_meter *meter, int type)
{
	return &meter->own[type - PERF_USER_OVERHEAD_TYPE_START];
}

void cost_meter__started(struct cost_meter *meter)
{
	if (meter->enabled)
		*own_cost(meter, PERF_USER_OVERHEAD_STARTUP) =
			(struct perf_overhead_total){ 1, clock__ns(CLOCK_PROCESS_CPUTIME_ID) };
}

void cost_meter__end(struct cost_meter *meter, enum perf_user_overhead_type type, u64 begin)
{
	if (!begin)
		return;

	__sync_fetch_and_add(&own_cost(meter, type)->count, 1);
	__sync_fetch_and_add(&own_cost(meter, type)->ns, clock__ns(CLOCK_MONOTONIC) - begin);
}

static int emit(struct cost_meter *meter, struct perf_record_overhead *record, struct evsel *evsel)
{
	record->header.type = evsel ? PERF_RECORD_OVERHEAD : PERF_RECORD_USER_OVERHEAD;
	record->header.size = sizeof(*record);

	if (cost_table__add(&meter->table, record, evsel))
		return -ENOMEM;

	if (!meter->process)
		return 0;

	return perf_event__synthesize_wrapped(meter->tool, record, meter->process);
}

/* @query brings the flags, if any, and takes back the times. */
int kernel_costs__read(struct kernel_costs *costs, int fd, struct perf_overhead_query *query)
{
	*costs = (struct kernel_costs){};
	query->size = sizeof(*query);
	query->totals = (uintptr_t)costs;
	query->nr_totals = PERF_OVERHEAD_MAX;
	return ioctl(fd, PERF_EVENT_IOC_OVERHEAD, query);
}

/* Reads one file descriptor. The first to be read gives all of the records their time. */
static int collect_fd(struct cost_meter *meter, struct evsel *evsel, int index,
		      struct kernel_costs *collected, u64 *time, u64 *enabled)
{
	struct perf_record_overhead record = { .cpu = cpu_of(evsel, index) };
	struct perf_overhead_query query = {};
	int fd = fd_of(evsel, index);
	struct kernel_costs now;

	if (fd < 0)
		return 0;

	if (kernel_costs__read(&now, fd, &query) || ioctl(fd, PERF_EVENT_IOC_ID, &record.id)) {
		pr_err("Cannot read the cost of %s: %m\n", evsel__name(evsel));
		return -1;
	}

	*enabled = query.time_enabled;
	*time = *time ?: query.time;
	record.time = *time;
	now.of[PERF_OVERHEAD_INTERRUPT].ns =
		now.of[PERF_OVERHEAD_INTERRUPT].count * meter->interrupt_ns;

	for (record.type = 0; record.type < PERF_OVERHEAD_MAX; record.type++) {
		record.count = now.of[record.type].count - collected->of[record.type].count;
		record.ns = now.of[record.type].ns - collected->of[record.type].ns;
		if ((record.count || record.ns) && emit(meter, &record, evsel))
			return -1;
	}

	*collected = now;
	return 0;
}

/* For how long a thread, a CPU, or a cgroup on a CPU has been profiled. */
struct coverage {
	struct cgroup *cgroup;
	int place;
	u64 ns;
};

static int compare_coverage(const void *left, const void *right)
{
	const struct coverage *a = left, *b = right;

	if (a->place != b->place)
		return a->place - b->place;
	if (a->cgroup != b->cgroup)
		return (uintptr_t)a->cgroup < (uintptr_t)b->cgroup ? -1 : 1;

	return (a->ns < b->ns) - (a->ns > b->ns);
}

/* Of several events that cover the same, the longest counts. A whole CPU includes its cgroups. */
static u64 total_coverage(struct coverage *all, size_t nr)
{
	const struct coverage *last = NULL;
	u64 ns = 0;

	qsort(all, nr, sizeof(*all), compare_coverage);
	for (const struct coverage *next = all; next < all + nr; next++) {
		if (last && last->place == next->place &&
		    (!last->cgroup || last->cgroup == next->cgroup))
			continue;

		ns += next->ns;
		last = next;
	}

	return ns;
}

static int collect_kernel(struct cost_meter *meter, u64 *time)
{
	struct coverage *covered = calloc(meter->nr_fds + 1, sizeof(*covered));
	struct kernel_costs *collected = meter->collected;
	int err = covered ? 0 : -ENOMEM;
	struct evsel *evsel;
	u64 enabled, profiled;
	size_t nr = 0;

	evlist__for_each_entry(meter->evlist, evsel) {
		/* One that only tracks may be on long before the profile begins. */
		bool profiles = !evsel__is_dummy_event(evsel) ||
				evsel == evlist__first(meter->evlist);

		for (int i = 0; !err && i < nr_fds(evsel); i++) {
			int place = meter->per_task ? i % nr_threads(evsel) : cpu_of(evsel, i);

			enabled = 0;
			err = collect_fd(meter, evsel, i, collected++, time, &enabled);
			if (profiles && enabled)
				covered[nr++] = (struct coverage){ evsel->cgrp, place, enabled };
		}
	}

	profiled = err ? 0 : total_coverage(covered, nr);
	profiled = max(profiled, meter->profiled);
	*own_cost(meter, PERF_USER_OVERHEAD_PROFILED) =
		(struct perf_overhead_total){ 1, profiled - meter->profiled };
	meter->profiled = profiled;
	free(covered);
	return err;
}

/* Adds what has been spent since the last call to the table, and writes it out. */
int cost_meter__collect(struct cost_meter *meter)
{
	struct perf_record_overhead record = { .cpu = -1 };
	u64 time = 0;

	if (!meter->enabled)
		return 0;
	if (meter->collected && collect_kernel(meter, &time))
		return -1;

	own_cost(meter, PERF_USER_OVERHEAD_BUDGET)->count = meter->budget_ppm;
	own_cost(meter, PERF_USER_OVERHEAD_CPU)->count =
		!cost_table__user(&meter->table, CPU).count;
	own_cost(meter, PERF_USER_OVERHEAD_CPU)->ns =
		clock__ns(CLOCK_PROCESS_CPUTIME_ID) - cost_table__user(&meter->table, CPU).ns;

	record.time = time ?: clock__ns(CLOCK_MONOTONIC);
	for (record.type = PERF_USER_OVERHEAD_CPU; record.type < PERF_USER_OVERHEAD_END;
	     record.type++) {
		record.count = __sync_fetch_and_and(&own_cost(meter, record.type)->count, 0);
		record.ns = __sync_fetch_and_and(&own_cost(meter, record.type)->ns, 0);
		if ((record.count || record.ns) && emit(meter, &record, NULL))
			return -1;
	}

	return 0;
}

void cost_meter__exit(struct cost_meter *meter)
{
	zfree(&meter->collected);
	cost_table__exit(&meter->table);
}
