// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a file that is not the first: what exists, so that its samples have names.
 *
 * Replaying that takes time, in which tasks come and go. So it is done before the
 * switch, and the samples of that time go to the old file, which knows those tasks. The
 * side-band of that time goes to both files, as the replay may or may not have seen it.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/perf_replay.h>
#include <linux/zalloc.h>

#include "head.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/inject/query.h"
#include "util/record-splitter.h"
#include "util/replay/replay.h"

/* If so, a head costs little, and says more than a description at the end of the file would. */
bool file_head__possible(void)
{
	struct perf_event_attr attr = { .comm = 1 };
	int fd = replay_kernel_maps ? inject_query__open(&attr, 0, -1) : -1;
	bool possible = replay__possible(fd, PERF_REPLAY_TASKS);

	close(fd);
	return possible;
}

/* The rings are then read once, before @replaying is set. */
int file_head__listen(struct file_head *head, struct evlist *evlist)
{
	*head = (struct file_head){
		.evlist		= evlist,
		.records	= STRBUF_INIT,
		.splitter	= calloc(1, sizeof(*head->splitter)),
	};
	return head->splitter ? 0 : -ENOMEM;
}

static void add_records(struct file_head *head, void *records, size_t size)
{
	head->err = head->err ?: strbuf_add(&head->records, records, size);
}

static bool describes_tasks_or_code(const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_TEXT_POKE:
		return true;
	default:
		return false;
	}
}

/*
 * One ring can have a FORK that is older than an exec which another has given
 * already. Repeated without the exec, it would undo what the replay says.
 */
static void hear(union perf_event *event, void *data)
{
	struct file_head *head = data;
	u64 time = 0;

	if (!describes_tasks_or_code(event))
		return;

	evlist__parse_sample_timestamp(head->evlist, event, &time);
	if (!head->replaying)
		head->seen = max(head->seen, time);
	else if (!time || time > head->seen)
		add_records(head, event, event->header.size);
}

/* For all that is read from the rings. */
void file_head__tap(struct file_head *head, void *piece, size_t size)
{
	if (head->splitter)
		record_splitter__feed(head->splitter, piece, size, hear, head);
}

/* For all that is about to be written. Returns true if it is not for the present file. */
bool file_head__takes(struct file_head *head, void *records, size_t size)
{
	if (head->route != TO_FILE)
		add_records(head, records, size);

	return head->route == TO_HEAD;
}

/* Leaves the records to the caller. */
int file_head__close(struct file_head *head)
{
	zfree(&head->splitter);
	return head->err;
}
