// SPDX-License-Identifier: GPL-2.0
/*
 * Recording the callchains of sleeping tasks, as samples of an event of their own.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/bitops.h>
#include <linux/perf_replay.h>
#include <perf/threadmap.h>
#include <subcmd/parse-options.h>

#include "record.h"
#include "state.h"
#include "ticks.h"
#include "util/budget/budget.h"
#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/replay/replay.h"

int sleeping_stacks__parse(const struct option *opt, const char *text, int unset)
{
	struct sleeping_stacks *stacks = opt->value;

	stacks->enabled = !unset;
	return periodic__parse(&stacks->period, opt->long_name, unset ? NULL : text);
}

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

static bool has_event_for(struct evlist *evlist, struct cgroup *cgroup)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->cgrp == cgroup && evsel__is_sleeping(evsel))
			return true;
	}

	return false;
}

/* One for each cgroup that -G names, or else one for all. */
int sleeping_stacks__add_events(struct sleeping_stacks *stacks, struct evlist *evlist,
				struct record_opts *opts)
{
	struct evsel *evsel;

	stacks->enabled |= stacks->idle;
	if (!stacks->enabled)
		return 0;

	stacks->overwrite = opts->overwrite;
	opts->sample_identifier = true;
	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->cgrp)
			return sleeping_stacks__add_event(evlist, NULL);
	}

	evlist__for_each_entry(evlist, evsel) {
		if (!has_event_for(evlist, evsel->cgrp) &&
		    sleeping_stacks__add_event(evlist, evsel->cgrp))
			return -ENOMEM;
	}

	return 0;
}

static bool can_replay(bool kernel_frames, u32 flags)
{
	struct perf_event_attr attr = {
		.size				= sizeof(attr),
		.type				= PERF_TYPE_SOFTWARE,
		.config				= PERF_COUNT_SW_DUMMY,
		.sample_type			= PERF_SAMPLE_CALLCHAIN,
		.disabled			= 1,
		.exclude_kernel			= !kernel_frames,
		.exclude_callchain_kernel	= !kernel_frames,
	};
	int fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	bool possible = replay__possible(fd, PERF_REPLAY_SLEEPING | flags);

	/* Where no event can be opened at all, opening the real one will say why. */
	close(fd);
	return fd < 0 ? !kernel_frames : possible;
}

/* An event's attr cannot change once it is open, so another one asks first. Returns an errno. */
int sleeping_stacks__try_kernel_frames(u32 flags)
{
	if (can_replay(true, flags))
		return 0;

	/* If a security module refuses all of it, the first real call says so. */
	return can_replay(false, flags) || errno == EACCES ? EACCES : EOPNOTSUPP;
}

/* After evlist__config(), which gives every event fields that these samples cannot have. */
void sleeping_stacks__limit_fields(struct evsel *evsel, struct record_opts *opts)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	struct callchain_param param = callchain_param;

	if (param.record_mode != CALLCHAIN_DWARF)
		param.record_mode = CALLCHAIN_FP;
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

int sleeping_stacks__configure(struct sleeping_stacks *stacks, struct evlist *evlist,
			       struct record_opts *opts)
{
	int refusal = stacks->enabled ? sleeping_stacks__try_kernel_frames(0) : 0;
	struct evsel *evsel;

	if (refusal == EOPNOTSUPP) {
		pr_err("--sleeping-stacks needs a kernel with CONFIG_PERF_EVENTS_SLEEPING_STACKS\n");
		return -refusal;
	}
	if (refusal && !opts->all_user && !opts->user_callchains)
		pr_warning("Sleeping stacks will lack kernel frames, which need CAP_SYS_ADMIN and kernel.kptr_restrict < 2.\n");

	/* The first kernels with sleeping stacks do not explain. */
	stacks->flags = PERF_REPLAY_SLEEPING;
	if (stacks->enabled && can_replay(false, PERF_REPLAY_EXPLAIN))
		stacks->flags |= PERF_REPLAY_EXPLAIN;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!stacks->enabled || !evsel__is_sleeping(evsel))
			continue;

		sleeping_stacks__limit_fields(evsel, opts);
		attr->sample_period = stacks->period.interval_ms * NSEC_PER_MSEC ?: 1;
		attr->exclude_kernel |= refusal != 0;
		attr->exclude_callchain_kernel |= attr->exclude_kernel;
	}

	return 0;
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

struct snapshot {
	const struct replay_output *out;
	struct evsel *evsel;
	u64 intervals;
	struct sleeping_gaps gaps;
};

static bool keep_sample(union perf_event *event, void *data)
{
	struct snapshot *snapshot = data;
	int period = hweight64(snapshot->evsel->core.attr.sample_type & BEFORE_PERIOD);

	if (event->header.type == PERF_RECORD_SKIPPED) {
		sleeping_gaps__count(&snapshot->gaps, event);
		return false;
	}

	/* A late snapshot stands for the missed intervals too, and an extra one for no time. */
	event->sample.array[period] = event->sample.array[period] * snapshot->intervals ?: 1;
	return true;
}

static int send_samples(void *records, size_t size, void *data)
{
	const struct snapshot *snapshot = data;

	return replay_output__send(snapshot->out, records,
				   replay__filter(records, size, keep_sample, data));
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
	else if (per_task)
		arg->flags |= PERF_REPLAY_RING;

	for (size_t i = 0; !err && i < threads; i++)
		err = replay__run_with(*(int *)xyarray__entry(evsel->core.fd, 0, i), arg, fn, data);

	/* The ring is gone once the last of its tasks is. */
	return err == -ENOBUFS ? 0 : err;
}

/* When the next snapshot is due, by CLOCK_MONOTONIC; 0 for never. */
u64 sleeping_stacks__due(const struct sleeping_stacks *stacks)
{
	return stacks->ended ? 0 : max(stacks->period.next + stacks->period.offset, stacks->held);
}

/* Those that a budget holds back add up, so the next snapshot stands for them all. */
static u64 intervals_due(struct sleeping_stacks *stacks, enum look_occasion occasion,
			 struct budget *budget)
{
	u64 now = clock__ns(CLOCK_MONOTONIC), intervals, delay;

	if (occasion == LOOK_IF_DUE) {
		if (now < sleeping_stacks__due(stacks))
			return 0;

		delay = budget__look_delay(budget);
		if (delay) {
			stacks->held = now + delay;
			return 0;
		}
	}

	intervals = periodic__due(&stacks->period);
	if (intervals)
		ticks__shift(&stacks->period);
	return intervals;
}

/* Every file gets a snapshot. In a flight recorder's, the end is what matters. */
static bool file_needs_one(const struct sleeping_stacks *stacks, enum look_occasion occasion)
{
	if (occasion != LOOK_IF_DUE)
		return stacks->overwrite || !stacks->in_file;

	return !stacks->period.interval_ms && !stacks->overwrite && !stacks->in_file;
}

static int take_snapshot(struct sleeping_stacks *stacks, struct evlist *evlist,
			 struct snapshot *snapshot, struct budget *budget)
{
	u32 flags = stacks->flags | (stacks->idle ? PERF_REPLAY_IDLE : 0);
	struct overhead_span span = overhead_meter__begin(budget->meter);
	int err = 0;
	u64 ns;

	evlist__for_each_entry(evlist, snapshot->evsel) {
		struct perf_replay arg = { .flags = flags };

		if (!err && evsel__is_sleeping(snapshot->evsel))
			err = sleeping_stacks__replay(snapshot->evsel, &arg, send_samples,
						      snapshot);
	}

	ns = overhead_meter__end(budget->meter, PERF_USER_OVERHEAD_SLEEPING, span);
	if (snapshot->intervals)
		budget__looked(budget, ns, stacks->period.interval_ms * NSEC_PER_MSEC);

	sleeping_gaps__keep_worst(&stacks->gaps, &snapshot->gaps);
	return err;
}

/* Takes a snapshot if one is due and the other events are enabled, and then returns 1. */
int sleeping_stacks__poll(struct sleeping_stacks *stacks, struct evlist *evlist,
			  enum look_occasion occasion, const struct replay_output *out,
			  struct budget *budget)
{
	struct snapshot snapshot = { .out = out };
	bool take;

	if (!stacks->enabled || stacks->ended)
		return 0;

	if (stacks->period.interval_ms)
		snapshot.intervals = intervals_due(stacks, occasion, budget);
	take = evlist__enabled(evlist) && (snapshot.intervals || file_needs_one(stacks, occasion));
	stacks->in_file = occasion == LOOK_IF_DUE && (stacks->in_file || take);
	stacks->ended = occasion == LOOK_END;

	return take ? take_snapshot(stacks, evlist, &snapshot, budget) ?: 1 : 0;
}

void sleeping_gaps__warn(const struct sleeping_gaps *gaps)
{
	if (gaps->denied)
		pr_warning("Sleeping stacks: skipped %lu tasks that this user may not ptrace; see also kernel.yama.ptrace_scope.\n",
			   gaps->denied);
	if (gaps->in_exec)
		pr_warning("Sleeping stacks: %lu tasks have no user frames, as they were in the middle of an exec.\n",
			   gaps->in_exec);
	if (gaps->mm_locked)
		pr_warning("Sleeping stacks: %lu tasks lack their user callers, as their mmap_lock was held.\n",
			   gaps->mm_locked);
}
