// SPDX-License-Identifier: GPL-2.0
/*
 * ping_pong alone|looks|wakers THOUSANDS: two processes hand a byte back and forth so many
 * times. Meanwhile this one looks at them every 10 ms, as --wall-clock does, with or without
 * asking for wakers. Prints the time that it took, in ms.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/perf_eh_frame.h>
#include <linux/perf_replay.h>

static double now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void play(long times)
{
	int there[2], back[2], first;
	char byte = 0;

	if (pipe(there) || pipe(back))
		err(1, "pipe");

	for (first = fork(); times--;) {
		if (first ? write(there[1], &byte, 1) + read(back[0], &byte, 1) != 2 :
			    read(there[0], &byte, 1) + write(back[1], &byte, 1) != 2)
			err(1, "ping-pong");
	}
	exit(0);
}

static void replay(int fd, unsigned int flags, pid_t pid)
{
	static uint64_t records[PERF_REPLAY_BATCH_MAX / sizeof(uint64_t)];
	struct perf_replay arg = {
		.size = sizeof(arg), .flags = flags, .pid = pid,
		.buf = (uintptr_t)records, .buf_size = sizeof(records),
	};

	while (arg.stage != PERF_REPLAY_STAGE_DONE) {
		if (ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg))
			err(1, "replay");
	}
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN,
	};
	unsigned int wakers = argc == 3 && !strcmp(argv[1], "wakers") ? PERF_REPLAY_WAKERS : 0;
	int fd = -1;
	double start;
	pid_t player;

	if (argc != 3)
		return 2;

	if (strcmp(argv[1], "alone")) {
		fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0);
		ioctl(fd, PERF_EVENT_IOC_EH_FRAME, 0);
	}

	start = now_ms();
	player = fork();
	if (!player)
		play(1000 * atol(argv[2]));

	while (!waitpid(player, NULL, fd < 0 ? 0 : WNOHANG)) {
		if (wakers)
			replay(fd, wakers, 0);
		replay(fd, PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS | PERF_REPLAY_BY_PID |
		       PERF_REPLAY_DESCENDANTS | wakers, player);
		usleep(10000);
	}

	printf("%.2f\n", now_ms() - start);
	return 0;
}
