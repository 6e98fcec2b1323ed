// SPDX-License-Identifier: GPL-2.0
/*
 * Recording the callchains of sleeping tasks, as samples of an event of their own.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <internal/xyarray.h>
#include <linux/perf_replay.h>
#include <perf/threadmap.h>

#include "record.h"
#include "state.h"
#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/eh-frame/mode.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/replay/replay.h"

/*
 * Of the two events that count nothing, not the dummy: perf script and the TUI
 * of older perfs pass over that. No BPF is involved.
 */
int sleeping_stacks__add_event(struct evlist *evlist, struct cgroup *cgroup)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_BPF_OUTPUT,
		.exclude_hv	= 1,
	};
	struct evsel *evsel = evsel__new(&attr);

	if (!evsel)
		return -ENOMEM;

	evlist__add(evlist, evsel);
	evsel->no_aux_samples = true;
	evsel->name = strdup(SLEEPING_EVENT);
	evsel->cgrp = cgroup__get(cgroup);
	return evsel->name ? 0 : -ENOMEM;
}

/* After evlist__config(), which gives every event fields that these samples cannot have. */
void sleeping_stacks__limit_fields(struct evsel *evsel, struct record_opts *opts)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	struct callchain_param param = callchain_param;

	if (param.record_mode == CALLCHAIN_NONE || param.record_mode == CALLCHAIN_LBR)
		param.record_mode = eh_frame__available() ? CALLCHAIN_EH_FRAME : CALLCHAIN_FP;
	param.enabled = true;

	attr->sample_type &= BEFORE_PERIOD | PERF_SAMPLE_CGROUP;
	attr->sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT;
	evsel->sample_size = __evsel__sample_size(attr->sample_type);
	evsel__config_callchain(evsel, opts, &param);
	attr->freq = 0;

	/* A workload's events are enabled by its exec, of which the list does not hear. */
	if (target__none(&opts->target) && !opts->target.initial_delay)
		evlist__set_enabled(evsel->evlist, true);
}

void sleeping_gaps__count(struct sleeping_gaps *gaps, const union perf_event *event)
{
	const struct perf_record_skipped *skipped = (void *)event;

	gaps->denied += skipped->cause == PERF_SKIPPED_DENIED;
	gaps->in_exec += skipped->cause == PERF_SKIPPED_IN_EXEC;
	gaps->mm_locked += skipped->cause == PERF_SKIPPED_MM_LOCKED;
}

void sleeping_gaps__keep_worst(struct sleeping_gaps *worst, const struct sleeping_gaps *gaps)
{
	worst->denied = max(worst->denied, gaps->denied);
	worst->in_exec = max(worst->in_exec, gaps->in_exec);
	worst->mm_locked = max(worst->mm_locked, gaps->mm_locked);
}

/* Replays the threads that @evsel is on, with the flags and the times in @arg. */
int sleeping_stacks__replay(struct evsel *evsel, struct perf_replay *arg, replay_batch_fn fn,
			    void *data)
{
	bool per_task = perf_thread_map__pid(evsel->core.threads, 0) != -1;
	size_t threads = 1;
	int err = 0;

	/*
	 * A CPU's ring is shared by all target tasks and their descendants, which
	 * makes it the scope. Without descendants, each task's own event is enough.
	 */
	if (per_task && !evsel->core.attr.inherit)
		threads = perf_thread_map__nr(evsel->core.threads);
	else if (per_task && arg->flags & PERF_REPLAY_SLEEPING)
		arg->flags |= PERF_REPLAY_RING;

	for (size_t i = 0; !err && i < threads; i++)
		err = replay__run_with(*(int *)xyarray__entry(evsel->core.fd, 0, i), arg, fn, data);

	/* The ring is gone once the last of its tasks is. */
	return err == -ENOBUFS ? 0 : err;
}

void sleeping_gaps__warn(const struct sleeping_gaps *gaps)
{
	if (gaps->denied)
		pr_warning("Sleeping stacks: skipped %lu task%s that this user may not ptrace; see also kernel.yama.ptrace_scope.\n",
			   gaps->denied, gaps->denied == 1 ? "" : "s");
	if (gaps->in_exec)
		pr_warning("Sleeping stacks: no user frames for %lu task%s in the middle of an exec.\n",
			   gaps->in_exec, gaps->in_exec == 1 ? "" : "s");
	if (gaps->mm_locked)
		pr_warning("Sleeping stacks: no user callers for %lu task%s whose mmap_lock was held.\n",
			   gaps->mm_locked, gaps->mm_locked == 1 ? "" : "s");
}
