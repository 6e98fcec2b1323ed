// SPDX-License-Identifier: GPL-2.0
/*
 * Setting up what a snapshot needs. The event is on perf itself and only carries the questions.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/perf_eh_frame.h>
#include <perf/cpumap.h>

#include "live.h"
#include "sockets.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/inject/query.h"
#include "util/record.h"
#include "util/replay/abilities.h"
#include "util/replay/replay.h"
#include "util/sleeping/record.h"
#include "util/thread_map.h"

static int open_event(struct waits_live *live, bool kernel_frames)
{
	struct perf_thread_map *self = thread_map__new_by_tid(0);
	struct perf_cpu_map *any = perf_cpu_map__new_any_cpu();
	struct perf_event_attr *attr = &live->evsel->core.attr;
	struct callchain_param param = callchain_param;
	struct record_opts opts = {};
	int err = -ENOMEM;

	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT;
	live->evsel->sample_size = __evsel__sample_size(attr->sample_type);
	param.enabled = true;
	evsel__config_callchain(live->evsel, &opts, &param);
	attr->sample_period = 1;
	attr->disabled = 1;
	attr->comm = 1;
	attr->mmap2 = 1;
	attr->sample_id_all = 1;
	attr->exclude_kernel = !kernel_frames;
	attr->exclude_callchain_kernel = !kernel_frames;
	live->evsel->tracking = true;

	if (self && any) {
		perf_evlist__set_maps(evlist__core(live->evlist), any, self);
		err = evsel__open(live->evsel, any, self);
	}

	perf_thread_map__put(self);
	perf_cpu_map__put(any);
	return err;
}

int waits_live__open(struct waits_live *live, struct waits *waits)
{
	struct perf_event_attr data = { .mmap2 = 1, .mmap_data = 1 };
	int refusal = kernel__refuses_frames(KERNEL_WAITS_FRAMES, KERNEL_WAITS), err;

	*live = (struct waits_live){ .waits = waits, .data_fd = -1, .evlist = evlist__new() };
	waits__init_index(&live->comms);
	live->strangers = waits__new_index(waits);
	live->answers = waits__new_index(waits);
	live->namesakes = waits__new_index(waits);
	live->listed = waits__new_index(waits);
	live->epolls = waits__new_index(waits);
	live->readers = waits__new_index(waits);
	waits_live__init_images(live);
	if (refusal == -EOPNOTSUPP) {
		pr_err("perf waits needs a kernel with CONFIG_PERF_EVENTS_WAITS\n");
		return refusal;
	}

	if (!live->evlist || !live->machine || sleeping_stacks__add_event(live->evlist, NULL))
		return -ENOMEM;

	live->evsel = evlist__first(live->evlist);
	err = open_event(live, !refusal);
	if (err) {
		if (!kernel__check_paranoia())
			pr_err("Cannot open an event to ask the kernel with: %s\n", strerror(-err));
		return err;
	}

	live->fd = evlist__tracking_fd(live->evlist, 0);
	/* The attr is changed for the readers of a saved snapshot. */
	if (live->evsel->eh_frame && !ioctl(live->fd, PERF_EVENT_IOC_EH_FRAME, PERF_EH_FRAME_DEEP))
		live->evsel->core.attr.sample_max_stack = PERF_EH_FRAME_DEEP_FRAMES;

	live->data_fd = inject_query__open(&data, 0, -1);
	return 0;
}

void waits_live__close(struct waits_live *live)
{
	waits_live__free_images(live);
	waits_live__free_networks(live);
	hashmap__clear(&live->comms);
	close(live->data_fd);
	evlist__put(live->evlist);
}
