// SPDX-License-Identifier: GPL-2.0
/*
 * A ring that overflows loses COMM and MMAP records along with samples, and their
 * processes would have no names for the rest of the recording. So the tasks are
 * replayed again. Those records get the time of the loss, as without a time they would
 * count from the start of the recording.
 *
 * With --threads, several threads hear records. A race among them costs at most a replay.
 */
#include <linux/bitops.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/periodic.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/replay/part.h"
#include "util/replay/tasks.h"

/* The pause after a replay: so many times as long as it took, and at least so long. */
#define PAUSE_FACTOR	50
#define MIN_PAUSE_NS	(500 * NSEC_PER_MSEC)

#define NR_EXECS	1024

static struct {
	bool listens, lost;
	/* The last replay was too recent, until the monotonic clock says @not_before. */
	bool pausing;
	u64 not_before;
	/* If @due, the time that the records are to have. */
	bool due;
	u64 stamp;
	/* By pid, recent execs. */
	struct {
		pid_t pid;
		u64 time;
	} execs[NR_EXECS];
} loss;

/* What this thread shows the parts is the replay itself. */
static __thread bool replaying;

/* What /proc makes up for the replay has no time, and was recorded at the start. */
static int drop(const struct perf_tool *tool __maybe_unused, union perf_event *event __maybe_unused,
		struct perf_sample *sample __maybe_unused, struct machine *machine __maybe_unused)
{
	return 0;
}

static u64 time_of(union perf_event *event)
{
	u64 time = 0;

	evlist__parse_sample_timestamp(recorder.evlist, event, &time);
	return time;
}

static void hear(union perf_event *event)
{
	if (event->header.type == PERF_RECORD_COMM &&
	    event->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		loss.execs[event->comm.pid % NR_EXECS].pid = event->comm.pid;
		loss.execs[event->comm.pid % NR_EXECS].time = time_of(event);
	}

	if (event->header.type == PERF_RECORD_LOST)
		loss.lost = true;
	if (!loss.lost || loss.due || loss.pausing)
		return;

	loss.stamp = time_of(event);
	loss.due = true;
}

static void see(void *records, size_t size, bool live)
{
	if (!live || !loss.listens || replaying)
		return;

	for_each_record(event, records, size)
		hear(event);
}

static bool stamp_record(union perf_event *event, void *data __maybe_unused)
{
	struct perf_event_attr *attr = &evlist__get_tracking_event(recorder.evlist)->core.attr;
	u64 after_time = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
			 PERF_SAMPLE_IDENTIFIER;
	u64 *end = (void *)event + event->header.size;
	u32 pid = event->comm.pid;

	/* A FORK would make a reader forget the thread that it knows. */
	if (event->header.type != PERF_RECORD_COMM && event->header.type != PERF_RECORD_MMAP2)
		return false;

	/* What it is now says nothing of what it was then, and its own records say the rest. */
	if (loss.execs[pid % NR_EXECS].pid == (pid_t)pid &&
	    loss.execs[pid % NR_EXECS].time > loss.stamp)
		return false;

	if (attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME)
		end[-1 - (int)hweight64(attr->sample_type & after_time)] = loss.stamp;
	return true;
}

/* The rings are read first, for the execs that have happened meanwhile. */
static int write_stamped(const struct perf_tool *tool __maybe_unused, void *records, size_t size)
{
	int err = recorder__drain();

	if (err)
		return err;

	size = replay__filter(records, size, stamp_record, NULL);
	replaying = true;
	recorder__tell(see, records, size, true);
	replaying = false;
	return recorder__write(records, size);
}

static int after_drain(enum record_occasion occasion)
{
	struct replay_output out = {
		.tool		= recorder.tool,
		.machine	= record_code.out.machine,
		.process	= drop,
		.write		= write_stamped,
	};
	struct target *target = &recorder.opts->target;
	u64 start, end;
	int err = 0;

	if (loss.pausing)
		loss.pausing = clock__ns(CLOCK_MONOTONIC) < loss.not_before;
	if (!loss.due || occasion != RECORD_TURN)
		return 0;

	start = clock__ns(CLOCK_MONOTONIC);
	loss.lost = false;
	if (evlist__can_replay_tasks(recorder.evlist, target, &out))
		err = evlist__replay_tasks(recorder.evlist, target, true, &out);

	end = clock__ns(CLOCK_MONOTONIC);
	loss.not_before = end + max_t(u64, (end - start) * PAUSE_FACTOR, MIN_PAUSE_NS);
	loss.pausing = true;
	loss.due = false;
	return err;
}

static int configure(void)
{
	loss.listens = !record_no_replay && recorder.opts->synth & PERF_SYNTH_MMAP;
	return 0;
}

static bool may_end_round(void)
{
	return !loss.due;
}

const struct record_part after_loss_part = {
	.configure	= configure,
	.see		= see,
	.may_end_round	= may_end_round,
	.after_drain	= after_drain,
};
