// SPDX-License-Identifier: GPL-2.0
/* Reads the kernel stack of every thread from /proc, and prints how many ms that took. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void read_threads(int proc, const char *pid)
{
	char path[300], text[8192];
	struct dirent *thread;
	DIR *threads;

	snprintf(path, sizeof(path), "%s/task", pid);
	threads = fdopendir(openat(proc, path, O_RDONLY));
	while (threads && (thread = readdir(threads))) {
		int fd;

		if (!isdigit(thread->d_name[0]))
			continue;
		snprintf(path, sizeof(path), "%s/stack", thread->d_name);
		fd = openat(dirfd(threads), path, O_RDONLY);
		if (read(fd, text, sizeof(text)) < 0)
			perror(path);
		close(fd);
	}
	closedir(threads);
}

int main(void)
{
	DIR *proc = opendir("/proc");
	struct timespec start, end;
	struct dirent *process;

	clock_gettime(CLOCK_MONOTONIC, &start);
	while ((process = readdir(proc))) {
		if (isdigit(process->d_name[0]))
			read_threads(dirfd(proc), process->d_name);
	}
	clock_gettime(CLOCK_MONOTONIC, &end);

	printf("%.3f\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
	return 0;
}
