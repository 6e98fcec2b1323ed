// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the very file that a process has mapped. Any step may hang, so a worker does this.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>

#include "look.h"
#include "util/proc-pid.h"
#include "util/inject/query.h"
#include "util/periodic.h"
#include "util/stuck-task.h"

#define MAX_COMPARISONS	16

const char *proc_fd(int fd, char *path)
{
	snprintf(path, PROC_FD_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

/*
 * Of @path under @fd, or of @fd itself if that is empty. What is cached serves: that is what
 * the process got, and a file that turns out to be another may be on a dead mount.
 */
int look__stat(int fd, const char *path, struct statx *st)
{
	int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;

	return statx(fd, path, flags, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, st);
}

static int open_path(struct look *look, int folder, const char *path, int flags)
{
	int fd = openat(folder, path, O_PATH | O_CLOEXEC | flags);

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		look->err = -EACCES;
	return fd;
}

int look__open_link(struct look *look, pid_t pid, const char *link)
{
	char path[PATH_MAX];

	if (pid <= 0 || stuck_task__blocks_links(pid))
		return -1;

	snprintf(path, sizeof(path), "/proc/%d/%s", proc_pid(pid), link);
	return open_path(look, AT_FDCWD, path, 0);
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

/*
 * Returns @fd if it is the file, and closes it if not. @viewer has the mounts that it was
 * found under. It is 0 if @fd is known to be what the process has at the address.
 */
static int check(const struct look *look, int fd, pid_t viewer, struct statx *st)
{
	const struct dso_id *id = &look->id;

	/* Some file systems have more bits in st_ino than in the inode. */
	if (fd >= 0 && !look__stat(fd, "", st) && (u32)st->stx_ino == (u32)id->ino &&
	    ((st->stx_dev_major == id->maj && st->stx_dev_minor == id->min) || !viewer ||
	     mount_is_on(viewer, st->stx_mnt_id, id) || mount_is_on(getpid(), st->stx_mnt_id, id)))
		return fd;

	close(fd);
	return -1;
}

static int find_in_root(struct look *look, pid_t pid, struct statx *st)
{
	int root = look__open_link(look, pid, "root");
	int fd = root < 0 ? -1 : open_path(look, root, look->path + 1, O_NOFOLLOW);

	close(root);
	return check(look, fd, pid, st);
}

static int find_as_program(struct look *look, pid_t pid, struct statx *st)
{
	return check(look, look__open_link(look, pid, "exe"), pid, st);
}

static int find_by_address(struct look *look, pid_t pid, struct statx *st)
{
	int fd = look__open_link(look, pid, "map_files"), file = -1;
	char path[PROC_FD_SIZE];
	struct dirent *entry;
	u64 start, end;
	DIR *folder;

	folder = fd < 0 || stuck_task__blocks_maps(pid) ? NULL : opendir(proc_fd(fd, path));
	while (folder && file < 0 && (entry = readdir(folder))) {
		if (sscanf(entry->d_name, "%" SCNx64 "-%" SCNx64, &start, &end) == 2 &&
		    start <= look->address && look->address < end)
			file = open_path(look, fd, entry->d_name, 0);
	}

	if (folder)
		closedir(folder);
	close(fd);
	return check(look, file, 0, st);
}

/*
 * Returns an O_PATH descriptor, or -1. @changed is when the contents may last have changed,
 * by the clock on the wall. A process knows best, as snapshots of btrfs share inode numbers.
 */
int look__find(struct look *look, struct statx *st, u64 *changed)
{
	const pid_t *pids = look->pids, last_way = look->sight.through;
	const pid_t ways[] = { pids[LAST_HIT], pids[FIRST_HIT], last_way, pids[ITS_PARENT] };
	pid_t *through = &look->sight.through;
	int fd, err = 0;

	/* Nobody can write to a program while it runs, whatever its times say. */
	*changed = 0;
	*through = pids[FIRST_HIT];
	fd = find_as_program(look, *through, st);
	if (fd >= 0)
		return fd;

	/* A short-lived process mostly has the root of the one that started it. */
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(ways); i++) {
		*through = ways[i];
		fd = i && ways[i] == ways[i - 1] ? -1 : find_in_root(look, *through, st);
		if (fd >= 0 || i)
			continue;

		/* The first of these takes a capability. */
		fd = find_by_address(look, *through, st);
		fd = fd >= 0 ? fd : find_as_program(look, *through, st);
		err = look->err;
	}

	if (fd < 0) {
		look->err = err;
		*through = 0;
		fd = check(look, open_path(look, AT_FDCWD, look->path, O_NOFOLLOW), getpid(), st);
	}

	/* To delete a file moves its ctime, but after that nobody writes to it. */
	if (fd >= 0)
		*changed = statx__ns(st->stx_nlink ? st->stx_ctime : st->stx_mtime);
	return fd;
}

/*
 * No call reads the clock of the samples, but an event's own ring is a mapping that the event
 * gets a record of. Returns by how much *@offset may be too large, or UINT64_MAX.
 */
static u64 compare_clocks(int fd, s64 *offset)
{
	u64 before = clock__ns(CLOCK_REALTIME), after, doubt = UINT64_MAX;
	struct perf_event_mmap_page *ring;

	ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	after = clock__ns(CLOCK_REALTIME);
	if (ring == MAP_FAILED)
		return doubt;

	if (ring->data_head) {
		*offset = after - ((u64 *)((void *)ring + page_size + ring->data_head))[-1];
		doubt = after - before;
	}
	munmap(ring, 2 * page_size);
	return doubt;
}

/* How far the clock on the wall is ahead of that of the samples. */
s64 look__wall_offset(const struct look_setup *setup, const struct look *look)
{
	struct perf_event_attr attr = {
		.sample_type	= PERF_SAMPLE_TIME,
		.sample_id_all	= 1,
		.mmap_data	= 1,
		.use_clockid	= setup->attr.use_clockid,
		.clockid	= setup->attr.clockid,
	};
	static u64 measured_at;
	static s64 offset;
	u64 now = clock__ns(CLOCK_REALTIME), least = UINT64_MAX;
	int fd;

	if (now - measured_at < NSEC_PER_SEC)
		return offset;

	fd = inject_query__open(&attr, 0, -1);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	offset = now - look->time;

	/* If this is preempted, a change of a file seems to have come that much earlier. */
	for (int tries = 0; tries < MAX_COMPARISONS && least > NSEC_PER_MSEC; tries++) {
		s64 found = 0;
		u64 doubt = compare_clocks(fd, &found);

		if (doubt < least) {
			least = doubt;
			offset = found;
			measured_at = now;
		}
	}

	close(fd);
	return offset;
}
