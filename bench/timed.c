// SPDX-License-Identifier: GPL-2.0
/*
 * timed COMMAND: runs COMMAND with its output in the file "output". Prints its time and
 * its CPU time in ms, and its peak memory in KiB.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timeval start, time, cpu;
	struct rusage usage;
	int status;

	gettimeofday(&start, NULL);
	if (!fork()) {
		if (argc > 1 && freopen("output", "w", stdout))
			execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (wait4(-1, &status, 0, &usage) < 0 || status)
		errx(1, "the command failed");

	gettimeofday(&time, NULL);
	timersub(&time, &start, &time);
	timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
	printf("%.3f %.3f %ld\n", time.tv_sec * 1e3 + time.tv_usec / 1e3,
	       cpu.tv_sec * 1e3 + cpu.tv_usec / 1e3, usage.ru_maxrss);
	return 0;
}
