// SPDX-License-Identifier: GPL-2.0
/*
 * Waking perf record on time. A look at the target that has to wait until a thread gives
 * up the CPU would always find it asleep.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <api/fd/array.h>
#include <linux/kernel.h>

#include "wait.h"
#include "util/debug.h"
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

static int record_wait__start(struct record_wait *state, struct fdarray *fds)
{
	state->started = true;
	state->epoll = epoll_create1(EPOLL_CLOEXEC);
	state->ready = calloc(fds->nr, sizeof(*state->ready));
	wake_on_time();

	for (int i = 0; state->ready && i < fds->nr; i++) {
		/* An event whose task has exited stays ready for ever. */
		bool once = !(fds->priv[i].flags & fdarray_flag__nonfilterable);
		struct epoll_event event = { .events = EPOLLIN | (once ? EPOLLET : 0) };

		if (epoll_ctl(state->epoll, EPOLL_CTL_ADD, fds->entries[i].fd, &event) &&
		    errno != EEXIST && errno != EPERM)
			return -1;
	}

	return state->ready ? 0 : -1;
}

/*
 * As fdarray__poll(), but also ends at @due, unless that is 0. There is a descriptor
 * for each thread and CPU, and polling them all at each tick would cost more than the
 * look does. So their revents are only set if this returns something other than 0.
 */
int record_wait__poll(struct record_wait *state, struct fdarray *fds, u64 due, int timeout_ms)
{
	struct pollfd all = { .events = POLLIN };
	struct timespec wait;
	u64 left, now;

	if (!due)
		return fdarray__poll(fds, timeout_ms);
	if (!state->started && record_wait__start(state, fds)) {
		pr_err("Cannot watch the events: %m\n");
		return -1;
	}

	now = clock__ns(CLOCK_MONOTONIC);
	left = due > now ? due - now : 0;
	if (timeout_ms >= 0)
		left = min(left, (u64)timeout_ms * NSEC_PER_MSEC);

	all.fd = state->epoll;
	wait = (struct timespec){ left / NSEC_PER_SEC, left % NSEC_PER_SEC };
	if (!ppoll(&all, 1, &wait, NULL))
		return 0;

	epoll_wait(state->epoll, state->ready, fds->nr, 0);
	return fdarray__poll(fds, 0) ?: 1;
}

void record_wait__exit(struct record_wait *state)
{
	if (state->started)
		close(state->epoll);
	free(state->ready);
}
