// SPDX-License-Identifier: GPL-2.0
/*
 * When perf record replays its target's tasks. The first replay is put off until there
 * is a thread to drain the rings, as the events are already on while it runs.
 */
#include "task-writer.h"
#include "util/evlist.h"
#include "util/record.h"

/* Without times, a reader could not put live records after the replayed ones. */
struct replay_output task_writer__output(const struct task_writer *writer, bool drain)
{
	struct replay_output out = writer->out;

	if (!drain || !(evlist__combined_sample_type(writer->evlist) & PERF_SAMPLE_TIME))
		out.drain = NULL;
	return out;
}

bool task_writer__can_replay(const struct task_writer *writer)
{
	return writer->wanted && writer->opts->synth & PERF_SYNTH_TASK &&
	       evlist__can_replay_tasks(writer->evlist, &writer->opts->target, &writer->out);
}

int task_writer__replay(struct task_writer *writer, const struct replay_output *out)
{
	if (!writer->started) {
		writer->due = true;
		return 0;
	}

	return evlist__replay_tasks(writer->evlist, &writer->opts->target,
				    writer->opts->synth & PERF_SYNTH_MMAP, out);
}

/* Once the rings can be drained. It makes the replay that was put off, if there is one. */
int task_writer__start(struct task_writer *writer)
{
	struct replay_output out = task_writer__output(writer, true);
	int err;

	writer->started = true;
	if (!writer->due)
		return 0;

	evlist__start_side_band(writer->evlist, &writer->opts->target);
	err = task_writer__replay(writer, &out);
	writer->due = false;
	return err;
}
