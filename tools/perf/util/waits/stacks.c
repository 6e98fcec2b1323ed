// SPDX-License-Identifier: GPL-2.0
/*
 * From the sample of a thread to its stack of names.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/perf_replay.h>

#include "live.h"
#include "util/eh-frame/ends.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/sleeping/record.h"

#define MAX_FRAMES	PERF_EH_FRAME_DEEP_FRAMES

/* The kernel names the few addresses that are met. Parsing kallsyms would outlast all else. */
static const struct waits_frame *kernel_frame(struct waits_live *live, u64 address)
{
	const struct waits_frame *frame = waits__lookup(&live->kernel_frames, address);
	u64 record[2 * KSYM_NAME_LEN / sizeof(u64)];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= PERF_REPLAY_SYMBOL,
		.buf		= (uintptr_t)record,
		.buf_size	= sizeof(record),
		/* A call can be the last instruction of its function. */
		.addr		= address - 1,
	};
	const char *name = "[unknown]";

	if (frame)
		return frame;

	if (!ioctl(live->fd, PERF_EVENT_IOC_REPLAY, &arg) && arg.used)
		name = (char *)record + offsetof(struct perf_record_ksymbol, name);

	frame = waits__frame(live->waits, name, "", true);
	waits__index(&live->kernel_frames, address, frame);
	return frame;
}

/* A chain of frame pointers is garbage from the first address on that is not code. */
static u32 name_chain(struct waits_live *live, struct waits_process *process,
		      const struct ip_callchain *chain, const struct waits_frame **frames)
{
	u64 context = PERF_CONTEXT_KERNEL;
	bool innermost = true;
	u32 nr = 0;

	for (u64 i = 0; i < chain->nr && nr < MAX_FRAMES; i++) {
		if (chain->ips[i] >= PERF_CONTEXT_MAX) {
			context = chain->ips[i];
		} else if (context == PERF_CONTEXT_KERNEL) {
			frames[nr++] = kernel_frame(live, chain->ips[i]);
		} else {
			frames[nr] = waits_live__frame(live, process, chain->ips[i] - !innermost);
			if (!frames[nr])
				break;
			nr++;
			innermost = false;
		}
	}

	return nr;
}

/* The workers of a pool come one after another, with the very same addresses. */
static const struct waits_stack *stack_before(struct waits_live *live,
					      const struct waits_thread *thread)
{
	u64 type = live->evsel->core.attr.sample_type;
	size_t chain = (1 + hweight64(type & (BEFORE_PERIOD | PERF_SAMPLE_PERIOD))) * sizeof(u64);
	const struct waits_thread *last;

	if (!thread->index || !thread->sample)
		return NULL;

	last = live->waits->threads.items[thread->index - 1];
	if (last->process != thread->process || !last->sample ||
	    memcmp(&last->sample->header, &thread->sample->header, sizeof(last->sample->header)) ||
	    memcmp((void *)last->sample + chain, (void *)thread->sample + chain,
		   thread->sample->header.size - chain))
		return NULL;

	return last->stack;
}

static const struct waits_frame *early_end(struct waits_live *live, unsigned int end)
{
	char name[128];

	scnprintf(name, sizeof(name), "[no more callers: %s]", stack_end__cause(end));
	return waits__frame(live->waits, name, "", false);
}

void waits_live__name_stack(struct waits_live *live, struct waits_thread *thread)
{
	const struct waits_frame *frames[MAX_FRAMES + 1];
	struct perf_sample sample;
	u32 nr = 0;

	thread->stack = stack_before(live, thread);
	if (thread->stack)
		return;

	if (thread->sample) {
		unsigned int end = stack_end__of(thread->sample->header.misc);

		if (!evsel__parse_sample(live->evsel, thread->sample, &sample))
			nr = name_chain(live, thread->process, sample.callchain, frames);
		perf_sample__exit(&sample);
		if (end > PERF_STACK_WHOLE)
			frames[nr++] = early_end(live, end);
	}

	thread->stack = waits__stack(live->waits, frames, nr);
}
