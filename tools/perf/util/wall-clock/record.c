// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --wall-clock: one event, whose samples are a timer's while a thread runs
 * and the kernel's replay of its stack while it does not.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/futex.h>
#include <linux/list_sort.h>
#include <linux/perf_replay.h>

#include "record.h"
#include "state.h"
#include "util/budget/part.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/overhead/part.h"
#include "util/sleeping/ticks.h"
#include "util/waits/kind.h"

/* How often all threads are listed, for what no record tells: see wall_ledger__drop_absent(). */
#define ROLL_CALL_NS		NSEC_PER_SEC

static void take_record(struct wall_clock *wall, union perf_event *event)
{
	struct evlist *evlist = wall->evsel->evlist;
	u32 type = event->header.type;
	bool ledger_only = type == PERF_RECORD_WAIT ||
			   (type == PERF_RECORD_SAMPLE &&
			    evlist__event2evsel(evlist, event) == wall->evsel);
	struct wall_record *copy;

	if (!ledger_only)
		wall_output__record(&wall->out, event, event->header.size);
	if (!ledger_only && type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT &&
	    !(type == PERF_RECORD_COMM && event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return;

	copy = malloc(sizeof(*copy) + event->header.size);
	if (!copy || evlist__parse_sample_timestamp(evlist, event, &copy->time)) {
		wall->out.err = copy ? -EINVAL : -ENOMEM;
		free(copy);
		return;
	}

	memcpy(copy->event, event, event->header.size);
	list_add_tail(&copy->node, &wall->news);
}

/* What was read from a ring. */
int wall_clock__take(struct wall_clock *wall, void *records, size_t size)
{
	/* The records in a ring are read-only. */
	u64 copy[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];

	for_each_record(event, records, size) {
		if (wall->has_guests)
			wall_clock__adopt(wall, memcpy(copy, event, event->header.size));
		take_record(wall, wall->has_guests ? (void *)copy : event);
	}

	return wall->out.err;
}

static int compare_times(void *data __maybe_unused, const struct list_head *a,
			 const struct list_head *b)
{
	return list_entry(a, struct wall_record, node)->time >
	       list_entry(b, struct wall_record, node)->time;
}

/* In their order, as a thread may start on one CPU and end on another. */
static void read_news(struct wall_clock *wall)
{
	struct wall_ledger *ledger = &wall->ledger;
	/* The side-band tells of tasks outside a cgroup, and of children that inherit nothing. */
	bool in_scope = !wall->evsel->cgrp && wall->evsel->core.attr.inherit;
	struct wall_record *record, *next;

	list_sort(NULL, &wall->news, compare_times);
	list_for_each_entry_safe(record, next, &wall->news, node) {
		union perf_event *event = (void *)record->event;
		u32 type = wall->active ? event->header.type : 0;

		list_del(&record->node);
		if (type == PERF_RECORD_SAMPLE) {
			wall_ledger__timer_sample(ledger, record);
			continue;
		}

		if (type == PERF_RECORD_FORK)
			wall_ledger__fork(ledger, event->fork.pid, event->fork.tid, record->time);
		else if (type == PERF_RECORD_WAIT)
			wall_ledger__last_figures(ledger, (void *)event, in_scope);
		else if (type == PERF_RECORD_EXIT)
			wall_ledger__exit(ledger, event->fork.tid, record->time, in_scope);
		else if (type == PERF_RECORD_COMM)
			wall_ledger__exec(ledger, event->comm.tid, record->time);
		free(record);
	}
}

struct join {
	struct join *next;
	u64 address;
	u32 tid, other;
};

struct look {
	struct wall_clock *wall;
	const struct perf_replay *arg;
	struct sleeping_gaps gaps;
	/* The thread that one waits for may come later in the look. */
	struct join *joins;
};

static void note_join(struct look *look, const struct perf_record_wait *wait)
{
	struct wait_facts facts;
	struct join *join;

	if (!wait->state || !wait->args[2] || wait->args[1] & FUTEX_PRIVATE_FLAG)
		return;

	/* The arguments are enough, and the memory is missing if the mmap_lock was held. */
	wait__classify(wait, &facts);
	if (facts.kind != WAIT_FUTEX)
		return;

	join = malloc(sizeof(*join));
	if (join) {
		*join = (struct join){ look->joins, wait->args[0], wait->tid, wait->args[2] };
		look->joins = join;
	}
}

/* A thread's records are never split between two batches. */
static int take_waits(void *records, size_t size, void *data)
{
	struct look *look = data;
	struct wall_ledger *ledger = &look->wall->ledger;

	for_each_record(event, records, size) {
		union perf_event *next = (void *)event + event->header.size;
		const struct perf_record_wait *wait = (void *)event;
		bool walked;

		if (event->header.type == PERF_RECORD_SKIPPED)
			sleeping_gaps__count(&look->gaps, event);
		if (event->header.type == PERF_RECORD_WAKER)
			wall_clock__take_waker(look->wall, (void *)event);
		if (event->header.type != PERF_RECORD_WAIT)
			continue;

		if ((void *)next == records + size || next->header.type != PERF_RECORD_SAMPLE)
			next = NULL;
		/* It may be long before this stack is written. */
		if (next)
			recorder__tell(see, next, next->header.size, true);

		walked = next || !look->arg->since || wait->off_cpu < wait->time - ledger->looked;
		wall_ledger__see(ledger, wait, next, walked);
		note_join(look, wait);
	}

	return look->wall->out.err;
}

static int look_at_threads(struct wall_clock *wall, bool roll_call)
{
	const struct perf_event_attr *attr = &wall->evsel->core.attr;
	struct wall_ledger *ledger = &wall->ledger;
	struct perf_replay arg = {
		.flags	= PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS | PERF_REPLAY_IDLE |
			  PERF_REPLAY_EXPLAIN | (roll_call ? 0 : PERF_REPLAY_CHANGED) |
			  (wall->wakers ? PERF_REPLAY_WAKERS : 0),
		.since	= ledger->lacks_stack ? 0 : wall->since,
	};
	struct look look = { .wall = wall, .arg = &arg };
	u64 began = attr->use_clockid ? clock__ns(attr->clockid) : 0;
	int err;

	ledger->lacks_stack = false;
	ledger->roll_call += roll_call;
	wall->called_roll = roll_call;
	err = sleeping_stacks__replay(wall->evsel, &arg, take_waits, &look);

	while (look.joins) {
		struct join *join = look.joins;

		wall_ledger__check_join(ledger, join->tid, join->address, join->other);
		look.joins = join->next;
		free(join);
	}

	/* Once the ring is gone, the kernel says nothing. */
	if (arg.now) {
		wall->since = arg.now;
		ledger->looks++;
		ledger->looked = began ?: arg.now;
	}

	sleeping_gaps__keep_worst(&wall->gaps, &look.gaps);
	return err;
}

/* For --time in per cent. No pass over the samples finds these, as all build ids are taken. */
static void note_span_of_file(struct wall_clock *wall)
{
	evlist__set_first_sample_time(wall->evsel->evlist, wall->out.first_time);
	evlist__set_last_sample_time(wall->evsel->evlist, wall->out.last_time);
}

/*
 * Just after the rings were read. Returns 1 if a round should end. That may be at no
 * other time, because a sample can be written a whole tick after the time that it has.
 */
int wall_clock__tick(struct wall_clock *wall, enum record_occasion occasion)
{
	u64 interval = (u64)wall->period.interval_ms * NSEC_PER_MSEC, now, delay, ns;
	bool enabled, settle, roll_call;
	struct overhead_span span;
	int err = 0;

	if (!wall->out.evsel)
		return 0;

	now = clock__ns(CLOCK_MONOTONIC);
	enabled = evlist__enabled(wall->evsel->evlist) && occasion != RECORD_END;
	settle = occasion != RECORD_TURN || !enabled;
	if (occasion == RECORD_TURN && enabled == wall->active) {
		/* A longer gap needs no other weights: the scheduler's figures cover it. */
		delay = now < wall->due ? 0 : budget__look_delay(&record_budget);
		if (delay)
			wall->due = now + delay + ticks__memoryless(interval);
		if (now < wall->due)
			return wall_output__flush(&wall->out);
	}

	span = overhead_meter__begin(&record_meter);
	wall_ledger__next_round(&wall->ledger);
	err = wall_clock__ask_for_wakers(wall);
	read_news(wall);
	if (wall->called_roll)
		wall_ledger__drop_absent(&wall->ledger);

	roll_call = settle || !wall->active || now >= wall->roll_call_due;
	if (!wall->active)
		wall->since = 0;
	if (enabled || wall->active)
		err = err ?: look_at_threads(wall, roll_call);
	if (enabled)
		wall_clock__meet_strangers(wall);
	if (settle)
		wall_ledger__settle(&wall->ledger, !enabled);
	note_span_of_file(wall);
	if (occasion == RECORD_END_OF_FILE)
		wall->out.first_time = 0;
	err = wall_output__flush(&wall->out) ?: err;
	ns = overhead_meter__end(&record_meter, PERF_USER_OVERHEAD_SLEEPING, span);
	budget__looked(&record_budget, ns, interval);

	wall->active = enabled;
	now = clock__ns(CLOCK_MONOTONIC);
	wall->due = now + ticks__memoryless(interval);
	/* From its end, or a long one would leave no time for the cheaper looks. */
	if (roll_call)
		wall->roll_call_due = now + ROLL_CALL_NS;
	err = err ?: wall->out.written;
	wall->out.written = false;
	return err;
}
