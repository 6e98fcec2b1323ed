// SPDX-License-Identifier: GPL-2.0
/*
 * When to look at a target's threads. A thread whose work has a cycle would be seen
 * at the same point of it by every regular tick.
 */
#include <math.h>
#include <stdlib.h>

#include "ticks.h"
#include "util/periodic.h"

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
