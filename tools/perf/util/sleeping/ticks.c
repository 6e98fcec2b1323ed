// SPDX-License-Identifier: GPL-2.0
/*
 * When to look at a target's threads. A thread whose work has a cycle would be seen
 * at the same point of it by every regular tick. And a tick that has to wait until
 * the thread gives up the CPU would always find it asleep.
 */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <api/fd/array.h>

#include "ticks.h"
#include "util/periodic.h"

/* perf's own list of x86's system calls hides the C library's. */
#if !defined(__NR_sched_setattr) && defined(__x86_64__)
#define __NR_sched_setattr	314
#define __NR_sched_getattr	315
#elif !defined(__NR_sched_setattr) && defined(__i386__)
#define __NR_sched_setattr	351
#define __NR_sched_getattr	352
#endif

#define SHORTEST_SLICE_NS	100000
/* In means. One gap in 3,000 would be longer. */
#define LONGEST_GAP		8

static double random_fraction(void)
{
	static unsigned short state[3];
	u64 seed;

	if (!state[0] && !state[1] && !state[2]) {
		seed = clock__ns(CLOCK_REALTIME);
		for (int i = 0; i < 3; i++)
			state[i] = seed >> 16 * i;
	}

	return erand48(state);
}

/*
 * Moves the one tick of each interval to another point in it. Steps of about the
 * golden ratio cover the interval more evenly than independent choices would.
 */
void ticks__shift(struct periodic *periodic)
{
	u64 interval = (u64)periodic->interval_ms * NSEC_PER_MSEC;
	double step = periodic->offset ? 0.593 + 0.05 * random_fraction() : random_fraction();

	if (interval)
		periodic->offset = (periodic->offset + (u64)(step * interval)) % interval;
}

/* The gap to the next tick. Any part of a thread's time, taken alone, has such gaps too. */
u64 ticks__memoryless(u64 mean_ns)
{
	return mean_ns * fmin(-log(1 - random_fraction()), LONGEST_GAP);
}

/* A task with a shorter slice preempts when it wakes. It gets no more of the CPU for that. */
static void wake_on_time(void)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr;

	prctl(PR_SET_TIMERSLACK, 1);
	if (syscall(__NR_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy)
		return;

	attr.runtime = SHORTEST_SLICE_NS;
	if (syscall(__NR_sched_setattr, 0, &attr, 0))
		pr_debug("Cannot shorten perf's time slice: %m\n");
}

static int ticks__start(struct ticks *ticks, struct fdarray *fds)
{
	ticks->started = true;
	ticks->epoll = epoll_create1(EPOLL_CLOEXEC);
	ticks->ready = calloc(fds->nr, sizeof(*ticks->ready));
	wake_on_time();

	for (int i = 0; ticks->ready && i < fds->nr; i++) {
		/* An event whose task has exited stays ready for ever. */
		bool once = !(fds->priv[i].flags & fdarray_flag__nonfilterable);
		struct epoll_event event = { .events = EPOLLIN | (once ? EPOLLET : 0) };

		if (epoll_ctl(ticks->epoll, EPOLL_CTL_ADD, fds->entries[i].fd, &event) &&
		    errno != EEXIST && errno != EPERM)
			return -1;
	}

	return ticks->ready ? 0 : -1;
}

/*
 * As fdarray__poll(), but also ends at @due, unless that is 0. There is a descriptor
 * for each thread and CPU, and polling them all at each tick would cost more than the
 * look does. So their revents are only set if this returns something other than 0.
 */
int ticks__poll(struct ticks *ticks, struct fdarray *fds, u64 due, int timeout_ms)
{
	struct pollfd all = { .events = POLLIN };
	struct timespec wait;
	u64 left, now;

	if (!due)
		return fdarray__poll(fds, timeout_ms);
	if (!ticks->started && ticks__start(ticks, fds)) {
		pr_err("Cannot watch the events: %m\n");
		return -1;
	}

	now = clock__ns(CLOCK_MONOTONIC);
	left = due > now ? due - now : 0;
	if (timeout_ms >= 0)
		left = min(left, (u64)timeout_ms * NSEC_PER_MSEC);

	all.fd = ticks->epoll;
	wait = (struct timespec){ left / NSEC_PER_SEC, left % NSEC_PER_SEC };
	if (!ppoll(&all, 1, &wait, NULL))
		return 0;

	epoll_wait(ticks->epoll, ticks->ready, fds->nr, 0);
	return fdarray__poll(fds, 0) ?: 1;
}

void ticks__exit(struct ticks *ticks)
{
	if (ticks->started)
		close(ticks->epoll);
	free(ticks->ready);
}
