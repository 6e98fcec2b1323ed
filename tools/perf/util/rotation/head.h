/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_HEAD_H
#define __PERF_ROTATION_HEAD_H

#include <stdbool.h>
#include <linux/types.h>

#include "util/strbuf.h"

struct evlist;
struct record_splitter;

/* What the next file starts with. It is put together while the old file is still being written. */
struct file_head {
	struct evlist *evlist;
	struct strbuf records;
	/* Where perf's own records go for now. */
	enum { TO_FILE, TO_HEAD, TO_BOTH } route;

	/* Not NULL while the rings are listened to. */
	struct record_splitter *splitter;
	/* The replay has begun, and all that happened up to @seen was over by then. */
	bool replaying;
	u64 seen;
	int err;
};

bool file_head__possible(void);
int file_head__listen(struct file_head *head, struct evlist *evlist);
void file_head__tap(struct file_head *head, void *piece, size_t size);
bool file_head__takes(struct file_head *head, void *records, size_t size);
int file_head__close(struct file_head *head);

#endif /* __PERF_ROTATION_HEAD_H */
