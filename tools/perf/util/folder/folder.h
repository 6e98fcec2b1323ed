/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FOLDER_FOLDER_H
#define __PERF_FOLDER_FOLDER_H

#include "member.h"
#include "query.h"

struct file_history;
struct perf_data;
struct perf_sample;
struct perf_session;
union perf_event;

/* The recordings that one session reads, and what it keeps of them. */
struct folder {
	/* In the order of their times. The session was opened on the first. */
	struct folder_member *members;
	size_t nr, current;
	/* What all the files cover, also those that are outside the range. 0 if unknown. */
	u64 first, last;
	/* Its end is 0 until it is known. */
	struct folder_range range;
	/* How much of the range the files cover. */
	u64 covered_ns;

	/* This file's kernel is described already; and how many boots came before it. */
	bool same_boot;
	u64 boot, nr_boots;
	/* The notes of those boots. A report still shows their symbols. */
	struct file_history *retired;
	/* The time of the latest sample, and that up to which earlier dumps have had them. */
	u64 last_sample, dumped;
	/* Of samples. */
	u64 in_range, kept;
	/* Nothing is said while this is set, and @verbose is what to go back to. */
	bool hushed;
	int verbose;
};

/* list.c */
int folder__open(struct perf_session *session, struct perf_data *data);
void folder__opened(struct perf_session *session);
void folder__delete(struct folder *folder);
void folder__skip(const char *path, const char *why);
void folder__find_programs(const char *path, bool force);
void folder__say_what_is_covered(const struct folder *folder);

/* read.c */
void folder__join_boots(const struct folder *folder);
int folder__read(struct perf_session *session, int (*read_file)(struct perf_session *session));
void folder__hush(struct folder *folder, const struct folder_member *member);

/* filter.c */
bool folder__keeps(struct perf_session *session, union perf_event *event,
		   struct perf_sample *sample);
int folder__explain_filters(struct perf_session *session);

#endif /* __PERF_FOLDER_FOLDER_H */
