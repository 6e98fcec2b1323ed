/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_CODE_WRITER_H
#define __PERF_REPLAY_CODE_WRITER_H

#include <stdbool.h>
#include <linux/list.h>
#include "replay.h"

struct perf_record_mmap2;
struct perf_session;
struct record_opts;

/* Writes the maps of the kernel and its modules to a recording, as modules come. */
struct code_writer {
	struct perf_session *session;
	struct evlist *evlist;
	/* NULL for the defaults. */
	const struct record_opts *opts;
	struct replay_output out;
	/* The recording will be read for hits, so only those modules need their files found. */
	bool hits_known;
	/* If set, gets each map of a module as the kernel states it. */
	void (*hear_module)(const struct perf_record_mmap2 *map);

	/* An event of its own and its ring, unless /proc has to serve instead. */
	bool opened;
	int fd;
	struct perf_event_mmap_page *ring;
	/* The MMAPs in this file that have room for a path. */
	struct list_head unnamed;
};

int code_writer__open(struct code_writer *writer);
int code_writer__replay(struct code_writer *writer);
int code_writer__poll(struct code_writer *writer);
void code_writer__name_hits(struct code_writer *writer);
void code_writer__close(struct code_writer *writer);

#endif /* __PERF_REPLAY_CODE_WRITER_H */
