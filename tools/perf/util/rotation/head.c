// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a file that is not the first: what exists, so that its samples have names.
 *
 * Replaying that takes time, in which tasks come and go. So it is done before the
 * switch, and the samples of that time go to the old file, which knows those tasks. The
 * side-band of that time goes to both files, as the replay may or may not have seen it.
 */
#include "head.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/overhead/part.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/replay/abilities.h"
#include "util/replay/replay.h"

static struct {
	enum { HEAD_IDLE, HEAD_LISTENS, HEAD_REPLAYS } state;
	/* All that happened up to this time was over when the replay began. */
	u64 seen;
	int err;
} head;

/* If so, a head costs little, and says more than a description at the end of the file would. */
bool file_head__possible(void)
{
	return replay_kernel_maps && !kernel__refuses(KERNEL_TASKS);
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
static void hear(union perf_event *event)
{
	u64 time = 0;

	evlist__parse_sample_timestamp(recorder.evlist, event, &time);
	if (head.state == HEAD_LISTENS)
		head.seen = max(head.seen, time);
	else if (!time || time > head.seen)
		head.err = head.err ?: strbuf_add(&recorder.output.head, event, event->header.size);
}

static void see(void *records, size_t size, bool live)
{
	if (!live || head.state == HEAD_IDLE)
		return;

	for_each_record(event, records, size) {
		if (describes_tasks_or_code(event))
			hear(event);
	}
}

/* Leaves the records in the output's head. */
int file_head__take(void)
{
	struct overhead_span span = overhead_meter__begin(&record_meter);
	int err;

	head.state = HEAD_LISTENS;
	head.seen = 0;
	err = recorder__drain();

	head.state = HEAD_REPLAYS;
	recorder.output.route = ROUTE_TO_HEAD;
	err = err ?: recorder.ops->describe(recorder.tool) ?: recorder__drain();
	recorder.output.route = ROUTE_TO_FILE;
	head.state = HEAD_IDLE;

	overhead_meter__end(&record_meter, PERF_USER_OVERHEAD_ROTATE, span);
	return head.err ?: err;
}

static int configure(void)
{
	struct record_opts *opts = recorder.opts;

	if (opts->tail_synthesize && !opts->overwrite && file_head__possible())
		opts->tail_synthesize = false;
	return 0;
}

const struct record_part head_part = {
	.configure	= configure,
	.see		= see,
	.before_switch	= file_head__take,
};
