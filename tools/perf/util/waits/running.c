// SPDX-License-Identifier: GPL-2.0
/*
 * The stack of a thread that is on a CPU. Only an interrupt can see that, so a clock on
 * the thread takes samples until it has a good one.
 */
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/perf_eh_frame.h>
#include <linux/ring_buffer.h>

#include "live.h"
#include "util/eh-frame/ends.h"
#include "util/eh-frame/mode.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/periodic.h"
#include "util/recorder/splitter.h"
#include "util/stuck-task.h"
#include "util/util.h"

#define PERIOD_NS	(500 * NSEC_PER_USEC)
#define ROUND_US	2000
/* A file's rules may have to be read from a disk first. */
#define PATIENCE_NS	(500 * NSEC_PER_MSEC)
#define RING_PAGES	2
/* Each takes a descriptor and some locked memory. */
#define AT_A_TIME	32

struct watch {
	struct waits_thread *thread;
	struct perf_event_mmap_page *ring;
	int fd;
};

static bool start_watch(struct waits_live *live, struct watch *watch)
{
	struct perf_event_attr attr = live->evsel->core.attr;

	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = PERIOD_NS;
	attr.sample_max_stack = 0;
	attr.comm = 0;
	attr.mmap2 = 0;
	/* Without that right, a thread that stays in the kernel gets no sample. */
	attr.exclude_kernel &= !perf_event_paranoid_check(1);
	watch->fd = stuck_task__open_event(&attr, watch->thread->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (watch->fd < 0)
		return false;

	eh_frame__ask(live->evsel, watch->fd);
	watch->ring = mmap(NULL, (1 + RING_PAGES) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			   watch->fd, 0);
	if (watch->ring == MAP_FAILED)
		close(watch->fd);
	else
		ioctl(watch->fd, PERF_EVENT_IOC_ENABLE, 0);
	return watch->ring != MAP_FAILED;
}

/* Returns whether no later sample would be better. */
static bool take_samples(struct waits_live *live, struct watch *watch)
{
	size_t size = RING_PAGES * page_size, from = watch->ring->data_tail % size;
	u64 head = ring_buffer_read_head(watch->ring), used = head - watch->ring->data_tail;
	void *data = (void *)watch->ring + page_size, *records = waits__zalloc(live->waits, used);
	size_t first = min_t(size_t, used, size - from);

	memcpy(records, data + from, first);
	memcpy(records + first, data, used - first);
	ring_buffer_write_tail(watch->ring, head);

	for_each_record(event, records, used) {
		unsigned int end = stack_end__of(event->header.misc);

		if (event->header.type != PERF_RECORD_SAMPLE)
			continue;

		watch->thread->sample = event;
		if (end != PERF_STACK_NOT_READ && end != PERF_STACK_BUSY)
			return true;
	}

	return false;
}

static void watch_all(struct waits_live *live, struct watch *watches, int nr)
{
	u64 deadline = clock__ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	while (nr) {
		bool late = clock__ns(CLOCK_MONOTONIC) > deadline;

		usleep(ROUND_US);
		for (int i = nr - 1; i >= 0; i--) {
			if (!take_samples(live, &watches[i]) && !late &&
			    !waits_live__has_left_cpu(live, watches[i].thread))
				continue;

			munmap(watches[i].ring, (1 + RING_PAGES) * page_size);
			close(watches[i].fd);
			watches[i] = watches[--nr];
		}
	}
}

/* For the threads from the one at @from on. */
void waits_live__sample_running(struct waits_live *live, size_t from)
{
	struct watch watches[AT_A_TIME];
	u32 self = getpid();
	int nr = 0;

	for (size_t i = from; i < live->waits->threads.nr; i++) {
		struct waits_thread *thread = live->waits->threads.items[i];

		if (!(thread->wait->flags & PERF_WAIT_ON_CPU) || thread->sample ||
		    thread->process->pid == self)
			continue;

		watches[nr].thread = thread;
		nr += start_watch(live, &watches[nr]);
		if (nr == AT_A_TIME) {
			watch_all(live, watches, nr);
			nr = 0;
		}
	}

	watch_all(live, watches, nr);
}
