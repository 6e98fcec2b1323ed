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

#include "after-loss.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/periodic.h"
#include "util/replay/tasks.h"

/* The pause after a replay: so many times as long as it took, and at least so long. */
#define PAUSE_FACTOR	50
#define MIN_PAUSE_NS	(500 * NSEC_PER_MSEC)

/* What /proc makes up for the replay has no time, and was recorded at the start. */
static int drop(const struct perf_tool *tool __maybe_unused, union perf_event *event __maybe_unused,
		struct perf_sample *sample __maybe_unused, struct machine *machine __maybe_unused)
{
	return 0;
}

/* The write() of @out gets each batch, and has to pass it through after_loss__stamp(). */
void after_loss__start(struct after_loss *loss, struct evlist *evlist, struct target *target,
		       struct replay_output out)
{
	loss->evlist = evlist;
	loss->target = target;
	loss->out = out;
	loss->out.process = drop;
}

static u64 time_of(struct after_loss *loss, union perf_event *event)
{
	u64 time = 0;

	evlist__parse_sample_timestamp(loss->evlist, event, &time);
	return time;
}

/* For every record from the rings. Once a replay is due, no round may end before it. */
void after_loss__hear(struct after_loss *loss, union perf_event *event)
{
	if (!loss->evlist)
		return;

	if (event->header.type == PERF_RECORD_COMM &&
	    event->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		loss->execs[event->comm.pid % AFTER_LOSS_EXECS].pid = event->comm.pid;
		loss->execs[event->comm.pid % AFTER_LOSS_EXECS].time = time_of(loss, event);
	}

	if (event->header.type == PERF_RECORD_LOST)
		loss->lost = true;
	if (!loss->lost || loss->due || loss->pausing)
		return;

	loss->stamp = time_of(loss, event);
	loss->due = true;
}

static bool stamp_record(union perf_event *event, void *data)
{
	struct after_loss *loss = data;
	struct perf_event_attr *attr = &evlist__get_tracking_event(loss->evlist)->core.attr;
	u64 after_time = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
			 PERF_SAMPLE_IDENTIFIER;
	u64 *end = (void *)event + event->header.size;
	u32 pid = event->comm.pid;

	/* A FORK would make a reader forget the thread that it knows. */
	if (event->header.type != PERF_RECORD_COMM && event->header.type != PERF_RECORD_MMAP2)
		return false;

	/* What it is now says nothing of what it was then, and its own records say the rest. */
	if (loss->execs[pid % AFTER_LOSS_EXECS].pid == (pid_t)pid &&
	    loss->execs[pid % AFTER_LOSS_EXECS].time > loss->stamp)
		return false;

	if (attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME)
		end[-1 - (int)hweight64(attr->sample_type & after_time)] = loss->stamp;
	return true;
}

/* For a replayed batch, once the rings have been read again. Returns the size that is left. */
size_t after_loss__stamp(struct after_loss *loss, void *records, size_t size)
{
	return replay__filter(records, size, stamp_record, loss);
}

/* After the rings were read. */
int after_loss__replay(struct after_loss *loss)
{
	u64 start, end;
	int err = 0;

	if (loss->pausing)
		loss->pausing = clock__ns(CLOCK_MONOTONIC) < loss->not_before;
	if (!loss->due)
		return 0;

	start = clock__ns(CLOCK_MONOTONIC);
	loss->lost = false;
	if (evlist__can_replay_tasks(loss->evlist, loss->target, &loss->out))
		err = evlist__replay_tasks(loss->evlist, loss->target, true, &loss->out);

	end = clock__ns(CLOCK_MONOTONIC);
	loss->not_before = end + max_t(u64, (end - start) * PAUSE_FACTOR, MIN_PAUSE_NS);
	loss->pausing = true;
	loss->due = false;
	return err;
}
