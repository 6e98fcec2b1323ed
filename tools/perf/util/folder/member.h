/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FOLDER_MEMBER_H
#define __PERF_FOLDER_MEMBER_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

#include "util/header.h"

/* In the folder of perf record --continuous. The recorder keeps a lock on the first. */
#define FOLDER_MARK	".continuous"
#define FOLDER_PROGRAMS	"programs"
#define FOLDER_FILE	"perf.data"
#define FOLDER_UNFINISHED	"unfinished."

/* What the header of one recording says. */
struct folder_member {
	char *path;
	/* Why it cannot be read with others, or NULL. */
	const char *fault;
	/* Recordings of the same events have the same. */
	u64 events;
	/* By the time of day. @to is 0 if it has none, and ULLONG_MAX if the end is unknown. */
	u64 from, to;
	/* 0 if unknown. */
	u64 boot;
	dev_t device;
	ino_t inode;
	/* For a dump of a flight recorder, the id of one of its events. Otherwise 0. */
	u64 flight;
	bool unfinished, empty;
	/* Its name says that it may have no end, which is then no fault. */
	bool open_ended;
	/* It is still being written, and will be renamed; so it is read through this. Or -1. */
	int live_fd;
	char live_path[32];
	struct perf_file_section build_ids;
};

static inline const char *folder_member__name(const struct folder_member *member)
{
	return member->live_fd >= 0 ? member->live_path : member->path;
}

static inline bool folder_member__overlaps(const struct folder_member *one,
					   const struct folder_member *other)
{
	return one->flight && one->flight == other->flight && one->boot == other->boot;
}

void folder_member__peek(struct folder_member *member, int fd);

#endif /* __PERF_FOLDER_MEMBER_H */
