// SPDX-License-Identifier: GPL-2.0
/*
 * perf record: noting the time of day, at the start of each file and whenever the clock is set.
 */
#include <endian.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/perf_replay.h>

#include "anchor.h"
#include "util/data.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/header.h"
#include "util/inject/query.h"
#include "util/periodic.h"
#include "util/proc-pid.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"

/* The events' clock is not steered as the time of day is, so the two drift apart. */
#define REFRESH_NS	(60 * NSEC_PER_SEC)
#define LEAST_STEP_NS	((s64)(10 * NSEC_PER_MSEC))

static struct {
	/* An event through which to read the events' own clock, or -1. */
	int fd;
	bool on;
	u64 boot;
	/* At the last anchor: CLOCK_MONOTONIC, and how far the time of day was ahead of that. */
	u64 noted, ahead;
} tod = { .fd = -1 };

/* The events' own clock has no id for clock_gettime(), but each replay of waits states it. */
static u64 events_clock(void)
{
	u64 room[64];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS,
		.buf		= (uintptr_t)room,
		.buf_size	= sizeof(room),
		.stage		= PERF_REPLAY_STAGE_DONE,
	};

	if (recorder.opts->use_clockid)
		return clock__ns(recorder.opts->clockid);

	return ioctl(tod.fd, PERF_EVENT_IOC_REPLAY, &arg) ? 0 : arg.now;
}

/* Of a few tries, the one that was interrupted least. */
static struct tod_anchor take_anchor(void)
{
	struct tod_anchor best = {};
	u64 least = ULLONG_MAX;

	for (int i = 0; i < 3; i++) {
		u64 before = clock__ns(CLOCK_REALTIME), time = events_clock();
		u64 took = clock__ns(CLOCK_REALTIME) - before;

		if (took < least)
			best = (struct tod_anchor){ time, before + took / 2, tod.boot };
		least = min(least, took);
	}

	return best;
}

static int write_anchor(void)
{
	struct tod_anchor now = take_anchor();
	struct tod_record record = {
		.header	= { PERF_RECORD_EVENT_UPDATE, 0, sizeof(record) },
		.type	= PERF_EVENT_UPDATE__TIME_OF_DAY,
		.anchor	= { htole64(now.time), htole64(now.tod), htole64(now.boot) },
	};

	return recorder__write(&record, sizeof(record));
}

static int prepare(void)
{
	struct perf_event_attr attr = {
		.sample_type			= PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_kernel	= 1,
	};
	char id[64];

	if (!recorder.opts->use_clockid)
		tod.fd = inject_query__open(&attr, 0, -1);
	tod.on = events_clock();
	if (proc_field("/proc/sys/kernel/random/boot_id", "", id, sizeof(id)))
		tod.boot = str_hash(id);
	return 0;
}

static int describe(enum record_subject subject)
{
	/* In a pipe, nothing can come before the attrs. */
	if (!tod.on || subject != (perf_data__is_pipe(recorder.data) ? RECORD_SETUP : RECORD_LEAD))
		return 0;

	return write_anchor();
}

/* A step may have come just after the last turn, so it is noted before this one's samples. */
static int before_drain(enum record_occasion occasion __maybe_unused)
{
	u64 now = clock__ns(CLOCK_MONOTONIC), ahead = clock__ns(CLOCK_REALTIME) - now;
	bool first = !tod.noted;

	if (!tod.on || (!first && now - tod.noted < REFRESH_NS &&
			llabs((s64)(ahead - tod.ahead)) < LEAST_STEP_NS))
		return 0;

	tod.noted = now;
	tod.ahead = ahead;
	return first ? 0 : write_anchor();
}

/* The header has the end, so that a reader knows what a file covers without reading it. */
static int end_file(void)
{
	struct perf_header *header = &recorder.session->header;
	struct tod_anchor now;

	if (!tod.on || perf_data__is_pipe(recorder.data))
		return 0;

	now = take_anchor();
	header->env.clock.clockid = recorder.opts->use_clockid ? recorder.opts->clockid :
								 PERF_OWN_CLOCKID;
	header->env.clock.clockid_ns = now.time;
	header->env.clock.tod_ns = now.tod;
	perf_header__set_feat(header, HEADER_CLOCK_DATA);
	return 0;
}

static void close_event(void)
{
	close(tod.fd);
}

const struct record_part time_of_day_part = {
	.prepare	= prepare,
	.describe	= describe,
	.before_drain	= before_drain,
	.end_file	= end_file,
	.exit		= close_event,
};
