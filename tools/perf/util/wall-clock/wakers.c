// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --wall-clock: taking what the kernel says of who has ended each wait.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/perf_replay.h>

#include "record.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/memswap.h"

/* No sample may ever have the waker's frames, and their files have to be saved too. */
static void show_stack(struct wall_clock *wall, const struct perf_record_waker *waker)
{
	union u64_swap ids = { .val32 = { waker->waker_pid, waker->waker_tid } };
	u64 type = wall->evsel->core.attr.sample_type, words[1 + 64 + PERF_WAKER_MAX_FRAMES];
	size_t size = (1 + hweight64(type) + waker->nr) * sizeof(u64);
	union perf_event *sample = memset(words, 0, size);
	int chain = wall_output__place(&wall->out, PERF_SAMPLE_CALLCHAIN);

	sample->header =
		(struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, size };
	words[1] = wall->evsel->core.id[0];
	words[1 + wall_output__place(&wall->out, PERF_SAMPLE_TID)] = ids.val64;
	words[1 + wall_output__place(&wall->out, PERF_SAMPLE_TIME)] = waker->time;
	words[1 + chain] = waker->nr;
	memcpy(&words[2 + chain], waker->ips, waker->nr * sizeof(u64));
	recorder__tell(see, sample, size, true);
}

void wall_clock__take_waker(struct wall_clock *wall, const struct perf_record_waker *waker)
{
	bool known = wall_ledger__knows(&wall->ledger, waker->waker_tid);

	wall_ledger__woken(&wall->ledger, waker);
	if (known && waker->nr)
		show_stack(wall, waker);
	if (!known && waker->waker_pid && wall->nr_strangers < ARRAY_SIZE(wall->strangers))
		wall->strangers[wall->nr_strangers++] = waker->waker_pid;
}

static int take_wakers(void *records, size_t size, void *wall)
{
	for_each_record(event, records, size)
		wall_clock__take_waker(wall, (void *)event);

	return 0;
}

/* After the rings are read, and before the exits in them are: a thread is woken before it exits. */
int wall_clock__ask_for_wakers(struct wall_clock *wall)
{
	struct perf_replay arg = { .flags = PERF_REPLAY_WAKERS };

	return wall->wakers ? sleeping_stacks__replay(wall->evsel, &arg, take_wakers, wall) : 0;
}

/* After a look, by which all new threads in scope are known. */
void wall_clock__meet_strangers(struct wall_clock *wall)
{
	while (wall->nr_strangers) {
		u32 pid = wall->strangers[--wall->nr_strangers];

		if (wall->meet && !wall_ledger__knows(&wall->ledger, pid))
			wall->meet(pid);
	}
}
