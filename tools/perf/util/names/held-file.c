// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the very file that a process has mapped, and holding on to it.
 *
 * Most mapped files are never sampled, and any may be on a server that does not
 * answer. So until the recording ends, no file system is asked anything: paths are
 * walked in the kernel's caches alone, and the grip is an O_PATH descriptor.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <linux/sizes.h>

#include "held-file.h"
#include "proc-pid.h"
#include "util/rlimit.h"
#include "util/stuck-task.h"

#define MAX_POOL_FILES	2048
#define MAX_POOL_BYTES	(4ULL * SZ_1G)
/* Closing one of these waits for an RCU grace period. */
#define MAX_CLONES	256

/* What may still be held. One thread at a time uses this file. */
struct hold_pool {
	long files;
	u64 bytes;
};

/* Files that are at their paths now must not crowd out those that are not. */
static struct hold_pool at_home, away;
static int clones;
static u64 root_mount;

const char *proc_fd(int fd, char *path)
{
	snprintf(path, PROC_FD_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

bool fd__is_elf(int fd)
{
	char path[PROC_FD_SIZE], magic[SELFMAG];
	struct stat st;
	bool elf;
	int file;

	/* The inode's number may have gone to a FIFO, which open() would wait for. */
	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return false;

	file = open(proc_fd(fd, path), O_RDONLY | O_CLOEXEC);
	elf = read(file, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
	close(file);
	return elf;
}

static void remember(struct held_file *file, const struct statx *st)
{
	file->found = true;
	file->size = st->stx_size;
	file->mtime = (struct timespec){ st->stx_mtime.tv_sec, st->stx_mtime.tv_nsec };
}

static int look_at(int fd, struct statx *st)
{
	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS | STATX_MNT_ID,
		     st);
}

/* After the workload was forked, which is to keep the limit that it was given. */
void held_files__set_limits(void)
{
	enum rlimit_action action = NO_CHANGE;
	struct rlimit limit;
	struct statx root;

	rlimit__increase_nofile(&action);
	getrlimit(RLIMIT_NOFILE, &limit);
	at_home.files = min_t(u64, limit.rlim_cur / 8, MAX_POOL_FILES);
	at_home.bytes = MAX_POOL_BYTES;
	away = at_home;

	/* Once perf has threads, growing the table of descriptors waits for an RCU grace period. */
	close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 2 * at_home.files));

	if (!statx(AT_FDCWD, "/", AT_STATX_DONT_SYNC, STATX_MNT_ID, &root))
		root_mount = root.stx_mnt_id;
}

static int open_under(int root, const char *path, bool may_wait)
{
	struct open_how how = {
		.flags		= O_PATH | O_CLOEXEC,
		.resolve	= RESOLVE_CACHED | (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT),
	};

	if (may_wait)
		return openat(root, path + (root != AT_FDCWD), O_PATH | O_CLOEXEC | O_NOFOLLOW);

	return syscall(__NR_openat2, root, path, &how, sizeof(how));
}

static int open_link(struct held_file *file, pid_t pid, const char *link)
{
	char path[96];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", proc_pid(pid), link);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == EPERM) && innermost_pid(pid))
		file->fate = FILE_DENIED;
	return fd;
}

static int open_in_root_of(struct held_file *file, pid_t pid, const char *path, bool may_wait)
{
	int fd, root = -1;

	if (pid > 0 && !stuck_task__blocks_links(pid))
		root = open_link(file, pid, "root");
	if (root < 0)
		return -1;

	fd = open_under(root, path, may_wait);
	close(root);
	return fd;
}

/* Records have the device of the superblock, which stat() hides on btrfs and overlayfs. */
static bool mount_is_on(pid_t pid, u64 mount, const struct dso_id *id)
{
	unsigned int major, minor;
	bool found = false;
	char path[64];
	FILE *mounts;
	u64 number;

	snprintf(path, sizeof(path), "/proc/%d/mountinfo", proc_pid(pid));
	mounts = fopen(path, "re");
	if (!mounts)
		return false;

	while (!found &&
	       fscanf(mounts, "%" SCNu64 " %*u %u:%u%*[^\n]", &number, &major, &minor) == 3)
		found = number == mount && major == id->maj && minor == id->min;

	fclose(mounts);
	return found;
}

/* How the way that led to a file may stand in for its device number. */
#define SAME_DEVICE	0
#define ANY_DEVICE	-1

/* Returns @fd if it is the file, and closes it if not. @viewer is one of the above, or a pid. */
static int check(const struct held_file *file, int fd, pid_t viewer)
{
	const struct dso_id *id = &file->id;
	struct statx st;

	if (fd < 0)
		return -1;

	/* Some file systems have more bits in st_ino than in the inode. */
	if (!look_at(fd, &st) && (u32)st.stx_ino == (u32)id->ino &&
	    ((st.stx_dev_major == id->maj && st.stx_dev_minor == id->min) || viewer == ANY_DEVICE ||
	     (viewer && (mount_is_on(viewer, st.stx_mnt_id, id) ||
			 mount_is_on(getpid(), st.stx_mnt_id, id)))))
		return fd;

	close(fd);
	return -1;
}

static int find_through(struct held_file *file, const struct mapper *mapper, bool may_wait)
{
	pid_t pid = mapper->pid;
	char link[64];
	int fd;

	if (pid <= 0 || !innermost_pid(pid))
		return -1;

	fd = check(file, open_in_root_of(file, pid, file->path, may_wait), pid);
	if (fd >= 0 || stuck_task__blocks_maps(pid))
		return fd;

	snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, mapper->start, mapper->end);
	fd = check(file, open_link(file, pid, link), ANY_DEVICE);

	/* That takes a capability, and this does not. */
	return fd >= 0 ? fd : check(file, open_link(file, pid, "exe"), ANY_DEVICE);
}

/* Sets @file->through. A process knows best, where snapshots of btrfs share inode numbers. */
static int find_file(struct held_file *file, const struct mapper *mappers, bool may_wait)
{
	int fd = check(file, open_under(AT_FDCWD, file->path, may_wait), SAME_DEVICE);
	pid_t through = 0;

	for (int i = 0; fd < 0 && i < NR_MAPPERS; i++) {
		through = mappers[i].pid;
		fd = find_through(file, &mappers[i], may_wait);
	}

	if (fd < 0) {
		through = 0;
		fd = check(file, open_under(AT_FDCWD, file->path, may_wait), getpid());
	}

	/* A short-lived process mostly has the root of the one that started it. */
	for (int i = 0; fd < 0 && i < NR_MAPPERS; i++) {
		enum file_fate fate = file->fate;

		through = mappers[i].parent;
		fd = check(file, open_in_root_of(file, through, file->path, may_wait), through);
		file->fate = fate;
	}

	file->through = fd < 0 ? 0 : through;
	return fd;
}

/* A descriptor would make umount fail, but not one on a mount of its own. */
static int off_its_mount(struct held_file *file, int fd, const struct statx *st)
{
	int clone = -1;

	if (st->stx_mnt_id != root_mount && clones < MAX_CLONES)
		clone = syscall(__NR_open_tree, fd, "",
				AT_EMPTY_PATH | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	if (clone < 0)
		return fd;

	close(fd);
	clones++;
	file->cloned = true;
	return clone;
}

/* Takes over @fd. */
static void hold(struct held_file *file, int fd, struct hold_pool *pool)
{
	struct statx st;

	file->fate = FILE_MISSED;
	if (!look_at(fd, &st))
		remember(file, &st);

	/* A memfd with anything but a program in it is a JIT's, and would only pin memory. */
	if (!file->found || !S_ISREG(st.stx_mode) || (is_memfd(file->path) && !fd__is_elf(fd))) {
		close(fd);
		return;
	}

	if (pool->files <= 0 || pool->bytes < st.stx_blocks * 512) {
		file->fate = FILE_NO_ROOM;
		close(fd);
		return;
	}

	file->fd = off_its_mount(file, fd, &st);
	file->pool = pool;
	file->bytes = st.stx_blocks * 512;
	pool->bytes -= file->bytes;
	pool->files--;
}

/* No inode says which file is meant, so a link or a mount must not lead perf to another. */
static int open_perf_map(pid_t pid, int folder, bool may_wait)
{
	struct open_how how = {
		.flags		= O_PATH | O_CLOEXEC,
		.resolve	= RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV,
	};
	char name[32];

	if (!may_wait)
		how.resolve |= RESOLVE_CACHED;

	snprintf(name, sizeof(name), "perf-%d.map", pid);
	return folder < 0 ? -1 : syscall(__NR_openat2, folder, name, &how, sizeof(how));
}

static void release_folder(struct held_file *file)
{
	if (file->folder < 0)
		return;

	close(file->folder);
	file->folder = -1;
	away.files++;
}

/* The folder is held until the map appears, which may be as the process exits. */
static bool catch_perf_map(struct held_file *file)
{
	pid_t inner_pid = innermost_pid(file->jit);
	int fd;

	file->inner_pid = inner_pid ?: file->inner_pid;
	if (file->folder < 0 && inner_pid && away.files > 0) {
		file->folder = open_in_root_of(file, file->jit, "/tmp", false);
		away.files -= file->folder >= 0;
	}

	fd = open_perf_map(file->inner_pid, file->folder, false);
	if (fd >= 0 || !inner_pid)
		release_folder(file);
	if (fd >= 0)
		hold(file, fd, &away);
	return file->found || !inner_pid;
}

/* Returns false if it is worth trying again later, even without another mapper. */
bool held_file__catch(struct held_file *file, const struct mapper *mappers)
{
	int fd;

	if (file->jit)
		return catch_perf_map(file);

	fd = find_file(file, mappers, false);
	if (fd >= 0)
		hold(file, fd, file->through ? &away : &at_home);
	return true;
}

/* A map may have been written anew, so the one that is held is the last resort. */
static int find_perf_map(struct held_file *file)
{
	pid_t inner_pid = innermost_pid(file->jit);
	int fd, folder = inner_pid ? open_in_root_of(file, file->jit, "/tmp", true) : -1;

	file->inner_pid = inner_pid ?: file->inner_pid;
	fd = open_perf_map(file->inner_pid, folder >= 0 ? folder : file->folder, true);
	close(folder);
	if (fd < 0 && file->fd >= 0)
		fd = dup(file->fd);
	if (fd >= 0)
		return fd;

	folder = open("/tmp", O_PATH | O_CLOEXEC);
	fd = open_perf_map(file->jit, folder, true);
	close(folder);
	return fd;
}

/* For a file that is needed, and so worth waiting for. Returns a new O_PATH descriptor, or -1. */
int held_file__open(struct held_file *file, const struct mapper *mappers)
{
	if (file->jit)
		return find_perf_map(file);

	return file->fd >= 0 ? dup(file->fd) : find_file(file, mappers, true);
}

/* It was written to, or its inode's number has gone to another file. */
bool held_file__has_changed(const struct held_file *file, int fd)
{
	char path[PROC_FD_SIZE];
	/* The kernel writes an int, though the ioctl's number says long. */
	u32 generation[2];
	struct statx st;
	bool reused;

	if (file->found && !look_at(fd, &st) &&
	    (st.stx_size != file->size || st.stx_mtime.tv_sec != file->mtime.tv_sec ||
	     st.stx_mtime.tv_nsec != file->mtime.tv_nsec))
		return true;

	if (!file->id.ino_generation)
		return false;

	fd = open(proc_fd(fd, path), O_RDONLY | O_CLOEXEC);
	reused = !ioctl(fd, FS_IOC_GETVERSION, generation) &&
		 generation[0] != (u32)file->id.ino_generation;
	close(fd);
	return reused;
}

/* What was written to it so far concerns only the recording that has just ended. */
void held_file__look_again(struct held_file *file)
{
	struct statx st;

	file->found = false;
	if (file->fd >= 0 && !look_at(file->fd, &st))
		remember(file, &st);
}

void held_file__release(struct held_file *file)
{
	release_folder(file);
	if (file->fd < 0)
		return;

	close(file->fd);
	file->fd = -1;
	file->pool->files++;
	file->pool->bytes += file->bytes;
	clones -= file->cloned;
}
