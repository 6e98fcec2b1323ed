// SPDX-License-Identifier: GPL-2.0
/*
 * What /proc knows of open files. It is read without touching their file systems,
 * and not at all for a task that holds the lock which /proc would wait for.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "live.h"
#include "proc.h"
#include "util/stuck-task.h"

/* Older headers than the kernel that this needs lack these. pidfd_open() has one number. */
#define NR_PIDFD_OPEN		434
#define PIDFD_OF_THREAD		O_EXCL
#define GET_PID_FROM_PIDNS	_IOR(0xb7, 0x6, int)

FILE *waits_proc__fdinfo(u32 task, int fd)
{
	char path[64];

	if (task == WAITS_PROC_SELF)
		scnprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	else
		scnprintf(path, sizeof(path), "/proc/%u/fdinfo/%d", task, fd);
	return fopen(path, "re");
}

/* Reads the number after @key in an fdinfo. */
bool waits_proc__field(u32 task, int fd, const char *key, u64 *value)
{
	FILE *info = waits_proc__fdinfo(task, fd);
	bool found = false;
	char line[256];

	while (info && !found && fgets(line, sizeof(line), info)) {
		found = !strncmp(line, key, strlen(key));
		*value = strtoull(line + (found ? strlen(key) : 0), NULL, 0);
	}

	if (info)
		fclose(info);
	return found;
}

/* Returns what follows @key in @task's status, which no lock of the task holds up; or "". */
static const char *status_line(u32 task, const char *key)
{
	static char line[256];
	char path[64] = "/proc/self/status";
	const char *value = "";
	FILE *status;

	if (task != WAITS_PROC_SELF)
		scnprintf(path, sizeof(path), "/proc/%u/status", task);

	status = fopen(path, "re");
	while (status && !value[0] && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, key, strlen(key)))
			value = line + strlen(key);
	}

	if (status)
		fclose(status);
	return value;
}

/* NSpid has one number for each namespace from that of /proc down to ours. */
static bool proc_has_our_ids(void)
{
	static int same = -1;

	if (same < 0)
		same = !strchr(status_line(WAITS_PROC_SELF, "NSpid:\t"), '\t');
	return same;
}

/* The id by which /proc, which may be that of an outer namespace, knows @tid. 0 if it is gone. */
u32 waits_proc__id(u32 tid)
{
	u64 id = 0;
	int fd;

	if (proc_has_our_ids())
		return tid;

	fd = syscall(NR_PIDFD_OPEN, tid, PIDFD_OF_THREAD);
	if (fd < 0 || !waits_proc__field(WAITS_PROC_SELF, fd, "Pid:", &id) || id > INT_MAX)
		id = 0;
	close(fd);
	return id;
}

bool waits_proc__is_zombie(u32 tid)
{
	return status_line(waits_proc__id(tid), "State:\t")[0] == 'Z';
}

/* Apart from 32 and 33, which glibc keeps for itself. */
bool waits_proc__catches_signals(u32 tid)
{
	return strtoull(status_line(waits_proc__id(tid), "SigCgt:\t"), NULL, 16) & ~(3ULL << 31);
}

/* @tid's folder, if its links can be followed without waiting; or else 0. */
static u32 safe_task(u32 tid)
{
	u32 task = waits_proc__id(tid);

	return task && !stuck_task__blocks_links(task) ? task : 0;
}

int waits_proc__open_namespace(u32 tid, const char *kind)
{
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%u/ns/%s", safe_task(tid), kind);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Our id for what @tid's namespace calls @id. 0 if there is none, and -1 if that is unknown. */
u32 waits_proc__outer_id(u32 tid, u32 id)
{
	int fd = waits_proc__open_namespace(tid, "pid"), outer;

	if (fd < 0)
		return -1;

	outer = ioctl(fd, GET_PID_FROM_PIDNS, id);
	close(fd);
	return max(outer, 0);
}

const char *waits_live__path(struct waits_live *live, u32 tid, int fd)
{
	char link[64], path[PATH_MAX];
	ssize_t size;

	scnprintf(link, sizeof(link), "/proc/%u/fd/%d", safe_task(tid), fd);
	size = readlink(link, path, sizeof(path));
	return size > 0 ? waits__text(live->waits, "%.*s", (int)size, path) :
			  waits__text(live->waits, "descriptor %d", fd);
}

static void add_descriptor(struct waits_live *live, struct waits_descriptor descriptor,
			   const char *target)
{
	struct waits_descriptor *copy;

	if (!strncmp(target, "pipe:[", strlen("pipe:[")) ||
	    !strncmp(target, "socket:[", strlen("socket:[")))
		descriptor.ino = strtoull(strchr(target, '[') + 1, NULL, 10);
	else if (target[0] != '/')
		return;

	descriptor.is_socket = target[0] == 's';
	descriptor.is_fuse = !strcmp(strrchr(target, '/') ?: "", "/fuse");
	copy = waits__zalloc(live->waits, sizeof(*copy));
	*copy = descriptor;
	waits__append(live->waits, &live->descriptors->all, copy);
}

/* Returns whether @tid has any descriptor. */
static bool add_descriptors(struct waits_live *live, u32 pid, u32 tid)
{
	struct waits_descriptor descriptor = { .pid = pid, .task = waits_proc__id(tid) };
	char path[PATH_MAX];
	struct dirent *entry;
	bool any = false;
	ssize_t size;
	DIR *dir;

	scnprintf(path, sizeof(path), "/proc/%u/fd", descriptor.task);
	dir = opendir(path);
	while (dir && (entry = readdir(dir))) {
		if (entry->d_name[0] == '.')
			continue;

		/* Asked only now, since kernel threads, which are many, have no descriptors. */
		if (!any && stuck_task__blocks_links(descriptor.task)) {
			live->descriptors->incomplete = true;
			break;
		}

		any = true;
		descriptor.fd = atoi(entry->d_name);
		size = readlinkat(dirfd(dir), entry->d_name, path, sizeof(path) - 1);
		path[size > 0 ? size : 0] = '\0';
		add_descriptor(live, descriptor, path);
	}

	if (dir)
		closedir(dir);
	return any;
}

static int compare_inodes(const void *a, const void *b)
{
	const struct waits_descriptor *left = *(void **)a, *right = *(void **)b;

	return (left->ino > right->ino) - (left->ino < right->ino);
}

/* The one pass over all processes, which the first wait that needs it makes. */
struct waits_descriptors *waits_live__descriptors(struct waits_live *live)
{
	struct waits_array list = {};
	struct waits_listed *listed;

	if (live->descriptors)
		return live->descriptors;

	live->descriptors = waits__zalloc(live->waits, sizeof(*live->descriptors));
	live->holders_hidden = waits_live__list(live, 0, 0, &list);
	waits_array__for_each(&list, listed) {
		if (!add_descriptors(live, listed->pid, listed->pid) && listed->tid)
			add_descriptors(live, listed->pid, listed->tid);
	}

	if (live->descriptors->all.nr)
		qsort(live->descriptors->all.items, live->descriptors->all.nr, sizeof(void *),
		      compare_inodes);
	return live->descriptors;
}

void waits_descriptors__read_inodes(struct waits_descriptors *descriptors)
{
	struct waits_descriptor *file;

	waits_array__for_each(&descriptors->all, file) {
		if (file->ino || descriptors->has_inodes)
			break;
		if (!waits_proc__field(file->task, file->fd, "ino:", &file->file_ino))
			file->file_ino = 0;
	}

	descriptors->has_inodes = true;
}

/* Where in descriptors->all those of @ino start. */
size_t waits_descriptors__first(const struct waits_descriptors *descriptors, u64 ino)
{
	size_t low = 0, high = descriptors->all.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (((struct waits_descriptor *)descriptors->all.items[middle])->ino < ino)
			low = middle + 1;
		else
			high = middle;
	}

	return low;
}
