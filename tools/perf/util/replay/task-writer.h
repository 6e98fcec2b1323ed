/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_TASK_WRITER_H
#define __PERF_REPLAY_TASK_WRITER_H

#include <stdbool.h>

#include "tasks.h"

struct record_opts;

/* Writes the tasks of a recording's target, and their mappings, from the kernel's replay. */
struct task_writer {
	struct evlist *evlist;
	struct record_opts *opts;
	struct replay_output out;
	/* If not, /proc serves. */
	bool wanted;
	/* The rings can be drained. */
	bool started;
	/* Readers sort by time up to the end of a round, so none may end while a replay is due. */
	bool due;
};

struct replay_output task_writer__output(const struct task_writer *writer, bool drain);
bool task_writer__can_replay(const struct task_writer *writer);
int task_writer__replay(struct task_writer *writer, const struct replay_output *out);
int task_writer__start(struct task_writer *writer);

#endif /* __PERF_REPLAY_TASK_WRITER_H */
