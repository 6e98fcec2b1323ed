// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a pipe or FIFO: the holders are the processes that have its other end open.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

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
	    (query->facts.writes && (flags & O_ACCMODE) != O_WRONLY))
		waits_query__add_holder(query, end->pid);
}

static void find_fifo_ends(struct waits_query *query)
{
	struct waits_descriptor *end;
	struct statx ours, theirs;

	if (!is_fifo(proc_pid(query->wait->tid), query->wait->fd, &ours))
		return;

	waits_array__for_each(waits_live__files_of(query->live, query->wait->ino), end) {
		if (is_fifo(end->task, end->fd, &theirs) && theirs.stx_ino == ours.stx_ino &&
		    theirs.stx_dev_major == ours.stx_dev_major &&
		    theirs.stx_dev_minor == ours.stx_dev_minor)
			add_if_other_end(query, end);
	}
}

void waits__find_pipe_ends(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_query__descriptors(query);
	const char *path = waits_query__path(query);
	const char *why = query->facts.reads == query->facts.writes || query->in_passing ? "" :
			  query->facts.reads ? ", which is empty" : ", which is full";
	const struct waits_descriptor *end;

	if (path[0] == '/') {
		waits_query__say(query, "FIFO %s%s", path, why);
		find_fifo_ends(query);
		/* Anybody can open it. */
		query->open_ended = true;
		return;
	}

	waits_query__say(query, "pipe:[%" PRIu64 "]%s", (u64)query->wait->ino, why);
	waits_array__for_each(waits__filed(descriptors->pipes, query->wait->ino), end)
		add_if_other_end(query, end);
}

static int compare_pids(const void *a, const void *b)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

void waits__resolve_pipe(struct waits_query *query)
{
	struct waits_thread *thread = query->thread;

	if (!waits_query__recall(query)) {
		waits__find_pipe_ends(query);
		waits_query__settle(query);
	}

	if (!thread->nr_holders || !query->facts.reads ||
	    !bsearch(&query->wait->pid, thread->holders, thread->nr_holders, sizeof(u32),
		     compare_pids))
		return;

	/* A handler may write to its own process's pipe, which many event loops rely on. */
	query->open_ended = query->open_ended || waits_proc__catches_signals(thread->tid);

	/* It keeps the other end for that, or so that it never reads the end of its FIFO. */
	if (query->open_ended && thread->nr_holders == 1 && thread->process->threads.nr == 1)
		thread->nr_holders = 0;
}

/* Opening a FIFO waits until its other end is open, so nobody has that yet. */
void waits__resolve_open(struct waits_query *query)
{
	bool at = strstarts(query->facts.call, "openat");
	const struct perf_record_wait *wait = query->wait;
	char path[PATH_MAX] = "";
	struct statx file;

	query->thread->waits_for = "the kernel";
	if ((!strstarts(query->facts.call, "open") && strcmp(query->facts.call, "creat")) ||
	    !waits_proc__peek(wait->tid, wait->args[at], path, sizeof(path) - 1))
		return;

	if (waits_proc__find_file(wait->tid, at ? (int)wait->args[0] : AT_FDCWD, path, &file) &&
	    S_ISFIFO(file.stx_mode))
		waits_query__say(query, "somebody to open the other end of FIFO %s", path);
	else
		waits_query__say(query, "file %s to open", path);
}
