// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a pipe or FIFO: the holders are the processes that have its other end open.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>

#include "resolve.h"

/* From what is cached, so that no file system is asked. */
static bool is_fifo(u32 task, int fd, struct statx *id)
{
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%u/fd/%d", task, fd);
	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, id) &&
	       S_ISFIFO(id->stx_mode);
}

static void add_if_other_end(struct waits_query *query, const struct waits_descriptor *end)
{
	u64 flags;

	if (!waits_proc__field(end->task, end->fd, "flags:", &flags) || flags & O_PATH)
		return;

	if ((query->facts.reads && (flags & O_ACCMODE) != O_RDONLY) ||
	    (query->facts.writes && (flags & O_ACCMODE) != O_WRONLY)) {
		waits_query__add_holder(query, end->pid);

		/* A handler may write to its own process's pipe, which many event loops rely on. */
		if (end->pid == query->wait->pid && query->facts.reads &&
		    waits_proc__catches_signals(query->wait->tid))
			query->open_ended = true;
	}
}

/* Only a file with the waiter's inode number is looked at more closely. */
static void find_fifo_ends(struct waits_query *query, struct waits_descriptors *descriptors)
{
	struct waits_descriptor *end;
	struct statx ours, theirs;

	if (!is_fifo(waits_proc__id(query->wait->tid), query->wait->fd, &ours))
		return;

	waits_descriptors__read_inodes(descriptors);
	waits_array__for_each(&descriptors->all, end) {
		if (end->ino)
			break;

		if (end->file_ino == query->wait->ino && is_fifo(end->task, end->fd, &theirs) &&
		    theirs.stx_ino == ours.stx_ino && theirs.stx_dev_major == ours.stx_dev_major &&
		    theirs.stx_dev_minor == ours.stx_dev_minor)
			add_if_other_end(query, end);
	}
}

void waits__resolve_pipe(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_query__descriptors(query);
	const char *path = waits_query__path(query);
	const char *why = query->facts.reads == query->facts.writes ? "" :
			  query->facts.reads ? ", which is empty" : ", which is full";
	const struct waits_descriptor *end;

	if (path[0] == '/') {
		waits_query__say(query, "FIFO %s%s", path, why);
		find_fifo_ends(query, descriptors);
		return;
	}

	waits_query__say(query, "pipe:[%" PRIu64 "]%s", (u64)query->wait->ino, why);
	for (size_t i = waits_descriptors__first(descriptors, query->wait->ino);
	     i < descriptors->all.nr; i++) {
		end = descriptors->all.items[i];
		if (end->ino != query->wait->ino)
			break;
		if (!end->is_socket)
			add_if_other_end(query, end);
	}
}
