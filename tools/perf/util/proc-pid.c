// SPDX-License-Identifier: GPL-2.0
/*
 * After "unshare --pid --fork", /proc still numbers tasks as an outer namespace
 * does, while the kernel's records and system calls number them as perf's does.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "proc-pid.h"

/* MAX_PID_NS_LEVEL, and the outermost. */
#define MAX_LEVELS	33

#ifndef PIDFD_THREAD
#define PIDFD_THREAD	O_EXCL
#endif

/* How many namespaces perf's is below that of /proc. */
static int depth;

bool proc_field(const char *path, const char *label, char *value, size_t size)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	bool found = false;
	size_t room = 0;

	while (file && !found && getline(&line, &room, file) > 0)
		found = strstarts(line, label);

	snprintf(value, size, "%s", found ? skip_spaces(line + strlen(label)) : "");
	free(line);
	if (file)
		fclose(file);
	return found;
}

bool proc_status(pid_t pid, const char *label, char *value, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", proc_pid(pid));
	return proc_field(path, label, value, size);
}

const char *proc_cgroup(pid_t pid, const char *controller, char *name, size_t size)
{
	char path[64], *line = NULL, *controllers, *group, *one;
	size_t room = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/cgroup", proc_pid(pid));
	file = fopen(path, "re");
	name[0] = '\0';
	/* The line of cgroup2 comes last, and names no controller. */
	while (file && !name[0] && getline(&line, &room, file) > 0) {
		group = line;
		strsep(&group, ":");
		controllers = strsep(&group, ":");
		while (group && (one = strsep(&controllers, ","))) {
			if (!one[0] || !strcmp(one, controller))
				snprintf(name, size, "%.*s", (int)strcspn(group, "\n"), group);
		}
	}

	free(line);
	if (file)
		fclose(file);
	return name;
}

/* Reads the numbers on the line of @path that starts with @label, and returns their count. */
static int read_pids(const char *path, const char *label, pid_t *pids)
{
	char numbers[MAX_LEVELS * 12], *at = numbers;
	int nr = 0;

	proc_field(path, label, numbers, sizeof(numbers));
	while (*at && *at != '\n' && nr < MAX_LEVELS)
		pids[nr++] = strtol(at, &at, 10);

	return nr;
}

static int read_levels(pid_t in_proc, pid_t *pids)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", in_proc);
	return read_pids(path, "NSpid:", pids);
}

static void find_depth(void)
{
	pid_t pids[MAX_LEVELS];
	int levels = read_pids("/proc/self/status", "NSpid:", pids);

	depth = levels ? levels - 1 : 0;
}

static bool proc_is_own(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_depth);
	return !depth;
}

pid_t proc_pid(pid_t pid)
{
	pid_t pids[MAX_LEVELS];
	char path[64];
	int fd, nr;

	if (pid <= 0 || proc_is_own())
		return pid;

	fd = syscall(__NR_pidfd_open, pid, PIDFD_THREAD);
	if (fd < 0)
		return 0;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	nr = read_pids(path, "Pid:", pids);
	close(fd);
	return nr && pids[0] > 0 ? pids[0] : 0;
}

pid_t own_pid(pid_t in_proc)
{
	pid_t pids[MAX_LEVELS];

	if (in_proc <= 0 || proc_is_own())
		return in_proc;

	/* A namespace beside perf's has numbers at the same depth. */
	if (read_levels(in_proc, pids) <= depth || proc_pid(pids[depth]) != in_proc)
		return 0;

	return pids[depth];
}

pid_t innermost_pid(pid_t pid)
{
	pid_t pids[MAX_LEVELS];
	int levels = read_levels(proc_pid(pid), pids);

	if (levels)
		return pids[levels - 1];

	/* A kernel without pid namespaces has no such line. */
	return getpgid(pid) < 0 ? 0 : pid;
}

u64 process_birth(pid_t pid)
{
	unsigned long long ticks;
	struct timespec wall, up;
	char path[64], *text;
	const char *fields;
	bool known;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/stat", proc_pid(pid));
	if (filename__read_str(path, &text, &size))
		return 0;

	/* The start is the twentieth field after the name. */
	fields = strrchr(text, ')');
	for (int i = 0; fields && i < 20; i++)
		fields = strchr(fields + 1, ' ');
	known = fields;
	ticks = known ? strtoull(fields, NULL, 10) : 0;
	free(text);
	if (!known)
		return 0;

	clock_gettime(CLOCK_REALTIME, &wall);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return (u64)(wall.tv_sec - up.tv_sec) * NSEC_PER_SEC + wall.tv_nsec - up.tv_nsec +
	       ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

bool process_has_ended(pid_t pid)
{
	struct pollfd process = { .fd = syscall(__NR_pidfd_open, pid, 0), .events = POLLIN };
	bool ended = process.fd < 0 ? errno == ESRCH || errno == EINVAL : poll(&process, 1, 0) > 0;

	close(process.fd);
	return ended;
}
