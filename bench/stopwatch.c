// SPDX-License-Identifier: GPL-2.0
/*
 * stopwatch COMMAND: runs COMMAND with this program appended as its workload. Prints,
 * in ms, the time until the workload, the time after it and the CPU time; then the
 * peak memory in KiB.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MARK_FD	9

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static double ms_of(struct timeval time)
{
	return time.tv_sec * 1e3 + time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
	double mark = now_ms(), start;
	struct rusage usage;
	int ends[2], status;
	char **command;

	if (argc == 1)
		return write(MARK_FD, &mark, sizeof(mark)) != sizeof(mark);

	command = calloc(argc + 1, sizeof(*command));
	memcpy(command, argv + 1, (argc - 1) * sizeof(*command));
	command[argc - 1] = realpath("/proc/self/exe", NULL);
	if (pipe(ends) || dup2(ends[1], MARK_FD) < 0)
		err(1, "pipe");

	start = now_ms();
	if (!vfork()) {
		execvp(command[0], command);
		_exit(127);
	}
	if (wait4(-1, &status, 0, &usage) < 0 || status || read(ends[0], &mark, sizeof(mark)) < 0)
		errx(1, "%s failed", command[0]);

	printf("%.3f %.3f %.3f %ld\n", mark - start, now_ms() - mark,
	       ms_of(usage.ru_utime) + ms_of(usage.ru_stime), usage.ru_maxrss);
	return 0;
}
