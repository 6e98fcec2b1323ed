// SPDX-License-Identifier: GPL-2.0
/*
 * A look at a program that was sampled: what its contents are, and a copy of them.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "digest.h"
#include "look.h"
#include "sources.h"
#include "store.h"
#include "util/namespaces.h"
#include "util/periodic.h"
#include "util/symbol.h"

/* For a file that changes while it is read. */
#define MAX_TRIES	3

static u64 stamp_of(const struct statx *st)
{
	u64 words[] = {
		st->stx_dev_major, st->stx_dev_minor, st->stx_ino, st->stx_size,
		statx__ns(st->stx_btime), statx__ns(st->stx_mtime), statx__ns(st->stx_ctime),
	};

	return digest__of_words(words, ARRAY_SIZE(words));
}

static bool has_stamp(int fd, const char *path, u64 stamp)
{
	struct statx st;

	return !look__stat(fd, path, &st) && stamp_of(&st) == stamp;
}

/* Anybody may have emptied the cache since the last look. */
static bool is_settled(const struct sight *sight)
{
	return sight->is.fate != FILE_COPIED || store__has(&sight->is.digest, sight->is.size);
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static int copy(const struct look_setup *setup, struct look *look, int fd)
{
	const struct file_version *is = &look->sight.is;
	char partial[PATH_MAX];
	int err, copy = store__copy(fd, is->size, setup->room, partial);

	if (copy < 0)
		return copy;

	/* Another worker may have copied the same contents meanwhile. */
	err = has_stamp(fd, "", look->sight.stamp) ? 0 : -EAGAIN;
	if (err || store__has(&is->digest, is->size))
		unlink(partial);
	else
		err = store__add(partial, look->path, &is->digest);
	close(copy);
	return err;
}

/* Returns false if the file changed meanwhile. */
static bool identify(const struct look_setup *setup, struct look *look, int fd,
		     const struct statx *st)
{
	struct file_version *is = &look->sight.is;
	u64 stamp = stamp_of(st);
	char path[PROC_FD_SIZE];
	bool recalled;

	*is = (struct file_version){ .size = st->stx_size };
	look->sight.stamp = stamp;
	look->sight.mtime = statx__ns(st->stx_mtime);
	if (filename__read_build_id(proc_fd(fd, path), &is->bid) <= 0)
		is->bid.size = 0;
	if (!is->bid.size && !is_elf(fd))
		return has_stamp(fd, "", stamp);

	is->flags = elf__has_symtab(path) ? FILE_HAS_SYMTAB : 0;
	recalled = store__recall(stamp, &is->digest);
	look->err = is->size > max_t(u64, setup->copy_limit, DEFAULT_COPY_LIMIT) ? -EFBIG : 0;
	if (!recalled && !look->err && !(setup->no_copies && is->bid.size))
		look->err = fd__digest(fd, is->size, &is->digest);

	if (is->digest.size && !setup->no_copies)
		look->err = store__has(&is->digest, is->size) ? 0 : copy(setup, look, fd);
	if (!has_stamp(fd, "", stamp))
		return false;

	is->fate = is->bid.size || is->digest.size ? FILE_ID_ONLY : FILE_NOT_COPIED;
	if (!look->err && !setup->no_copies)
		is->fate = FILE_COPIED;

	/* Within the second of its last change, a file may change again and keep its times. */
	if (is->digest.size && !recalled && !setup->no_copies && st->stx_ctime.tv_sec != time(NULL))
		store__remember(stamp, &is->digest);
	return true;
}

/* For stock perf and the other tools. What is too large to copy gets a hard link, if it can. */
static void add_by_build_id(struct look *look, int fd)
{
	struct sight *sight = &look->sight;
	struct nsinfo *nsi = nsinfo__new(sight->through);
	bool apart = nsi && nsinfo__need_setns(nsi);
	char path[PATH_MAX];
	struct statx st;

	sight->at_home = !apart && has_stamp(AT_FDCWD, look->path, sight->stamp);
	if (sight->is.bid.size && sight->is.fate == FILE_COPIED)
		store__add_by_build_id(cache__path(&sight->is.digest, path), &sight->is.bid,
				       look->path, sight->at_home ||
				       (apart && !look__stat(fd, "", &st) && st.stx_nlink),
				       apart ? nsi : NULL);
	else if (sight->is.bid.size && look->err == -EFBIG && sight->at_home)
		store__add_by_build_id(proc_fd(fd, path), &sight->is.bid, look->path, true, NULL);
	nsinfo__put(nsi);
}

void look__at_program(const struct look_setup *setup, struct look *look)
{
	struct sight *sight = &look->sight;
	char path[PROC_FD_SIZE];
	int found, fd, tries = 0;
	struct statx st;
	u64 changed;

	if (sight->at_home && has_stamp(AT_FDCWD, look->path, sight->stamp) && is_settled(sight))
		return;

	found = look__find(look, &st, &changed);
	if (found >= 0 && stamp_of(&st) == sight->stamp && is_settled(sight)) {
		look->err = 0;
		close(found);
		return;
	}

	fd = found >= 0 && S_ISREG(st.stx_mode) ? open(proc_fd(found, path), O_RDONLY) : -1;
	if (fd < 0 && found >= 0)
		look->err = S_ISREG(st.stx_mode) ? -errno : 0;
	sight->is.fate = look->err == -EACCES ? FILE_DENIED : FILE_MISSED;
	look->err = 0;
	close(found);
	if (fd < 0)
		return;

	while (!identify(setup, look, fd, &st)) {
		if (++tries == MAX_TRIES || look__stat(fd, "", &st)) {
			sight->is.fate = FILE_REWRITTEN;
			look->err = 0;
			break;
		}
		if (changed && statx__ns(st.stx_mtime) != sight->mtime)
			changed = statx__ns(st.stx_ctime);
	}

	/* A time that is still to come is by some other clock. */
	sight->changed = 0;
	if (changed + NSEC_PER_SEC > setup->started && changed <= clock__ns(CLOCK_REALTIME))
		sight->changed = changed - look__wall_offset(setup, look);

	if (!setup->no_copies && sight->is.fate < FILE_NOT_COPIED)
		add_by_build_id(look, fd);
	close(fd);
}
