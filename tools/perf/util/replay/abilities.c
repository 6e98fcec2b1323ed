// SPDX-License-Identifier: GPL-2.0
/*
 * What the running kernel can do. An event's attr cannot change once it is open, so
 * each ability is tried beforehand, once, on an event of its own.
 */
#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/perf_replay.h>

#include "abilities.h"
#include "perf-sys.h"
#include "replay.h"
#include "util/debug.h"
#include "util/event.h"

static struct ability {
	u32 flags;
	bool kernel_frames, tried;
	int refusal;
} abilities[NR_KERNEL_ABILITIES] = {
	[KERNEL_TASKS]			= { .flags = PERF_REPLAY_TASKS },
	[KERNEL_SLEEPING]		= { .flags = PERF_REPLAY_SLEEPING },
	[KERNEL_SLEEPING_FRAMES]	= { .flags = PERF_REPLAY_SLEEPING, .kernel_frames = true },
	[KERNEL_WAITS]			= { .flags = PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS },
	[KERNEL_WAITS_FRAMES]		= { .flags = PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS,
					    .kernel_frames = true },
	[KERNEL_WAKERS]			= { .flags = PERF_REPLAY_WAKERS },
};

static int open_probe(u32 flags, bool kernel_frames)
{
	struct perf_event_attr attr = {
		.size				= sizeof(attr),
		.type				= PERF_TYPE_SOFTWARE,
		.config				= PERF_COUNT_SW_DUMMY,
		.sample_type			= PERF_SAMPLE_CALLCHAIN,
		.disabled			= 1,
		.comm				= !!(flags & PERF_REPLAY_TASKS),
		.exclude_kernel			= !kernel_frames,
		.exclude_callchain_kernel	= !kernel_frames,
	};

	return sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Debian's and Ubuntu's kernels have levels above 2, at which CAP_PERFMON is not enough. */
int kernel__check_paranoia(void)
{
	int level = perf_event_paranoid(), fd;

	if (level <= 2 || level == INT_MAX)
		return 0;

	fd = open_probe(0, false);
	if (fd >= 0)
		return close(fd);
	if (errno != EACCES)
		return 0;

	pr_err("kernel.perf_event_paranoid is %d, which refuses all events without CAP_SYS_ADMIN.\n"
	       "Run perf as root, or allow it with: sysctl kernel.perf_event_paranoid=2\n", level);
	return -EACCES;
}

static int try(u32 flags, bool kernel_frames)
{
	int fd = open_probe(flags, kernel_frames), refusal = 0;

	/* Where no event can be opened at all, opening the real one will say why. */
	if (fd < 0)
		return -EACCES;

	if (!replay__possible(fd, flags))
		refusal = errno == EACCES ? -EACCES : -EOPNOTSUPP;
	close(fd);
	return refusal;
}

/* Returns 0, -EACCES or -EOPNOTSUPP. */
int kernel__refuses(enum kernel_ability ability)
{
	struct ability *known = &abilities[ability];

	if (!known->tried)
		known->refusal = try(known->flags, known->kernel_frames);
	known->tried = true;
	return known->refusal;
}

/* The same for stacks @with kernel frames, but -EOPNOTSUPP if it has none even @without. */
int kernel__refuses_frames(enum kernel_ability with, enum kernel_ability without)
{
	return kernel__refuses(with) ? kernel__refuses(without) ?: -EACCES : 0;
}

/* For an ioctl that takes flags. One that gets as far as refusing them all is there. */
bool kernel__knows_ioctl(unsigned long request)
{
	int fd = open_probe(0, false);
	bool known = ioctl(fd, request, ~0UL) && errno == EINVAL;

	close(fd);
	return known;
}
