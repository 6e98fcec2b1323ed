/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDER_RECORDER_H
#define __PERF_RECORDER_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "output.h"

struct evlist;
struct fdarray;
struct option;
struct perf_data;
struct perf_session;
struct record_opts;

enum record_occasion {
	/* One turn of the main loop. */
	RECORD_TURN,
	RECORD_END_OF_FILE,
	RECORD_END,
};

/* What the start of a file describes, in this order. */
enum record_subject {
	/* Comes first even if the rest is put off until the end of the file. */
	RECORD_LEAD,
	/* Follows the attrs of a pipe. */
	RECORD_SETUP,
	RECORD_KERNEL,
	RECORD_CGROUPS,
	RECORD_TASKS,
};

/* How far a file has been completed. */
enum record_stage {
	RECORD_LAST_RECORDS,
	RECORD_HITS_KNOWN,
	RECORD_WHOLE,
};

/* A piece of perf's own work, for the parts that account for it. */
struct record_work {
	enum { RECORD_WRITE, RECORD_COMPRESS, RECORD_DRAIN } kind;
	/* For a drain: where the ring was read from, and then how much of its @size. */
	u64 bytes, size;
	/* These belong to the one part that accounts for this kind. */
	u64 start, charged;
};

#define RECORD_MAX_DEFAULTS	16

/*
 * One feature's share in perf record. Every hook is optional, and they are listed in the
 * order of a recording. Parts are called in the order of their table, and in the reverse
 * order on exit. A result other than 0 is an error unless it says otherwise, and the parts
 * that follow are then not called.
 */
struct record_part {
	const struct option *options;
	/* For each of perf's settings. */
	int (*config)(const char *name, const char *value);
	/* Adds at most RECORD_MAX_DEFAULTS options that the user has left out. Returns how many. */
	int (*add_defaults)(const char **argv);
	/* The options have been read. Events may still be added. */
	int (*configure)(void);
	/* The events have the threads of the target. */
	int (*add_threads)(void);
	/* There is a session, and the events have their attrs. */
	int (*prepare)(void);
	/* The events are open, but have no rings yet. */
	int (*opened)(void);
	/* All is set up, and the file has nothing but its header. */
	int (*ready)(void);
	/* Returns 1 if /proc need not be read for @subject. */
	int (*describe)(enum record_subject subject);
	/* The rings can be read. The events are about to be enabled. */
	int (*start)(void);
	/* The start-up is over. */
	void (*started)(void);

	int (*before_drain)(enum record_occasion occasion);
	/* For a part with a ring of its own. */
	int (*drain)(void);
	/* Whole records on their way to the file, from any thread. @live ones have true times. */
	void (*see)(void *records, size_t size, bool live);
	/* A round ends only if all agree. */
	bool (*may_end_round)(void);
	int (*after_drain)(enum record_occasion occasion);
	/* The earlier of @ms and the part's next deadline, both as poll() takes them. */
	int (*timeout)(int ms);
	/* A deadline that has to be met exactly, by CLOCK_MONOTONIC, or 0. */
	u64 (*due)(void);
	/* From any thread. */
	void (*begin_work)(struct record_work *work);
	void (*end_work)(struct record_work *work);

	/* Another file is to follow this one. */
	int (*before_switch)(void);
	int (*end_file)(void);
	/* In the process that completes the file. */
	int (*finish_file)(enum record_stage stage);
	/* For each file but the first, before its head is written. Or for the next leg of one. */
	int (*start_file)(bool leg);

	void (*summary)(void);
	/* However far the recording has come. */
	void (*exit)(void);
};

/* What only builtin-record.c can do. */
struct recorder_ops {
	/* Compresses into the buffer of @map, unless that is NULL. */
	int (*write)(const struct perf_tool *tool, struct mmap *map, void *records, size_t size);
	/* Reads the overwritable rings alone, or else all that are to be read. */
	int (*read_rings)(const struct perf_tool *tool, bool overwritable);
	/* Writes all that a file starts with. */
	int (*describe)(const struct perf_tool *tool);
	/* Writes the features and the header. */
	int (*finish)(const struct perf_tool *tool);
};

/* What the parts share with the command and with each other. A process records only once. */
struct recorder {
	/* The command fills these in. The table ends with NULL. */
	const struct record_part * const *parts;
	const struct recorder_ops *ops;
	struct perf_tool *tool;
	struct record_opts *opts;
	struct perf_data *data;
	struct evlist *evlist, *side_band;
	struct perf_session *session;
	bool no_buildid, no_buildid_cache, buildid_all, switches, timestamps, by_uid;

	/* Parts may change these. */
	bool wants_all_build_ids, tracks_apart;
	/* A file may get a later head than the first. */
	bool renews_head;
	/* The build ids of a file are chosen without reading it. */
	bool skips_hits;
	/* Reads a file for hits, if the usual way will not do. */
	int (*find_hits)(struct perf_session *session, struct perf_tool *tool);
	/* Some part has to see samples soon, so no ring goes unread for longer than this. */
	int patience_ms;
	/* A switch to the next file has to wait. */
	bool busy;
	enum { ROUNDS_AFTER_DRAINS, ROUNDS_BY_PART, ROUNDS_NEVER } rounds;
	/* The next drain is to end a round even if it finds nothing. */
	bool round_due;

	struct record_output output;
};

extern struct recorder recorder;

#define recorder__for_each_part(part) \
	for (const struct record_part * const *(part) = recorder.parts; *(part); (part)++)

/* Calls a hook that has a result. Evaluates to the first that is not 0. */
#define recorder__call(hook, ...)					\
({									\
	int __result = 0;						\
									\
	recorder__for_each_part(__part) {				\
		if (!__result && (**__part).hook)			\
			__result = (**__part).hook(__VA_ARGS__);	\
	}								\
	__result;							\
})

/* Calls one that has none. */
#define recorder__tell(hook, ...)					\
({									\
	recorder__for_each_part(__part) {				\
		if ((**__part).hook)					\
			(**__part).hook(__VA_ARGS__);			\
	}								\
})

struct option *recorder__add_options(const struct option *own);
bool recorder__was_given(const char *option);
int recorder__add_defaults(const char * const *usage);
int recorder__prepare(struct perf_session *session);
struct record_work recorder__begin_work(int kind);
struct record_work recorder__begin_drain(const struct mmap *map);
void recorder__end_drain(struct record_work *work, const struct mmap *map);
int recorder__drain(void);
bool recorder__ends_round(bool written);
int recorder__end_round(void);
int recorder__poll(struct fdarray *fds);
int recorder__find_hits(struct perf_session *session);
int recorder__before_switch(void);
void recorder__exit(void);

#endif /* __PERF_RECORDER_RECORDER_H */
