// SPDX-License-Identifier: GPL-2.0
/*
 * What /proc knows of a task. It is read without touching any other file system,
 * and not at all for a task that holds the lock which /proc would wait for.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "live.h"
#include "proc.h"
#include "util/stuck-task.h"

/* Older headers than the kernel that this needs lack these. The call has one number. */
#define NR_OPENAT2		437
#define LOOK_UP_IN_ROOT		0x10
#define LOOK_UP_CACHED		0x20
#define FIRST_PID_NAMESPACE	0xeffffffc
#define GET_PID_FROM_PIDNS	_IOR(0xb7, 0x6, int)

FILE *waits_proc__fdinfo(u32 task, int fd)
{
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%u/fdinfo/%d", task, fd);
	return fopen(path, "re");
}

/* Reads the number after @key in an fdinfo. */
bool waits_proc__field(u32 task, int fd, const char *key, u64 *value)
{
	char path[64], text[32];

	scnprintf(path, sizeof(path), "/proc/%u/fdinfo/%d", task, fd);
	if (!proc_field(path, key, text, sizeof(text)))
		return false;

	*value = strtoull(text, NULL, 0);
	return true;
}

bool waits_proc__is_zombie(u32 tid)
{
	char state[2];

	proc_status(tid, "State:", state, sizeof(state));
	return state[0] == 'Z';
}

/* Apart from 32 and 33, which glibc keeps for itself. */
bool waits_proc__catches_signals(u32 tid)
{
	char mask[40];

	proc_status(tid, "SigCgt:", mask, sizeof(mask));
	return strtoull(mask, NULL, 16) & ~(3ULL << 31);
}

/* @tid's folder, if its links can be followed without waiting; or else 0. */
u32 waits_proc__safe_task(u32 tid)
{
	u32 task = proc_pid(tid);

	return task && !stuck_task__blocks_links(tid) ? task : 0;
}

int waits_proc__open_namespace(u32 tid, const char *kind)
{
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%u/ns/%s", waits_proc__safe_task(tid), kind);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Its inode, or 0. */
u64 waits_proc__namespace(u32 tid, const char *kind)
{
	int fd = waits_proc__open_namespace(tid, kind);
	struct stat id = {};

	fstat(fd, &id);
	close(fd);
	return id.st_ino;
}

/* Then there are processes that the kernel does not even count for perf. */
bool waits_proc__in_container(void)
{
	struct stat own;

	return !stat("/proc/self/ns/pid", &own) && own.st_ino != FIRST_PID_NAMESPACE;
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

/* For memory that @tid has just used. Returns how many bytes were read. */
size_t waits_proc__peek(u32 tid, u64 address, void *to, size_t size)
{
	u32 task = waits_proc__safe_task(tid);
	char path[64];
	ssize_t done;
	int fd;

	if (!task || stuck_task__blocks_maps(tid))
		return 0;

	scnprintf(path, sizeof(path), "/proc/%u/mem", task);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	done = pread(fd, to, size, address);
	close(fd);
	return done > 0 ? done : 0;
}

/* What @path means to @tid, from its descriptor @folder. It has just looked that up itself. */
bool waits_proc__find_file(u32 tid, int folder, const char *path, struct statx *file)
{
	struct { u64 flags, mode, resolve; } how = { O_PATH | O_CLOEXEC, 0, LOOK_UP_CACHED };
	u32 task = waits_proc__safe_task(tid);
	char start[64];
	int from, fd;
	bool found;

	if (path[0] == '/' || folder == AT_FDCWD)
		scnprintf(start, sizeof(start), "/proc/%u/%s", task,
			  path[0] == '/' ? "root" : "cwd");
	else
		scnprintf(start, sizeof(start), "/proc/%u/fd/%d", task, folder);
	if (path[0] == '/')
		how.resolve |= LOOK_UP_IN_ROOT;

	from = open(start, O_PATH | O_CLOEXEC);
	fd = from < 0 ? -1 : syscall(NR_OPENAT2, from, path, &how, sizeof(how));
	found = !statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, file);
	close(fd);
	close(from);
	return found;
}

/* Its arguments with spaces between them, or NULL. This takes the process's mmap_lock. */
const char *waits_proc__command(struct waits *waits, u32 pid)
{
	char path[64], text[4096];
	ssize_t size;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%u/cmdline", proc_pid(pid));
	fd = open(path, O_RDONLY | O_CLOEXEC);
	size = read(fd, text, sizeof(text) - 1);
	close(fd);

	/* A title is padded to the length of the arguments that it has replaced. */
	while (size > 0 && (!text[size - 1] || text[size - 1] == ' '))
		size--;
	if (size <= 0)
		return NULL;

	text[size] = '\0';
	while (size--)
		text[size] = text[size] ?: ' ';
	return waits__intern(waits, text);
}

const char *waits_live__path(struct waits_live *live, u32 tid, int fd)
{
	char link[64], path[PATH_MAX];
	ssize_t size;

	scnprintf(link, sizeof(link), "/proc/%u/fd/%d", waits_proc__safe_task(tid), fd);
	size = readlink(link, path, sizeof(path));
	return size > 0 ? waits__text(live->waits, "%.*s", (int)size, path) :
			  waits__text(live->waits, "descriptor %d", fd);
}
