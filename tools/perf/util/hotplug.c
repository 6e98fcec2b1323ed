// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the events of a CPU that goes offline, for when it comes back.
 */
#include <sys/ioctl.h>
#include <linux/perf_hotplug.h>

#include "debug.h"
#include "evlist.h"
#include "evsel-fds.h"
#include "hotplug.h"
#include "record.h"
#include "recorder/recorder.h"

/* Events that are on a task need no help. */
void evlist__survive_hotplug(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		bool on_task = perf_thread_map__pid(evsel->core.threads, 0) != -1;

		if (!evsel__is_group_leader(evsel) || (on_task && !evsel->core.system_wide))
			continue;

		for (int i = 0; i < evsel__nr_fds(evsel); i++) {
			if (ioctl(evsel__fd_at(evsel, i), PERF_EVENT_IOC_SURVIVE_HOTPLUG, 0))
				pr_debug2("%s will end if its CPU goes offline: %m\n",
					  evsel__name(evsel));
		}
	}
}

static int opened(void)
{
	evlist__survive_hotplug(recorder.evlist);
	return 0;
}

const struct record_part hotplug_part = {
	.opened = opened,
};
