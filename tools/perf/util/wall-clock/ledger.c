// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing out each thread's time among its stacks.
 *
 * The scheduler says exactly how much of it was running, runnable and asleep, so the
 * sums are right whenever perf happens to look. Within one of those accounts, a stack
 * gets the time since the last stack in that account. It keeps getting time for as long
 * as the thread does not run.
 *
 * What is left after the last stack goes to the first, as if the thread's life were a
 * circle. The ticks have no memory, so on a circle every stack can expect the same time,
 * wherever it is. Given to the last, the rest would favour the end of each short thread.
 *
 * A thread that ends before any tick has found it has no stack to give its time to. Where
 * there are many such, their work would look smaller than that of other threads. So there,
 * a young thread's stack gets the time since the tick before, whatever the thread's age,
 * and stands for the threads that were missed as well.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "ledger.h"
#include "state.h"
#include "util/event.h"
#include "util/proc-pid.h"
#include "util/strlist.h"
#include "util/waits/kind.h"

/* The scheduler's figures for one thread are never this far ahead of the clock. */
#define CLOCK_SLACK	((s64)(20 * NSEC_PER_MSEC))
/* So many threads may end young, and still get their exact time. */
#define FEW_SHORT_LIVES	32
/* After this long the rest is too little to matter, and the first stack's code may be gone. */
#define LONGEST_CIRCLE	(10 * NSEC_PER_SEC)

static const u64 plain_weights[WALL_ACCOUNTS] = {
	[WALL_RUNNING]	= WALL_CLOCK_RUNNING,
	[WALL_RUNNABLE]	= WALL_CLOCK_RUNNABLE,
	[WALL_ASLEEP]	= WALL_CLOCK_ASLEEP,
	[WALL_UNSEEN]	= WALL_CLOCK_UNSEEN,
};

static size_t hash_tid(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static bool same_tid(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void wall_ledger__init(struct wall_ledger *ledger, struct wall_output *out)
{
	*ledger = (struct wall_ledger){ .out = out };
	hashmap__init(&ledger->threads, hash_tid, same_tid, NULL);
}

static struct wall_thread *find_thread(struct wall_ledger *ledger, long tid)
{
	struct wall_thread *thread;

	return hashmap__find(&ledger->threads, tid, &thread) ? thread : NULL;
}

bool wall_ledger__knows(struct wall_ledger *ledger, u32 tid)
{
	return find_thread(ledger, tid);
}

static struct wall_thread *add_thread(struct wall_ledger *ledger, u32 pid, u32 tid, u64 time)
{
	struct wall_thread *thread = malloc(sizeof(*thread));

	if (!thread || hashmap__add(&ledger->threads, (long)tid, thread)) {
		ledger->out->err = -ENOMEM;
		free(thread);
		return NULL;
	}

	*thread = (struct wall_thread){
		.pid		= pid,
		.tid		= tid,
		.seen		= WALL_UNSEEN,
		.time		= time,
		.roll_call	= ledger->roll_call,
	};
	INIT_LIST_HEAD(&thread->timer_samples);
	for (int i = 0; i < WALL_ACCOUNTS; i++)
		thread->accounts[i].last.weight = plain_weights[i];
	return thread;
}

/* No later look belongs to this wait. Time that no look has seen has none at all. */
static void end_wait(struct wall_ledger *ledger, struct wall_detail *detail)
{
	if (detail->first_look && !detail->last_look)
		detail->last_look = max(detail->first_look, ledger->looks);
}

static void write_span(struct wall_ledger *ledger, const struct wall_thread *thread,
		       const struct wall_stack *stack, s64 period, u64 time)
{
	struct wall_detail detail = stack->detail;
	struct wall_span span = {
		.pid	= thread->pid,
		.tid	= thread->tid,
		.time	= max(time, ledger->earliest),
		.period	= period,
		.weight	= stack->weight,
		.detail	= &detail,
	};

	end_wait(ledger, &detail);
	if (thread->waker && stack == &thread->accounts[WALL_ASLEEP].last) {
		detail.ips = thread->waker->ips;
		detail.nr = thread->waker->nr;
		/* Readers name the waker's frames by the maps of that time. */
		span.time = max_t(u64, span.time, thread->waker->time);
	}

	if (period > 0)
		wall_output__sample(ledger->out, stack->sample, &span);
}

static void pay(struct wall_ledger *ledger, struct wall_thread *thread, enum wall_account account,
		u64 time)
{
	struct wall_stack *last = &thread->accounts[account].last;
	s64 *owed = &thread->accounts[account].owed;

	write_span(ledger, thread, last, *owed, time);
	*owed = min_t(s64, *owed, 0);
	if (account == WALL_ASLEEP)
		zfree(&thread->waker);
}

static void claim(struct wall_thread *thread, enum wall_account account, s64 share)
{
	thread->accounts[account].owed += share;
	thread->accounts[account].unclaimed -= share;
}

static void claim_all(struct wall_thread *thread, enum wall_account account)
{
	claim(thread, account, thread->accounts[account].unclaimed);
	if (account == WALL_RUNNABLE)
		thread->preempted = 0;
}

static void forget(struct wall_stack *stack)
{
	zfree(&stack->sample);
	stack->taken = 0;
}

static void set_stack(struct wall_thread *thread, enum wall_account account,
		      const union perf_event *sample, u64 taken)
{
	struct wall_stack *first = &thread->accounts[account].first;
	struct wall_stack *last = &thread->accounts[account].last;
	union perf_event *copy = sample ? memdup(sample, sample->header.size) : NULL;

	if (first->sample && first->taken >= thread->exec_time) {
		free(last->sample);
	} else {
		free(first->sample);
		*first = *last;
		first->detail.last_look = first->detail.last_look ?: first->detail.first_look;
	}

	last->sample = copy;
	last->taken = taken;
}

/* Writes all the time of @account. The next stack starts a new circle. */
static void close_circle(struct wall_ledger *ledger, struct wall_thread *thread,
			 enum wall_account account, u64 time)
{
	struct wall_stack *first = &thread->accounts[account].first;
	s64 *rest = &thread->accounts[account].unclaimed;

	if (time < thread->young_until)
		*rest = 0;
	if (first->sample && first->taken >= thread->exec_time && *rest > 0 &&
	    time - first->taken < LONGEST_CIRCLE) {
		write_span(ledger, thread, first, *rest, time);
		*rest = 0;
	}

	claim_all(thread, account);
	pay(ledger, thread, account, time);
	forget(first);
}

static size_t nr_timer_samples(struct wall_thread *thread)
{
	struct list_head *node;
	size_t nr = 0;

	list_for_each(node, &thread->timer_samples)
		nr++;
	return nr;
}

static u64 timer_time(struct wall_ledger *ledger, struct wall_thread *thread)
{
	struct wall_record *record;
	struct wall_span span;
	u64 ns = 0;

	list_for_each_entry(record, &thread->timer_samples, node) {
		wall_output__read_span(ledger->out, (void *)record->event, &span);
		ns += span.period;
	}

	return ns;
}

/*
 * The rings were read before the look, which may have been held up until @time. What the
 * thread has run since the last sample in them is for samples that are yet to be read.
 */
static s64 unsampled_time(struct wall_ledger *ledger, struct wall_thread *thread, u64 time)
{
	s64 unexplained = thread->accounts[WALL_RUNNING].unclaimed - timer_time(ledger, thread);
	struct wall_record *last;

	if (list_empty(&thread->timer_samples))
		return 0;

	last = list_last_entry(&thread->timer_samples, struct wall_record, node);
	unexplained = min(unexplained, (s64)(time - last->time));
	return max_t(s64, unexplained, 0);
}

/* The timer says where a thread runs. How long for is the scheduler's to say, but for @later. */
static void pay_timer_samples(struct wall_ledger *ledger, struct wall_thread *thread, s64 later)
{
	size_t left = nr_timer_samples(thread);
	struct wall_record *record, *next;
	struct wall_span span;

	list_for_each_entry_safe(record, next, &thread->timer_samples, node) {
		set_stack(thread, WALL_RUNNING, (void *)record->event, record->time);
		thread->accounts[WALL_RUNNING].last.detail =
			(struct wall_detail){ .first_look = ledger->looks };
		wall_output__read_span(ledger->out, (void *)record->event, &span);
		claim(thread, WALL_RUNNING, record->time < thread->young_until ? (s64)span.period :
		      (thread->accounts[WALL_RUNNING].unclaimed - later) / (s64)left);
		left--;
		pay(ledger, thread, WALL_RUNNING, record->time);
		list_del(&record->node);
		free(record);
	}

	/* See wall_ledger__exec(). */
	if (thread->accounts[WALL_RUNNING].last.taken < thread->exec_time)
		forget(&thread->accounts[WALL_RUNNING].last);
}

/*
 * Short waits for a CPU may all fall between looks. A thread that had not slept was
 * preempted where it ran, and the timer's last stack is a fair sample of where that was.
 */
static void pay_preemptions(struct wall_ledger *ledger, struct wall_thread *thread, u64 time)
{
	struct wall_stack stack = thread->accounts[WALL_RUNNABLE].last;

	if (stack.sample || time < thread->young_until)
		return;

	stack.sample = thread->accounts[WALL_RUNNING].last.sample;
	if (!stack.sample)
		return;

	write_span(ledger, thread, &stack, thread->preempted, time);
	thread->accounts[WALL_RUNNABLE].unclaimed -= max_t(s64, thread->preempted, 0);
	thread->preempted = 0;
}

/* Every look since it was last seen has found it in that same sleep. */
static void extend_sleep(struct wall_thread *thread, u64 until)
{
	if (thread->seen == WALL_ASLEEP && until > thread->time) {
		thread->accounts[WALL_ASLEEP].owed += until - thread->time;
		thread->time = until;
	}
}

static void pay_all(struct wall_ledger *ledger, struct wall_thread *thread, u64 time)
{
	pay_timer_samples(ledger, thread, 0);
	pay_preemptions(ledger, thread, time);
	for (int i = 0; i < WALL_ACCOUNTS; i++)
		close_circle(ledger, thread, i, time);
}

static void drop_thread(struct wall_ledger *ledger, struct wall_thread *thread)
{
	struct wall_record *record, *next;

	list_for_each_entry_safe(record, next, &thread->timer_samples, node)
		free(record);
	for (int i = 0; i < WALL_ACCOUNTS; i++) {
		forget(&thread->accounts[i].first);
		forget(&thread->accounts[i].last);
	}

	free(thread->waker);
	hashmap__delete(&ledger->threads, (long)thread->tid, NULL, NULL);
	free(thread);
}

void wall_ledger__fork(struct wall_ledger *ledger, u32 pid, u32 tid, u64 time)
{
	struct wall_thread *thread = find_thread(ledger, tid);

	/* A look can see a thread before its FORK has been read. */
	if (thread && thread->time >= time)
		return;
	if (thread)
		wall_ledger__exit(ledger, tid, ledger->looked, true);

	thread = add_thread(ledger, pid, tid, time);
	if (!thread)
		return;

	thread->born = time;
	if (ledger->short_lives > FEW_SHORT_LIVES)
		thread->young_until = time + ledger->youth;
}

/* After @time, the old stacks would be read by the maps of the new program. */
void wall_ledger__exec(struct wall_ledger *ledger, u32 tid, u64 time)
{
	struct wall_thread *thread = find_thread(ledger, tid);

	if (!thread)
		return;

	extend_sleep(thread, min(ledger->looked, time));
	if (thread->accounts[WALL_RUNNING].last.taken < time)
		pay_preemptions(ledger, thread, time - 1);
	for (int i = 0; i < WALL_ACCOUNTS; i++) {
		if (!thread->accounts[i].last.sample || thread->accounts[i].last.taken >= time)
			continue;

		close_circle(ledger, thread, i, time - 1);
		forget(&thread->accounts[i].last);
	}
	thread->exec_time = time;
}

/*
 * Its last figures have come just before, unless they were lost. What timer samples do not
 * explain of its time since the last look is then put down to the state that it was in.
 */
void wall_ledger__exit(struct wall_ledger *ledger, u32 tid, u64 time, bool in_scope)
{
	struct wall_thread *thread = find_thread(ledger, tid);
	u64 rest, running;

	if (!thread)
		return;

	extend_sleep(thread, min(ledger->looked, time));
	rest = time > thread->time ? time - thread->time : 0;
	running = min(rest, timer_time(ledger, thread));
	thread->accounts[WALL_RUNNING].unclaimed += running;
	if (thread->seen != WALL_UNSEEN || running || in_scope)
		thread->accounts[thread->seen].unclaimed += rest - running;

	ledger->short_lives += time - thread->born < ledger->youth &&
			       (in_scope || thread->seen != WALL_UNSEEN);
	pay_all(ledger, thread, time - 1);
	drop_thread(ledger, thread);
}

/* Takes @record. */
void wall_ledger__timer_sample(struct wall_ledger *ledger, struct wall_record *record)
{
	union perf_event *event = (void *)record->event;
	struct wall_thread *thread;
	struct wall_span span;

	wall_output__read_span(ledger->out, event, &span);
	thread = find_thread(ledger, span.tid);
	if (thread) {
		list_add_tail(&record->node, &thread->timer_samples);
		return;
	}

	/* No look can see this thread, or none has yet. An id of 0 or -1 is no thread's. */
	if ((int)span.tid > 0)
		wall_output__record(ledger->out, event, event->header.size);
	free(record);
}

static enum wall_account account_of(const struct perf_record_wait *wait)
{
	if (wait->flags & PERF_WAIT_ON_CPU)
		return WALL_RUNNING;

	return wait->state ? WALL_ASLEEP : WALL_RUNNABLE;
}

static u64 weight_of(const struct perf_record_wait *wait)
{
	struct wait_facts facts;

	if (!wait->state)
		return wait->flags & PERF_WAIT_THROTTLED ? WALL_CLOCK_THROTTLED :
							   WALL_CLOCK_RUNNABLE;
	if (wait->flags & PERF_WAIT_FROZEN)
		return WALL_CLOCK_FROZEN;

	wait__classify(wait, &facts);
	return WALL_CLOCK_WEIGHT(WALL_CLOCK_ASLEEP, facts.kind);
}

static const char *cgroup_of(struct wall_ledger *ledger, u32 tid)
{
	char name[PATH_MAX];
	struct str_node *node;

	ledger->cgroups = ledger->cgroups ?: strlist__new(NULL, NULL);
	if (!ledger->cgroups || !proc_cgroup(tid, "cpu", name, sizeof(name))[0])
		return NULL;

	strlist__add(ledger->cgroups, name);
	node = strlist__find(ledger->cgroups, name);
	return node ? node->s : NULL;
}

static struct wall_detail detail_of(struct wall_ledger *ledger, const struct perf_record_wait *wait)
{
	struct wall_detail detail = {
		.first_look	= ledger->looks + 1,
		.began		= wait->time - wait->off_cpu,
		.cgroup		= wait->flags & PERF_WAIT_THROTTLED ? cgroup_of(ledger, wait->tid) :
								      NULL,
	};
	struct wait_facts facts;

	wait__classify(wait, &facts);
	detail.object = wait_kind__is_futex(facts.kind) ? facts.lock :
			wait->fd >= 0			? wait->ino :
							  0;
	detail.flags = (wait->state == WAIT_STATE_UNINTERRUPTIBLE ? WALL_UNINTERRUPTIBLE : 0) |
		       (facts.timed ? WALL_TIMED : 0) |
		       ((facts.writes && !facts.reads) || facts.connects ? WALL_WRITES : 0) |
		       (wait->flags & PERF_WAIT_KERNEL_THREAD ? WALL_KERNEL_THREAD : 0);
	return detail;
}

/* Comes before the look that finds the thread in its next state. */
void wall_ledger__woken(struct wall_ledger *ledger, const struct perf_record_waker *waker)
{
	struct wall_thread *thread = find_thread(ledger, waker->tid);
	struct wall_detail *detail;

	if (!thread || thread->seen != WALL_ASLEEP || thread->switches != waker->switches)
		return;

	detail = &thread->accounts[WALL_ASLEEP].last.detail;
	detail->cause = waker->cause;
	detail->ended = waker->time;
	detail->waker_pid = waker->waker_pid;
	detail->waker_tid = waker->waker_tid;
	memcpy(detail->waker_comm, waker->comm, sizeof(detail->waker_comm));
	free(thread->waker);
	thread->waker = memdup(waker, waker->header.size);
}

static void add_time(struct wall_thread *thread, const struct perf_record_wait *wait)
{
	s64 running = wait->running - thread->running, runnable = wait->runnable - thread->runnable;
	s64 rest = wait->time - thread->time - running - runnable;
	bool slept = thread->seen == WALL_ASLEEP || wait->state || wait->sleeps != thread->sleeps;
	/* If a hypervisor paused the last look before it read the clock, this one makes up. */
	s64 slack = CLOCK_SLACK + max_t(s64, thread->rest, 0);

	thread->rest = rest;

	/* The id has passed to another thread, with no record to say so. */
	if (running < 0 || rest < -slack) {
		thread->accounts[WALL_UNSEEN].unclaimed += wait->time - thread->time;
		return;
	}

	/* Interrupts and a hypervisor take time from a running thread that it is not charged. */
	thread->accounts[WALL_RUNNING].unclaimed += running;
	thread->accounts[WALL_RUNNABLE].unclaimed += runnable;
	thread->accounts[slept ? WALL_ASLEEP : WALL_RUNNING].unclaimed += rest;
	if (!slept)
		thread->preempted += runnable;
}

static void take_figures(struct wall_thread *thread, const struct perf_record_wait *wait)
{
	thread->seen = account_of(wait);
	thread->time = wait->time;
	thread->running = wait->running;
	thread->runnable = wait->runnable;
	thread->switches = wait->switches;
	thread->sleeps = wait->sleeps;
}

static void take_stack(struct wall_ledger *ledger, struct wall_thread *thread,
		       const struct perf_record_wait *wait, const union perf_event *sample,
		       bool walked)
{
	bool was_off = thread->seen == WALL_RUNNABLE || thread->seen == WALL_ASLEEP;
	bool still = was_off && wait->switches == thread->switches;
	enum wall_account account = account_of(wait);
	u64 weight = thread->accounts[account].last.weight;
	bool frozen = wait->flags & PERF_WAIT_FROZEN, was_frozen = weight == WALL_CLOCK_FROZEN;
	bool same;

	/* A sleeper that has not run was not asked for its call again. */
	if (account != WALL_RUNNING &&
	    (!still || account != WALL_ASLEEP || thread->seen != WALL_ASLEEP || sample ||
	     frozen != was_frozen))
		weight = weight_of(wait);

	same = still && account == thread->seen && weight == thread->accounts[account].last.weight;
	if (was_off && !same) {
		end_wait(ledger, &thread->accounts[thread->seen].last.detail);
		pay(ledger, thread, thread->seen, ledger->looked);
	}
	if (account == WALL_RUNNING)
		return;

	/* perf itself took its CPU at the last look. It has not run since, and was not walked. */
	if (!sample && account == WALL_RUNNABLE && thread->seen == WALL_RUNNING &&
	    wait->sleeps == thread->sleeps)
		sample = thread->accounts[WALL_RUNNING].last.sample;

	if (!still || sample)
		set_stack(thread, account, sample, wait->time);
	else if (account != thread->seen)
		set_stack(thread, account, thread->accounts[thread->seen].last.sample, wait->time);

	ledger->lacks_stack |= !still && !walked && wait->switches;
	thread->accounts[account].last.weight = weight;
	if (!same)
		thread->accounts[account].last.detail = detail_of(ledger, wait);
	if (wait->time < thread->young_until)
		claim(thread, account, wait->time - ledger->looked);
	else
		claim_all(thread, account);
}

/* What the scheduler says of a thread that is exiting. */
void wall_ledger__last_figures(struct wall_ledger *ledger, const struct perf_record_wait *wait,
			       bool in_scope)
{
	struct wall_thread *thread = find_thread(ledger, wait->tid);
	/* The last look may have come after its EXIT, when readers no longer know its name. */
	u64 until = min_t(u64, ledger->looked, wait->time);

	if (!thread || thread->time > wait->time || (thread->seen == WALL_UNSEEN && !in_scope))
		return;

	extend_sleep(thread, until);
	add_time(thread, wait);
	pay_timer_samples(ledger, thread, 0);
	end_wait(ledger, &thread->accounts[thread->seen].last.detail);
	if (thread->waker)
		pay(ledger, thread, WALL_ASLEEP, until);
	take_figures(thread, wait);
}

/* Once the word that @joined clears as it exits is known. */
static void settle_join(struct wall_ledger *ledger, struct wall_thread *joined)
{
	struct wall_thread *thread = find_thread(ledger, joined->joiner.tid);

	if (thread && thread->switches == joined->joiner.switches &&
	    joined->clear_child_tid == joined->joiner.address)
		thread->accounts[WALL_ASLEEP].last.weight =
			WALL_CLOCK_WEIGHT(WALL_CLOCK_ASLEEP, WAIT_JOIN);
	joined->joiner.tid = 0;
}

/* @walked: the kernel tried for a stack, though there may be no @sample. */
void wall_ledger__see(struct wall_ledger *ledger, const struct perf_record_wait *wait,
		      const union perf_event *sample, bool walked)
{
	struct wall_thread *thread = find_thread(ledger, wait->tid);

	if (thread) {
		extend_sleep(thread, ledger->looked);
		add_time(thread, wait);
	} else {
		thread = add_thread(ledger, wait->pid, wait->tid, wait->time);
		if (!thread)
			return;
	}

	pay_timer_samples(ledger, thread, unsampled_time(ledger, thread, wait->time));
	take_stack(ledger, thread, wait, sample, walked);
	take_figures(thread, wait);
	thread->clear_child_tid = wait->clear_child_tid ?: thread->clear_child_tid;
	thread->roll_call = ledger->roll_call;
	ledger->latest = max_t(u64, ledger->latest, wait->time);

	if (thread->joiner.tid && thread->clear_child_tid)
		settle_join(ledger, thread);
}

/*
 * Before each look. Readers have by now passed all that was written up to the last look but
 * one. A thread that no look has shown since, as while it exits, must not be paid before that.
 */
void wall_ledger__next_round(struct wall_ledger *ledger)
{
	ledger->earliest = ledger->next_earliest;
	ledger->next_earliest = max(ledger->latest, ledger->looked);
}

/* @tid was just seen waiting for the word at @address to stop being @other, perhaps a thread. */
void wall_ledger__check_join(struct wall_ledger *ledger, u32 tid, u64 address, u32 other)
{
	struct wall_thread *thread = find_thread(ledger, tid), *joined = find_thread(ledger, other);

	if (!thread || !joined || joined->pid != thread->pid)
		return;

	/* The kernel gives that word only once the other thread has run. */
	joined->joiner.tid = tid;
	joined->joiner.address = address;
	joined->joiner.switches = thread->switches;
	if (joined->clear_child_tid)
		settle_join(ledger, joined);
}

/*
 * Those that the last roll call missed have left the cgroup, or their EXIT was lost or is yet
 * to be read. So they are paid at a time before the rings were last read.
 */
void wall_ledger__drop_absent(struct wall_ledger *ledger)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&ledger->threads), entry, next, bucket) {
		struct wall_thread *thread = entry->pvalue;

		if (thread->roll_call != ledger->roll_call)
			wall_ledger__exit(ledger, thread->tid,
					  max(ledger->next_earliest, thread->exec_time + 1), false);
	}
}

/* Writes all that is owed, just after a roll call. */
void wall_ledger__settle(struct wall_ledger *ledger, bool drop)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	wall_ledger__drop_absent(ledger);
	hashmap__for_each_entry_safe((&ledger->threads), entry, next, bucket) {
		struct wall_thread *thread = entry->pvalue;

		pay_all(ledger, thread, thread->time);
		if (drop)
			drop_thread(ledger, thread);
	}

	if (drop)
		hashmap__clear(&ledger->threads);
}
