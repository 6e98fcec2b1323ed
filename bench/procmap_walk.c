// SPDX-License-Identifier: GPL-2.0
/*
 * The least that a profiler can do on a stock kernel to learn what a replay of tasks and
 * mappings tells: list /proc, read each thread's comm, and ask PROCMAP_QUERY for each
 * executable mapping. It writes nothing. Prints the ms that it took, the threads and the maps.
 */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#include <linux/fs.h>

static long threads, maps;

static void read_names(int process)
{
	DIR *list = fdopendir(openat(process, "task", O_RDONLY));
	char path[NAME_MAX + sizeof("/comm")], comm[64];
	struct dirent *thread;

	while (list && (thread = readdir(list))) {
		int fd;

		if (!isdigit(thread->d_name[0]))
			continue;
		snprintf(path, sizeof(path), "%s/comm", thread->d_name);
		fd = openat(dirfd(list), path, O_RDONLY);
		threads += read(fd, comm, sizeof(comm)) > 0;
		close(fd);
	}
	if (list)
		closedir(list);
}

static void query_maps(int process)
{
	int fd = openat(process, "maps", O_RDONLY);
	char name[PATH_MAX];
	struct procmap_query query = {
		.size		= sizeof(query),
		.query_flags	= PROCMAP_QUERY_COVERING_OR_NEXT_VMA | PROCMAP_QUERY_VMA_EXECUTABLE,
		.vma_name_addr	= (uintptr_t)name,
		.vma_name_size	= sizeof(name),
	};

	for (; !ioctl(fd, PROCMAP_QUERY, &query); maps++) {
		query.query_addr = query.vma_end;
		query.vma_name_size = sizeof(name);
	}
	close(fd);
}

int main(void)
{
	DIR *proc = opendir("/proc");
	struct timespec start, end;
	struct dirent *entry;

	clock_gettime(CLOCK_MONOTONIC, &start);
	while ((entry = readdir(proc))) {
		int process;

		if (!isdigit(entry->d_name[0]))
			continue;
		process = openat(dirfd(proc), entry->d_name, O_RDONLY);
		read_names(process);
		query_maps(process);
		close(process);
	}
	clock_gettime(CLOCK_MONOTONIC, &end);

	printf("%.3f %ld %ld\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6,
	       threads, maps);
	return 0;
}
