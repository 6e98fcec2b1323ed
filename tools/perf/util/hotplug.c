// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the events of a CPU that goes offline, for when it comes back, and noticing a CPU
 * that has none because it was offline at the start.
 */
#include <sys/ioctl.h>
#include <linux/perf_hotplug.h>
#include <linux/perf_overhead.h>
#include <linux/time64.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel-fds.h"
#include "hotplug.h"
#include "periodic.h"
#include "record.h"
#include "recorder/recorder.h"

/* Events are enabled and disabled one by one, but never this far apart. */
#define SLACK_NS	(500 * NSEC_PER_MSEC)

bool (*hotplug__on_new_cpu)(int cpu);

/* It ticks only while a CPU may still be added that the user wants. */
static struct periodic watch;

/* Events that are on a task need no help. */
static bool leads_on_cpus(struct evsel *evsel)
{
	return evsel__is_group_leader(evsel) &&
	       (perf_thread_map__pid(evsel->core.threads, 0) == -1 || evsel->core.system_wide);
}

void evlist__survive_hotplug(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		for (int i = 0; leads_on_cpus(evsel) && i < evsel__nr_fds(evsel); i++) {
			if (ioctl(evsel__fd_at(evsel, i), PERF_EVENT_IOC_SURVIVE_HOTPLUG, 0))
				pr_debug2("%s will end if its CPU goes offline: %m\n",
					  evsel__name(evsel));
		}
	}
}

/* A group that has ended is dissolved, so its leader would now be accepted on that CPU. */
static bool was_refused(struct evsel *evsel)
{
	for (int i = 0; i < evsel__nr_fds(evsel); i++) {
		if (ioctl(evsel__fd_at(evsel, i), PERF_EVENT_IOC_SURVIVE_HOTPLUG, 0))
			return true;
	}

	return false;
}

/* 0 if there is no telling. */
static u64 time_enabled(struct evsel *evsel, int index)
{
	struct perf_overhead_query query = { .size = sizeof(query) };

	ioctl(evsel__fd_at(evsel, index), PERF_EVENT_IOC_OVERHEAD, &query);
	return query.time_enabled;
}

/* An event's time stops for good with its CPU. */
static void warn_if_ended(struct evsel *evsel)
{
	u64 longest = 0;

	for (int i = 0; i < evsel__nr_fds(evsel); i++)
		longest = max(longest, time_enabled(evsel, i));

	for (int i = 0; longest && i < evsel__nr_fds(evsel); i++) {
		u64 time = time_enabled(evsel, i);

		if (time && time + SLACK_NS < longest)
			pr_warning("%s ended on CPU %d after %.1f s. A PMU of its group cannot resume once a CPU has been offline.\n",
				   evsel__name(evsel), perf_cpu_map__cpu(evsel->core.cpus, i).cpu,
				   (double)time / NSEC_PER_SEC);
	}
}

static void summary(void)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorder.evlist, evsel) {
		/* The time of a cgroup's event differs between CPUs anyway. */
		if (leads_on_cpus(evsel) && !evsel->cgrp && was_refused(evsel))
			warn_if_ended(evsel);
	}
}

static struct perf_cpu_map *recorded_cpus(void)
{
	return evlist__core(recorder.evlist)->user_requested_cpus;
}

static int opened(void)
{
	evlist__survive_hotplug(recorder.evlist);
	if (!recorder.opts->target.cpu_list && !perf_cpu_map__has_any_cpu(recorded_cpus()) &&
	    (int)perf_cpu_map__nr(recorded_cpus()) < cpu__max_cpu().cpu)
		watch.interval_ms = MSEC_PER_SEC;
	return 0;
}

/* Returns -1 if there is none. */
static int find_new_cpu(void)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	int found = -1;

	for (int i = 0; found < 0 && i < (int)perf_cpu_map__nr(online); i++) {
		if (!perf_cpu_map__has(recorded_cpus(), perf_cpu_map__cpu(online, i)))
			found = perf_cpu_map__cpu(online, i).cpu;
	}

	perf_cpu_map__put(online);
	return found;
}

static int after_drain(enum record_occasion occasion)
{
	bool ending = occasion == RECORD_END;
	int cpu = watch.interval_ms && (ending || periodic__due(&watch)) ? find_new_cpu() : -1;

	if (cpu < 0)
		return 0;

	watch.interval_ms = 0;
	if (ending || !hotplug__on_new_cpu || !hotplug__on_new_cpu(cpu))
		pr_warning("CPU %d was offline when perf started, so what runs there is not recorded.\n",
			   cpu);
	return 0;
}

const struct record_part hotplug_part = {
	.opened		= opened,
	.after_drain	= after_drain,
	.summary	= summary,
};
