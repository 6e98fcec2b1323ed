// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the events of a CPU that goes offline, for when it comes back.
 */
#include <sys/ioctl.h>
#include <linux/perf_hotplug.h>
#include <linux/perf_overhead.h>
#include <linux/time64.h>

#include "debug.h"
#include "evlist.h"
#include "evsel-fds.h"
#include "hotplug.h"
#include "record.h"
#include "recorder/recorder.h"

/* Events are enabled and disabled one by one, but never this far apart. */
#define SLACK_NS	(500 * NSEC_PER_MSEC)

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

static int opened(void)
{
	evlist__survive_hotplug(recorder.evlist);
	return 0;
}

const struct record_part hotplug_part = {
	.opened		= opened,
	.summary	= summary,
};
