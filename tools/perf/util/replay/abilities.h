/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_ABILITIES_H
#define __PERF_REPLAY_ABILITIES_H

#include <stdbool.h>

/* What this kernel replays for this user, whatever the event. */
enum kernel_ability {
	KERNEL_TASKS,
	KERNEL_SLEEPING,
	KERNEL_SLEEPING_FRAMES,
	KERNEL_WAITS,
	KERNEL_WAITS_FRAMES,
	KERNEL_WAKERS,
	NR_KERNEL_ABILITIES
};

int kernel__check_paranoia(void);
int kernel__refuses(enum kernel_ability ability);
int kernel__refuses_frames(enum kernel_ability with, enum kernel_ability without);
bool kernel__knows_ioctl(unsigned long request);

#endif /* __PERF_REPLAY_ABILITIES_H */
