// SPDX-License-Identifier: GPL-2.0
/*
 * Copies in the build-id cache. Several perfs may write to it at once, and any may be killed.
 *
 *   PATH/DIGEST/elf     a copy, which .build-id/ has a link to as if DIGEST were a build id
 *   PATH/BUILD-ID/elf   another name of one such copy, for whoever knows only the build id
 *   .known/NNNN         a link that says which digest an inode had, to save reading it again
 *   .partial/           copies that are being made, each locked by its maker
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>
#include <linux/fs.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "digest.h"
#include "file-note.h"
#include "sources.h"
#include "store.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/util.h"

#define KNOWN_FILES	0x4000
/* A copy that nobody has locked, or written to for this long, has lost its maker. */
#define ORPHAN_SECONDS	2

static bool is_same_inode(const char *a, const char *b)
{
	struct stat of_a, of_b;

	return !stat(a, &of_a) && !stat(b, &of_b) && of_a.st_dev == of_b.st_dev &&
	       of_a.st_ino == of_b.st_ino;
}

/*
 * Removes the entry for @build_id if @file is better. An entry may be a hard link to a
 * program that has been overwritten since, or be the stripped twin of @file.
 */
void store__make_way(const char *build_id, const char *file)
{
	char link[PATH_MAX], entry[PATH_MAX], found[SBUILD_ID_SIZE] = "";
	struct build_id bid = {};

	if (!build_id_cache__linkname(build_id, link, sizeof(link)) || is_regular_file(link))
		return;

	path__join(entry, sizeof(entry), link, "elf");
	if (is_same_inode(entry, file))
		return;

	if (filename__read_build_id(entry, &bid) > 0)
		build_id__snprintf(&bid, found, sizeof(found));
	if (!strcmp(found, build_id) && (elf__has_symtab(entry) || !elf__has_symtab(file)))
		return;

	/* The link would keep the next from being made, but it may lead to debugging data. */
	unlink(entry);
	path__join(entry, sizeof(entry), link, "debug");
	if (access(entry, F_OK))
		unlink(link);
}

bool store__has(const struct build_id *digest, u64 size)
{
	char path[PATH_MAX];
	struct stat st;

	return !stat(cache__path(digest, path), &st) && (u64)st.st_size == size;
}

/* Makes the folder that @path is in. */
static int make_folder(char *path)
{
	char *slash = strrchr(path, '/');
	int err;

	*slash = '\0';
	err = mkdir_p(path, 0700) ? -errno : 0;
	*slash = '/';
	return err;
}

static char *known_path(u64 key, char *path)
{
	scnprintf(path, PATH_MAX, "%s/.known/%04x", buildid_dir, (u32)(key % KNOWN_FILES));
	return path;
}

bool store__recall(u64 key, struct build_id *digest)
{
	char path[PATH_MAX], text[80] = "", hex[SBUILD_ID_SIZE];
	u64 found;

	return readlink(known_path(key, path), text, sizeof(text) - 1) > 0 &&
	       sscanf(text, "%" SCNx64 " %40s", &found, hex) == 2 && found == key &&
	       digest__parse(digest, hex);
}

void store__remember(u64 key, const struct build_id *digest)
{
	char path[PATH_MAX], text[80];
	int length = snprintf(text, sizeof(text), "%" PRIx64 " ", key);

	build_id__snprintf(digest, text + length, sizeof(text) - length);
	unlink(known_path(key, path));
	if (make_folder(path) || symlink(text, path))
		pr_debug("Cannot make %s: %m\n", path);
}

/*
 * Brings @copy up to the first @size bytes of @fd, and takes what that adds from @room.
 * The recording may be on the same disk, so all copies together take half of it at most.
 */
int store__append(int copy, int fd, u64 size, struct store_room *room)
{
	off_t at = lseek(copy, 0, SEEK_END);
	u64 more = max_t(s64, size - at, 0), taken = __sync_add_and_fetch(&room->taken, more);
	struct statvfs fs;
	int err = 0;

	if (taken > room->limit)
		err = -EFBIG;
	else if (!fstatvfs(copy, &fs) && fs.f_blocks && more &&
		 (taken + more) / fs.f_frsize > fs.f_bavail)
		err = -ENOSPC;

	while (!err && (u64)at < size) {
		ssize_t sent = sendfile(copy, fd, &at, min_t(u64, size - at, SZ_1M));

		if (sent <= 0)
			err = sent ? -errno : -ENODATA;
	}

	if (err)
		__sync_sub_and_fetch(&room->taken, min(more, room->taken));
	return err;
}

/* Leaves the copy's name in @partial, of PATH_MAX bytes, and returns a descriptor with its lock. */
int store__copy(int fd, u64 size, struct store_room *room, char *partial)
{
	int copy, err;

	scnprintf(partial, PATH_MAX, "%s/.partial/XXXXXX", buildid_dir);
	err = make_folder(partial);
	copy = err ? -1 : mkstemp(partial);
	if (copy < 0)
		return err ?: -errno;

	/* A copy that shares its blocks takes no room. */
	flock(copy, LOCK_EX);
	err = ioctl(copy, FICLONE, fd) ? store__append(copy, fd, size, room) : 0;
	if (!err)
		return copy;

	unlink(partial);
	close(copy);
	return err;
}

/* Where the file @path goes under @id. A memfd's name is its owner's choice, and may have "..". */
static int entry_path(char *entry, const char *path, const char *id)
{
	size_t root = strlen(buildid_dir);

	if (scnprintf(entry, PATH_MAX, "%s%s", buildid_dir, path) + SBUILD_ID_SIZE + 8 > PATH_MAX)
		return -ENAMETOOLONG;
	if (is_memfd(path))
		strreplace(entry + root + 1, '/', '_');

	sprintf(entry + strlen(entry), "/%s/elf", id);
	return make_folder(entry);
}

static int link_entry(const char *entry, const char *id)
{
	char link[PATH_MAX], target[PATH_MAX];

	scnprintf(target, sizeof(target), "../..%s", entry + strlen(buildid_dir));
	*strrchr(target, '/') = '\0';
	build_id_cache__linkname(id, link, sizeof(link));
	unlink(link);
	return make_folder(link) ?: symlink(target, link) && errno != EEXIST ? -errno : 0;
}

/* Gives a whole copy its place. */
int store__add(const char *partial, const char *path, const struct build_id *digest)
{
	char id[SBUILD_ID_SIZE], entry[PATH_MAX];
	int err;

	build_id__snprintf(digest, id, sizeof(id));
	err = entry_path(entry, path, id);
	if (!err)
		err = rename(partial, entry) ? -errno : link_entry(entry, id);
	if (err)
		unlink(partial);
	return err;
}

/*
 * Makes @file the entry for @bid by a hard link, unless there is one as good, and adds its
 * debugging information. If @path leads to it in @nsi, as @at_path says, also its SDT events.
 */
void store__add_by_build_id(const char *file, const struct build_id *bid, const char *path,
			    bool at_path, struct nsinfo *nsi)
{
	char id[SBUILD_ID_SIZE], entry[PATH_MAX], *known_as;

	/* The entry may be a hard link to the program itself, which the next deploy would spoil. */
	build_id__snprintf(bid, id, sizeof(id));
	cache__path(bid, entry);
	if (at_path && !nsi && is_same_inode(entry, path) && !is_same_inode(entry, file))
		unlink(entry);

	store__make_way(id, file);
	if (!build_id_cache__cached(id) && (entry_path(entry, path, id) || link_entry(entry, id)))
		return;
	if (linkat(AT_FDCWD, file, AT_FDCWD, entry, AT_SYMLINK_FOLLOW) && access(entry, F_OK)) {
		store__make_way(id, file);
		return;
	}

	known_as = build_id_cache__origname(id);
	if (known_as)
		build_id_cache__add(id, file, at_path ? path : NULL, nsi, false, false, known_as,
				    NULL);
	free(known_as);
}

/* Removes what perfs that were killed have left of their copies. */
void store__sweep(void)
{
	static const char * const patterns[] = {
		".partial/*", "\\[kernel.kallsyms]/*/.kallsyms.??????",
	};
	glob_t found;

	for (size_t i = 0; !chdir(buildid_dir) && i < ARRAY_SIZE(patterns); i++) {
		if (glob(patterns[i], GLOB_NOSORT, NULL, &found))
			continue;

		for (char **path = found.gl_pathv; *path; path++) {
			int fd = open(*path, O_RDWR | O_CLOEXEC);
			struct stat st;

			if (!fstat(fd, &st) && !flock(fd, LOCK_EX | LOCK_NB) &&
			    st.st_mtime + ORPHAN_SECONDS <= time(NULL))
				unlink(*path);
			close(fd);
		}

		globfree(&found);
	}
}
