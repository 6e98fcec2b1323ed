/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_LEDGER_H
#define __PERF_WALL_CLOCK_LEDGER_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/perf_waits.h>
#include <linux/perf_wakers.h>

#include "detail.h"
#include "output.h"
#include "util/hashmap.h"

/* The scheduler's three accounts of a thread's time, and one for when there is none. */
enum wall_account { WALL_RUNNING, WALL_RUNNABLE, WALL_ASLEEP, WALL_UNSEEN, WALL_ACCOUNTS };

/* A copy of a record from a ring, until the next tick. */
struct wall_record {
	struct list_head node;
	u64 time;
	u64 event[];
};

struct wall_stack {
	/* May be NULL. */
	union perf_event *sample;
	u64 weight, taken;
	/* Its last look is 0 while the wait goes on. It has no callchain. */
	struct wall_detail detail;
};

struct wall_thread {
	u32 pid, tid;
	/* How it was last seen, and the scheduler's figures then. */
	enum wall_account seen;
	u64 time, running, runnable, switches, clear_child_tid;
	/* What those figures did not explain of the time since the look before. */
	s64 rest;
	/* The part of the unclaimed runnable time that followed no sleep. */
	s64 preempted;
	/* A thread that may be joining this one, and how often it had been switched by then. */
	struct {
		u32 tid;
		u64 address, switches;
	} joiner;
	u64 born, young_until, exec_time;
	u32 sleeps;
	unsigned int roll_call;

	struct {
		/* The first is empty while the last is the only one. */
		struct wall_stack first, last;
		/* The last stack's time that is not written yet, and time that has no stack yet. */
		s64 owed, unclaimed;
	} accounts[WALL_ACCOUNTS];
	/* Who has ended its last sleep, until that is written. */
	struct perf_record_waker *waker;
	/* Its timer samples since the last look. */
	struct list_head timer_samples;
};

struct wall_ledger {
	struct wall_output *out;
	struct hashmap threads;
	/* By the event's clock, when the last look began. A thread that it left out was asleep. */
	u64 looked;
	/* How many looks are over. */
	u32 looks;
	/* The names of the cgroups that threads were throttled in. */
	struct strlist *cgroups;
	/* The latest time that a look has given, and the earliest that a sample may still have. */
	u64 latest, earliest, next_earliest;
	/* For how long a thread is young, and how many have ended so. */
	u64 youth, short_lives;
	unsigned int roll_call;
	/* A sleeper has no stack, and would not be given one until it has run. */
	bool lacks_stack;
};

void wall_ledger__init(struct wall_ledger *ledger, struct wall_output *out);
void wall_ledger__fork(struct wall_ledger *ledger, u32 pid, u32 tid, u64 time);
void wall_ledger__exec(struct wall_ledger *ledger, u32 tid, u64 time);
void wall_ledger__exit(struct wall_ledger *ledger, u32 tid, u64 time, bool in_scope);
void wall_ledger__last_figures(struct wall_ledger *ledger, const struct perf_record_wait *wait,
			       bool in_scope);
void wall_ledger__timer_sample(struct wall_ledger *ledger, struct wall_record *record);
void wall_ledger__see(struct wall_ledger *ledger, const struct perf_record_wait *wait,
		      const union perf_event *sample, bool walked);
void wall_ledger__woken(struct wall_ledger *ledger, const struct perf_record_waker *waker);
bool wall_ledger__knows(struct wall_ledger *ledger, u32 tid);
void wall_ledger__next_round(struct wall_ledger *ledger);
void wall_ledger__check_join(struct wall_ledger *ledger, u32 tid, u64 address, u32 other);
void wall_ledger__drop_absent(struct wall_ledger *ledger);
void wall_ledger__settle(struct wall_ledger *ledger, bool drop);

#endif /* __PERF_WALL_CLOCK_LEDGER_H */
