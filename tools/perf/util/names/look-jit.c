// SPDX-License-Identifier: GPL-2.0
/*
 * A look at the perf map of a JIT that was sampled. While the runtime only appends to
 * it, one copy grows along, and keeps the digest that it was first saved under.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <linux/list.h>

#include "digest.h"
#include "jit-map.h"
#include "look.h"
#include "util/proc-pid.h"
#include "sources.h"
#include "store.h"
#include "util/namespaces.h"

/* A map that has grown, and still has this much of its old end, has not been written anew. */
#define OVERLAP		SZ_64K

/* A /tmp that is not perf's own. systemd empties a service's as soon as that has ended. */
struct held_tmp {
	struct list_head node;
	pid_t inner_pid;
	/* It has a watch for as long as it has no map. */
	int folder, watch, map;
};

static LIST_HEAD(held_tmps);
static int notices = -1;

/* No inode says which file is meant, so a link or a mount must not lead perf to another. */
static int open_map(int folder, pid_t pid, struct statx *st)
{
	char name[32], path[PROC_FD_SIZE];
	struct statx of_folder;
	int found, fd = -1;

	snprintf(name, sizeof(name), "perf-%d.map", pid);
	found = openat(folder, name, O_PATH | O_NOFOLLOW);
	if (found >= 0 && !look__stat(found, "", st) && S_ISREG(st->stx_mode) &&
	    !look__stat(folder, "", &of_folder) && of_folder.stx_mnt_id == st->stx_mnt_id)
		fd = open(proc_fd(found, path), O_RDONLY);
	close(found);
	return fd;
}

static int open_tmp_of(struct look *look, pid_t pid)
{
	int folder, root = look__open_link(look, pid, "root");
	char path[PATH_MAX] = "tmp";
	ssize_t length = readlinkat(root, "tmp", path, sizeof(path) - 1);

	if (length > 0)
		path[length] = '\0';
	folder = openat(root, path + strspn(path, "/"), O_PATH | O_DIRECTORY);
	close(root);
	return folder;
}

static bool is_own_tmp(int folder)
{
	struct statx its, own;

	return !look__stat(folder, "", &its) && !look__stat(AT_FDCWD, "/tmp/", &own) &&
	       its.stx_mnt_id == own.stx_mnt_id && its.stx_ino == own.stx_ino;
}

static struct held_tmp *find_held(int folder)
{
	struct held_tmp *held;

	list_for_each_entry(held, &held_tmps, node) {
		if (held->folder == folder)
			return held;
	}

	return NULL;
}

static bool hold(int folder, pid_t inner_pid)
{
	struct held_tmp *held = malloc(sizeof(*held));
	char path[PROC_FD_SIZE];

	if (!held)
		return false;

	notices = notices < 0 ? inotify_init1(IN_NONBLOCK) : notices;
	*held = (struct held_tmp){ .inner_pid = inner_pid, .folder = folder, .map = -1 };
	held->watch = inotify_add_watch(notices, proc_fd(folder, path), IN_CREATE | IN_MOVED_TO);
	list_add(&held->node, &held_tmps);
	return true;
}

/* The JITs that share a folder share its watch. */
static void unwatch(struct held_tmp *held)
{
	struct held_tmp *other;
	int watch = held->watch;

	held->watch = -1;
	list_for_each_entry(other, &held_tmps, node) {
		if (other->watch == watch)
			return;
	}

	inotify_rm_watch(notices, watch);
}

static void hold_latest_map(struct held_tmp *held)
{
	struct statx st;
	int map = open_map(held->folder, held->inner_pid, &st);

	if (map < 0)
		return;

	close(held->map);
	held->map = map;
	unwatch(held);
}

static void let_go(struct held_tmp *held)
{
	unwatch(held);
	close(held->map);
	list_del(&held->node);
	free(held);
}

/* Returns when @fd can be read. Meanwhile, it opens the maps that appear. */
void look__await(int fd)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { notices, POLLIN, 0 } };
	struct held_tmp *held;
	char events[SZ_4K];

	while (!fds[0].revents) {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0 || !fds[1].revents ||
		    read(notices, events, sizeof(events)) <= 0)
			continue;

		list_for_each_entry(held, &held_tmps, node) {
			if (held->map < 0)
				hold_latest_map(held);
		}
	}
}

/* A container's /tmp stays open until the process has ended, as its map may appear only then. */
static int find_map(struct look *look, bool ended, struct statx *st)
{
	struct sight *sight = &look->sight;
	struct held_tmp *held;
	struct nsinfo *nsi;
	int fd, folder;

	if (sight->holder != getpid()) {
		sight->folder = sight->at_home ? -1 : open_tmp_of(look, look->jit);
		nsi = sight->folder < 0 ? NULL : nsinfo__new(look->jit);
		sight->inner_pid = sight->inner_pid ?: innermost_pid(look->jit);
		sight->holder = 0;
		if (nsi && nsinfo__need_setns(nsi) && hold(sight->folder, sight->inner_pid))
			sight->holder = getpid();
		sight->at_home |= nsi && !sight->holder && is_own_tmp(sight->folder);
		nsinfo__put(nsi);
	}

	folder = open("/tmp", O_PATH | O_DIRECTORY);
	held = sight->holder ? find_held(sight->folder) : NULL;
	if (held) {
		hold_latest_map(held);
		fd = held->map < 0 || look__stat(held->map, "", st) ? -1 : dup(held->map);
	} else {
		fd = open_map(sight->at_home ? folder : sight->folder, sight->inner_pid, st);
	}
	if (fd < 0)
		fd = open_map(folder, look->jit, st);
	close(folder);

	if (ended && held)
		let_go(held);
	if (ended || !sight->holder) {
		close(sight->folder);
		sight->holder = 0;
	}
	return fd;
}

static bool agree(int copy, int fd, u64 from, u64 to)
{
	char ours[OVERLAP], theirs[OVERLAP];

	for (ssize_t length; from < to; from += length) {
		length = pread(copy, ours, min_t(u64, to - from, sizeof(ours)), from);
		if (length <= 0)
			return !length;
		if (pread(fd, theirs, length, from) != length || memcmp(ours, theirs, length))
			return false;
	}

	return true;
}

/* Returns -ESTALE if the map does not go on from that copy. The two agree up to @from. */
static int extend(const struct look_setup *setup, const struct build_id *digest, int fd, u64 from,
		  u64 size)
{
	char path[PATH_MAX];
	int err = -ESTALE, copy = digest->size ? open(cache__path(digest, path), O_RDWR) : -1;

	if (!flock(copy, LOCK_EX) && agree(copy, fd, from, size))
		err = store__append(copy, fd, size, setup->room);
	close(copy);
	return err;
}

static int save_anew(const struct look_setup *setup, struct look *look, int fd, u64 size,
		     struct build_id *digest)
{
	char partial[PATH_MAX];
	int err, copy;

	if (size > setup->copy_limit)
		return -EFBIG;

	err = fd__digest(fd, size, digest) ?: extend(setup, digest, fd, 0, size);
	if (err != -ESTALE)
		return err;

	copy = store__copy(fd, size, setup->room, partial);
	err = copy < 0 ? copy : store__add(partial, look->path, digest);
	close(copy);
	return err;
}

static bool is_one_line(int fd, u64 from, u64 to)
{
	char text[SZ_4K];
	ssize_t length = to - from < sizeof(text) ? pread(fd, text, to - from, from) : 0;

	return length > 0 && !memchr(text, '\n', length - 1);
}

/* A map that was written anew after its time was taken has given newer lines than that says. */
static u64 last_write(int fd, u64 mtime)
{
	struct statx now;

	return look__stat(fd, "", &now) ? mtime : statx__ns(now.stx_mtime);
}

/* Leaves in @changed from when on the version holds. */
static int save(const struct look_setup *setup, struct look *look, int fd, const struct statx *st)
{
	u64 inode[] = {
		st->stx_dev_major, st->stx_dev_minor, st->stx_ino, statx__ns(st->stx_btime),
	};
	u64 key = digest__of_words(inode, ARRAY_SIZE(inode)), mtime = statx__ns(st->stx_mtime);
	struct sight *sight = &look->sight;
	u64 size = st->stx_size, before = sight->is.size, written;
	struct build_id digest = sight->is.digest;
	bool grown = key == sight->stamp && size > before;
	char path[PATH_MAX];
	int err;

	if (key == sight->stamp && size == before && mtime == sight->mtime &&
	    !access(cache__path(&digest, path), F_OK))
		return 0;

	if (!digest.size)
		store__recall(key, &digest);
	err = extend(setup, &digest, fd, grown && before > OVERLAP ? before - OVERLAP : 0, size);
	if (err == -ESTALE) {
		grown = false;
		err = save_anew(setup, look, fd, size, &digest);
		if (!err)
			store__remember(key, &digest);
	}
	if (err)
		return err;

	/* The copy may also be of the lines from before that write. */
	written = grown ? mtime : last_write(fd, mtime);
	if (written != mtime && extend(setup, &digest, fd, 0, size))
		return -ENODATA;

	/* A map that is written on request may be far older than the samples before the next. */
	if (!grown && sight->mtime / 2 + mtime / 2 < setup->started)
		sight->changed = 1;
	else
		sight->changed = written - look__wall_offset(setup, look);

	sight->at_once = grown && is_one_line(fd, before, size);
	sight->is.fate = FILE_COPIED;
	sight->is.digest = digest;
	sight->is.size = size;
	sight->stamp = key;
	sight->mtime = mtime;
	return 0;
}

void look__at_jit_map(const struct look_setup *setup, struct look *look)
{
	struct file_version *is = &look->sight.is;
	bool ended = process_has_ended(look->jit);
	u64 forked = look->id.ino_generation;
	struct statx st;
	int fd, err = 0;

	is->birth = is->birth ?: process_birth(look->jit);
	if (!is->birth && forked)
		is->birth = forked + look__wall_offset(setup, look);
	is->fate = is->fate ?: FILE_ID_ONLY;
	look->sight.changed = 0;

	/* An earlier process with the same pid may have left its map behind. */
	fd = setup->no_copies ? -1 : find_map(look, ended, &st);
	if (fd >= 0 && st.stx_size && statx__ns(st.stx_mtime) + BIRTH_SLACK_NS >= is->birth)
		err = save(setup, look, fd, &st);
	close(fd);

	/* It was cut short while it was read, and the next look will see what became of it. */
	look->sight.unsettled = err == -ENODATA || (fd >= 0 && !st.stx_size);
	look->err = err == -ENODATA ? 0 : err;
	is->flags = ended && !err ? FILE_IS_FINAL : 0;
	look->jit_has_ended = ended;
}
