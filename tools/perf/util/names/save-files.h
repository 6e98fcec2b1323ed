/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_SAVE_FILES_H
#define __PERF_NAMES_SAVE_FILES_H

#include <stdbool.h>
#include <linux/sizes.h>
#include <linux/types.h>

struct keeper;
struct machine;

#define DEFAULT_COPY_LIMIT	SZ_1G

/* Notes what became of the files that a recording needs, and copies those that are not in place. */
struct file_saver {
	struct keeper *keeper;
	struct machine *machine;
	u64 started;
	/* In bytes, for all of one perf record. */
	u64 copy_limit;
	/* Shared with the processes that finish switched files. */
	u64 *copied;
	/* The keeper's worker is at rest. */
	bool settled;
};

int file_saver__start(struct file_saver *saver, struct keeper *keeper, struct machine *machine);
void file_saver__add_dsos(struct file_saver *saver, bool all);
void file_saver__save(struct file_saver *saver);

#endif /* __PERF_NAMES_SAVE_FILES_H */
