// SPDX-License-Identifier: GPL-2.0
/*
 * Having the kernel account for a set of events, and collecting what they cost.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/zalloc.h>

#include "meter.h"
#include "util/debug.h"
#include "util/envelope.h"
#include "util/evlist.h"
#include "util/evsel-fds.h"
#include "util/target.h"

/* The CPU time of this thread that is in some part already. */
static __thread u64 charged;

static int open_account(struct evsel *evsel, int fd)
{
	struct perf_overhead_query query = { .size = sizeof(query), .flags = PERF_OVERHEAD_ENABLE };

	if (!ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query))
		return 0;
	if (errno == ENOTTY)
		return -ENOTTY;

	pr_err("Cannot account for the cost of %s: %m\n", evsel__name(evsel));
	return -EINVAL;
}

/* Leaves @collected NULL if the kernel keeps no accounts. Returns the number of descriptors. */
static int open_accounts(struct evlist *evlist, struct kernel_overhead **collected)
{
	struct evsel *evsel;
	int err, nr = 0;

	evlist__for_each_entry(evlist, evsel) {
		for (int i = 0; i < evsel__nr_fds(evsel); i++, nr++) {
			int fd = evsel__fd_at(evsel, i);

			err = fd < 0 ? 0 : open_account(evsel, fd);
			if (err)
				return err == -ENOTTY ? 0 : err;
		}
	}

	*collected = calloc(nr + 1, sizeof(**collected));
	return *collected ? nr : -ENOMEM;
}

static int find_estimates(struct overhead_meter *meter)
{
	struct evsel *evsel;
	int last = 0;

	evlist__for_each_entry(meter->evlist, evsel)
		last = max(last, evsel->core.idx);

	free(meter->estimate_of);
	meter->estimate_of = calloc(last + 1, sizeof(*meter->estimate_of));
	if (!meter->estimate_of)
		return -ENOMEM;

	evlist__for_each_entry(meter->evlist, evsel)
		meter->estimate_of[evsel->core.idx] =
			overhead_estimates__for(&meter->estimates, evsel);

	return 0;
}

/* Once the events are open. A meter can be started again on new ones; its table goes on. */
int overhead_meter__start(struct overhead_meter *meter, struct evlist *evlist,
			  struct target *target)
{
	int nr;

	if (!meter->enabled)
		return 0;

	zfree(&meter->collected);
	meter->evlist = evlist;
	meter->per_task = !target__has_cpu(target);
	meter->profiled = 0;

	if (find_estimates(meter))
		return -1;

	meter->collected_at = clock__ns(CLOCK_MONOTONIC);
	nr = open_accounts(evlist, &meter->collected);
	meter->nr_fds = max(nr, 0);
	return min(nr, 0);
}

/*
 * The kernel splits the cost of a task's context switch among all of its events, and perf
 * may have one there just to hear of BPF programs. @side_band is open, or NULL.
 */
int overhead_meter__add_side_band(struct overhead_meter *meter, struct evlist *side_band)
{
	if (!meter->collected || !side_band)
		return 0;

	meter->side_band = side_band;
	return min(open_accounts(side_band, &meter->side_band_collected), 0);
}

static struct perf_overhead_total *own_cost(struct overhead_meter *meter, int type)
{
	return &meter->own[type - PERF_USER_OVERHEAD_TYPE_START];
}

/* The CPU time of perf and its helpers so far. */
u64 overhead_meter__own_ns(const struct overhead_meter *meter)
{
	return clock__ns(CLOCK_PROCESS_CPUTIME_ID) + meter->helpers;
}

void overhead_meter__started(struct overhead_meter *meter)
{
	if (!meter->enabled)
		return;

	/* What was written so far is part of the start-up, and of nothing else. */
	memset(meter->own, 0, sizeof(meter->own));
	*own_cost(meter, PERF_USER_OVERHEAD_STARTUP) =
		(struct perf_overhead_total){ 1, overhead_meter__own_ns(meter) };
	meter->collected_at = clock__ns(CLOCK_MONOTONIC);
}

struct overhead_span overhead_meter__begin(const struct overhead_meter *meter)
{
	u64 start = meter->enabled ? clock__ns(CLOCK_THREAD_CPUTIME_ID) : 0;

	return (struct overhead_span){ start, charged };
}

/* Charges @type with the span's own time. Returns its whole time, with any spans inside it. */
u64 overhead_meter__end(struct overhead_meter *meter, enum perf_user_overhead_type type,
			struct overhead_span span)
{
	u64 whole, own;

	if (!meter->enabled)
		return 0;

	whole = clock__ns(CLOCK_THREAD_CPUTIME_ID) - span.start;
	own = whole - (charged - span.charged);
	charged += own;
	__sync_fetch_and_add(&own_cost(meter, type)->count, 1);
	__sync_fetch_and_add(&own_cost(meter, type)->ns, own);
	return whole;
}

/* For the CPU time of a process that has worked for perf. */
void overhead_meter__add_helper(struct overhead_meter *meter, enum perf_user_overhead_type type,
				u64 ns)
{
	meter->helpers += ns;
	__sync_fetch_and_add(&own_cost(meter, type)->ns, ns);
}

static int emit(struct overhead_meter *meter, struct perf_record_overhead *record,
		struct evsel *evsel)
{
	record->header.type = evsel ? PERF_RECORD_OVERHEAD : PERF_RECORD_USER_OVERHEAD;
	record->header.size = sizeof(*record);

	if (overhead_table__add(&meter->table, record, evsel))
		return -ENOMEM;

	if (!meter->process)
		return 0;

	return perf_event__synthesize_wrapped(meter->tool, record, meter->process);
}

/* At the start of each file, so that one which is cut short can tell why it has no costs. */
int overhead_meter__announce(struct overhead_meter *meter)
{
	struct perf_record_overhead record = {
		.type	= PERF_USER_OVERHEAD_BEGIN,
		.cpu	= -1,
		.count	= meter->per_task ? OVERHEAD_OF_TASKS : 0,
	};

	return meter->enabled ? emit(meter, &record, NULL) : 0;
}

/* The recording does not describe side-band events, so its first event stands in for them. */
static int find_payer(struct overhead_meter *meter, struct evsel **evsel, int fd, __u64 *id)
{
	if ((*evsel)->evlist != meter->evlist) {
		*evsel = evlist__first(meter->evlist);
		fd = -1;
		for (int i = 0; fd < 0 && i < evsel__nr_fds(*evsel); i++)
			fd = evsel__fd_at(*evsel, i);
	}

	return ioctl(fd, PERF_EVENT_IOC_ID, id);
}

/* Reads one file descriptor. The first to be read gives all of the records their time. */
static int collect_fd(struct overhead_meter *meter, struct evsel *evsel, int index,
		      struct kernel_overhead *collected, u64 *time, u64 *enabled)
{
	static const struct overhead_estimate none;
	struct perf_record_overhead record = { .cpu = evsel__cpu_at(evsel, index) };
	const struct overhead_estimate *estimate =
		evsel->evlist == meter->evlist ? meter->estimate_of[evsel->core.idx] : &none;
	struct perf_overhead_query query = {};
	int fd = evsel__fd_at(evsel, index);
	struct kernel_overhead now;

	if (fd < 0)
		return 0;

	if (kernel_overhead__read(&now, fd, &query) || find_payer(meter, &evsel, fd, &record.id)) {
		pr_err("Cannot read the cost of %s: %m\n", evsel__name(evsel));
		return -1;
	}

	*enabled = query.time_enabled;
	*time = *time ?: query.time;
	record.time = *time;

	for (record.type = 0; record.type < PERF_OVERHEAD_MAX; record.type++) {
		now.of[record.type].ns += now.of[record.type].count * estimate->ns[record.type];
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

static int collect_kernel(struct overhead_meter *meter, u64 *time)
{
	struct coverage *covered = calloc(meter->nr_fds + 1, sizeof(*covered));
	struct kernel_overhead *collected = meter->collected;
	int err = covered ? 0 : -ENOMEM;
	struct evsel *evsel;
	u64 enabled, profiled;
	size_t nr = 0;

	evlist__for_each_entry(meter->evlist, evsel) {
		/* One that only tracks may be on long before the profile begins. */
		bool profiles = !evsel__is_dummy_event(evsel) ||
				evsel == evlist__first(meter->evlist);

		for (int i = 0; !err && i < evsel__nr_fds(evsel); i++) {
			int place = meter->per_task ? i % evsel__nr_threads(evsel) :
						      evsel__cpu_at(evsel, i);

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

static int collect_side_band(struct overhead_meter *meter, u64 *time)
{
	struct kernel_overhead *collected = meter->side_band_collected;
	struct evsel *evsel;
	u64 enabled;

	evlist__for_each_entry(meter->side_band, evsel) {
		for (int i = 0; i < evsel__nr_fds(evsel); i++) {
			if (collect_fd(meter, evsel, i, collected++, time, &enabled))
				return -1;
		}
	}

	return 0;
}

/* Adds what has been spent since the last call to the table, and writes it out. */
int overhead_meter__collect(struct overhead_meter *meter)
{
	struct perf_record_overhead record = { .cpu = -1 };
	u64 time = 0, now = clock__ns(CLOCK_MONOTONIC);

	if (!meter->enabled)
		return 0;

	/* The series is in the records. Keeping it here too would take ever more memory. */
	meter->table.nr_steps = 0;
	if (meter->collected && collect_kernel(meter, &time))
		return -1;
	if (meter->side_band_collected && collect_side_band(meter, &time))
		return -1;

	own_cost(meter, PERF_USER_OVERHEAD_BUDGET)->count = meter->budget_ppm;
	own_cost(meter, PERF_USER_OVERHEAD_CPU)->count =
		!overhead_table__user(&meter->table, CPU).count;
	own_cost(meter, PERF_USER_OVERHEAD_CPU)->ns =
		overhead_meter__own_ns(meter) - overhead_table__user(&meter->table, CPU).ns;
	own_cost(meter, PERF_USER_OVERHEAD_ELAPSED)->ns = now - meter->collected_at;
	meter->collected_at = now;

	record.time = time ?: now;
	for (record.type = PERF_USER_OVERHEAD_CPU; record.type < PERF_USER_OVERHEAD_END;
	     record.type++) {
		record.count = __sync_fetch_and_and(&own_cost(meter, record.type)->count, 0);
		record.ns = __sync_fetch_and_and(&own_cost(meter, record.type)->ns, 0);
		if ((record.count || record.ns) && emit(meter, &record, NULL))
			return -1;
	}

	return 0;
}

/* For an event loop to call on each turn, and within overhead_meter__timeout(). */
int overhead_meter__poll(struct overhead_meter *meter)
{
	return periodic__due(&meter->series) ? overhead_meter__collect(meter) : 0;
}

int overhead_meter__timeout(const struct overhead_meter *meter, int timeout)
{
	return periodic__timeout(&meter->series, timeout);
}

void overhead_meter__exit(struct overhead_meter *meter)
{
	zfree(&meter->estimate_of);
	zfree(&meter->collected);
	zfree(&meter->side_band_collected);
	overhead_table__exit(&meter->table);
}
