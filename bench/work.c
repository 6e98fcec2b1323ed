// SPDX-License-Identifier: GPL-2.0
/*
 * work spin|call FRAMES|mixed THOUSANDS: so many turns of a loop, or system calls, under
 * so many frames. "mixed" does a quarter of them under 60 frames, the rest under
 * none. Prints the CPU time that it took, in ns.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define __own_frame	__attribute__((__noipa__))

static int calls;

static __own_frame void turn(long times)
{
	while (times--) {
		if (calls)
			syscall(__NR_getppid);
		else
			asm volatile("");
	}
}

static __own_frame void deep(int frames, long times)
{
	if (frames)
		deep(frames - 1, times);
	else
		turn(times);
	asm volatile("");
}

int main(int argc, char **argv)
{
	struct timespec time;
	char filler[16384];
	long left, times;

	if (argc != 4)
		return 2;

	/* A DWARF sample copies only as much stack as there is. */
	memset(filler, 0, sizeof(filler));
	asm volatile("" : : "r"(filler) : "memory");

	calls = !strcmp(argv[1], "call");
	left = 1000 * atol(argv[3]);
	if (strcmp(argv[2], "mixed")) {
		deep(atoi(argv[2]), left);
	} else {
		/* Stretches of uneven length, so that no period falls into step with them. */
		for (long most = left / 4000; left > 0; left -= 4 * times) {
			times = 1 + rand() % most;
			turn(3 * times);
			deep(60, times);
		}
	}

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	printf("%lld\n", time.tv_sec * 1000000000LL + time.tv_nsec);
	return 0;
}
