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

/* 0 if the event would have come back anyway, or if there is no telling. */
static u64 time_enabled(int fd)
{
	struct perf_overhead_query query = { .size = sizeof(query) };

	if (ioctl(fd, PERF_EVENT_IOC_SURVIVE_HOTPLUG, 0))
		ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query);
	return query.time_enabled;
}

/* An event's time stops for good with its CPU. That of a cgroup's event says nothing. */
static void warn_if_ended(struct evsel *evsel)
{
	int nr = evsel->cgrp ? 0 : evsel__nr_fds(evsel);
	u64 longest = 0;

	for (int i = 0; i < nr; i++)
		longest = max(longest, time_enabled(evsel__fd_at(evsel, i)));

	for (int i = 0; longest && i < nr; i++) {
		u64 time = time_enabled(evsel__fd_at(evsel, i));

		if (time && time + SLACK_NS < longest)
			pr_warning("%s ended on CPU %d after %.1f s. Its PMU cannot resume once a CPU has been offline.\n",
				   evsel__name(evsel), perf_cpu_map__cpu(evsel->core.cpus, i).cpu,
				   (double)time / NSEC_PER_SEC);
	}
}

static void summary(void)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorder.evlist, evsel) {
		if (leads_on_cpus(evsel))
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
