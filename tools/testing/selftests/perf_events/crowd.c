// SPDX-License-Identifier: GPL-2.0
/*
 * Idle processes for a profiler to find. Prints their pids, and returns once
 * they are ready; they stay until they are killed.
 *
 *   crowd PROCESSES THREADS MAPPINGS   a quarter of the mappings are executable
 *   crowd zombie                       the leader has exited, a thread lives on
 *   crowd files                        mappings with awkward names, made in .
 *   crowd chroot                       has moved its root to .
 *   crowd bpf                          holds BPF programs
 *   crowd tracing                      the same, and a tracing program with its trampoline
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf_programs.h"

#define BPF_PROGRAMS	20

static int ready[2];

static void *idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void start_thread(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	if (pthread_create(&thread, &attr, idle, NULL))
		errx(1, "no more threads");
}

/* Opened anew each time, so that no two mappings share a struct file. */
static void map_file(const char *path, int flags, int prot)
{
	int fd = open(path, flags, 0700);

	if (fd < 0 || mmap(NULL, 1, prot, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		err(1, "%.80s", path);
	close(fd);
}

static void map_new_code(const char *name)
{
	map_file(name, O_RDONLY | O_CREAT, PROT_READ | PROT_EXEC);
}

/* The path is PATH_MAX bytes long, counting its NUL. */
static void map_longest_path(void)
{
	char name[NAME_MAX + 1], cwd[PATH_MAX];
	size_t left;

	while ((left = PATH_MAX - 2 - strlen(getcwd(cwd, sizeof(cwd)))) > NAME_MAX) {
		snprintf(name, sizeof(name), "%0200d", 0);
		if (mkdir(name, 0700) || chdir(name))
			err(1, "mkdir");
	}

	memset(name, 'x', left);
	name[left] = '\0';
	map_new_code(name);
}

/* A kernel without CONFIG_ANON_VMA_NAME leaves it unnamed. */
static void map_named_memory(int flags)
{
	void *map = mmap(NULL, 1, PROT_READ | PROT_EXEC, flags | MAP_ANONYMOUS, -1, 0);

	prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, map, 1, "code cache");
}

static void load_programs(int traced)
{
	int fd = 0;

	for (int i = 0; fd >= 0 && i < BPF_PROGRAMS; i++)
		fd = load_plain_program();
	if (fd < 0 || (traced && trace_program(fd) < 0))
		err(1, "bpf");
}

static void furnish(int argc, char **argv)
{
	if (argc == 4) {
		for (int i = 0; i < atoi(argv[3]); i++)
			map_file("/proc/self/exe", O_RDONLY, PROT_READ | (i % 4 ? 0 : PROT_EXEC));
		for (int i = 1; i < atoi(argv[2]); i++)
			start_thread();
	} else if (!strcmp(argv[1], "zombie")) {
		start_thread();
	} else if (!strcmp(argv[1], "files")) {
		map_new_code("gone");
		unlink("gone");
		map_new_code("with some spaces");
		map_new_code("new\nline");
		mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		map_named_memory(MAP_PRIVATE);
		map_named_memory(MAP_SHARED);
		map_longest_path();
	} else if (!strcmp(argv[1], "bpf") || !strcmp(argv[1], "tracing")) {
		load_programs(!strcmp(argv[1], "tracing"));
	} else if (!strcmp(argv[1], "chroot") && !chroot(".")) {
		map_new_code("/inside");
	} else {
		errx(1, "cannot make '%s'", argv[1]);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2 && argc != 4)
		errx(2, "usage: crowd PROCESSES THREADS MAPPINGS | KIND");

	for (int i = 0; i < (argc == 4 ? atoi(argv[1]) : 1); i++) {
		pid_t child = pipe(ready) ? -1 : fork();
		char byte;

		if (!child) {
			furnish(argc, argv);
			close(STDOUT_FILENO);
			close(STDERR_FILENO);
			if (write(ready[1], "", 1) == 1 && strcmp(argv[1], "zombie"))
				idle(NULL);
			syscall(__NR_exit, 0);
		}

		close(ready[1]);
		if (child < 0 || read(ready[0], &byte, 1) != 1)
			errx(1, "process %d did not start", i);
		close(ready[0]);
		dprintf(STDOUT_FILENO, "%d\n", child);
	}

	return 0;
}
