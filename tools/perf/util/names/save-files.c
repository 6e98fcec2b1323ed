// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a recording: which file each DSO was, and a copy in the build-id cache of
 * those that a reader would not find at their paths.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/string.h>

#include "keeper.h"
#include "save-files.h"
#include "util/build-id.h"
#include "util/copyfile.h"
#include "util/machine.h"
#include "util/namespaces.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/util.h"
#include "util/vdso.h"

int file_saver__start(struct file_saver *saver, struct keeper *keeper, struct machine *machine)
{
	saver->keeper = keeper;
	saver->machine = machine;
	saver->started = clock__ns(CLOCK_REALTIME);
	saver->copied = mmap(NULL, sizeof(*saver->copied), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (saver->copied == MAP_FAILED)
		return -errno;

	keeper__start(keeper);
	return 0;
}

static bool is_program(struct kept_file *file)
{
	int fd = held_file__open(&file->held, file->mappers);
	bool elf = fd >= 0 && fd__is_elf(fd);

	close(fd);
	return elf;
}

/*
 * Before the recording is read for hits, a memfd has to be known for a program, or it
 * is taken for a JIT's. If the recording will not be read, @all adds every file.
 */
void file_saver__add_dsos(struct file_saver *saver, bool all)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!saver->settled)
		return;

	hashmap__for_each_entry((&saver->keeper->files), entry, bucket) {
		struct kept_file *file = entry->pvalue;
		bool memfd = is_memfd(file->path);
		struct dso *dso;

		if (memfd ? !is_program(file) : !all)
			continue;

		dso = machine__findnew_dso_id(saver->machine, file->path, &file->held.id);
		if (dso && memfd)
			dso__set_fate(dso, FILE_MISSED);
		dso__put(dso);
	}
}

/*
 * Names one file of this machine. A perf map keeps its id as it grows, but only for
 * this recording: a later process with the same pid may write to the same inode.
 */
static void make_up_id(struct build_id *bid, const struct file_saver *saver,
		       const struct held_file *file, const struct statx *st)
{
	u64 facts[] = {
		str_hash(file->path), st->stx_dev_major, st->stx_dev_minor, st->stx_ino,
		st->stx_btime.tv_sec, st->stx_btime.tv_nsec,
		file->jit ? saver->started : st->stx_size,
		file->jit ? 0 : st->stx_mtime.tv_sec, file->jit ? 0 : st->stx_mtime.tv_nsec,
	};
	/* The steps of FNV-1a, on words and from three starts. */
	u64 sums[3] = { 1, 2, 3 };

	for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(facts); j++)
			sums[i] = (sums[i] ^ facts[j] ^ sums[i] >> 32) * 0x100000001b3ULL;
	}

	build_id__init(bid, (u8 *)sums, BUILD_ID_SIZE);
}

/* A memfd's name is its owner's choice, and with ".." in it would lead out of the cache. */
static void name_in_cache(char *name, const char *path)
{
	snprintf(name, PATH_MAX, "%s", path);
	if (is_memfd(path))
		strreplace(name + 1, '/', '_');
}

/* The copy is perf's own file, so it has no bit that would lend perf's rights to others. */
static bool copy_to_cache(struct file_saver *saver, const struct held_file *file,
			  const char *source, const struct statx *st, struct build_id *bid)
{
	char id[SBUILD_ID_SIZE], name[PATH_MAX], copy[PATH_MAX], *folder;
	bool copied;

	build_id__snprintf(bid, id, sizeof(id));
	folder = build_id_cache__linkname(id, NULL, 0);
	path__join(copy, sizeof(copy), folder ?: "", "elf");
	free(folder);

	copied = !access(copy, R_OK);
	if (copied && !file->jit)
		return true;
	if (*saver->copied + st->stx_size > saver->copy_limit)
		return false;

	name_in_cache(name, file->path);
	folder = build_id_cache__cachedir(id, name, NULL, false, false);
	if (!folder)
		return false;

	/* A newer copy of a perf map takes the place of the last. */
	if (!copied)
		*saver->copied += st->stx_size;
	path__join(copy, sizeof(copy), folder, "elf");
	unlink(copy);
	copied = !mkdir_p(folder, 0755) &&
		 !copyfile_mode(source, copy, (st->stx_mode & 0755) | 0400) &&
		 !build_id_cache__add(id, copy, copy, NULL, false, false, name, NULL);
	free(folder);
	return copied;
}

static bool is_at(const char *path, const struct statx *st)
{
	struct statx there;

	return !statx(AT_FDCWD, path, 0, STATX_INO, &there) && there.stx_ino == st->stx_ino &&
	       there.stx_dev_major == st->stx_dev_major && there.stx_dev_minor == st->stx_dev_minor;
}

static enum file_fate save_file(struct file_saver *saver, struct held_file *file, int fd,
				struct build_id *bid)
{
	char source[PROC_FD_SIZE];
	struct statx st = {};
	bool has_id;

	proc_fd(fd, source);
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &st) ||
	    !S_ISREG(st.stx_mode) || !st.stx_size)
		return FILE_UNNOTED;
	if (!file->jit && held_file__has_changed(file, fd))
		return FILE_REWRITTEN;

	has_id = !file->jit && filename__read_build_id(source, bid) > 0;
	if (!file->jit && is_at(file->path, &st))
		return FILE_IN_PLACE;
	if (has_id)
		return copy_to_cache(saver, file, source, &st, bid) ? FILE_COPIED : FILE_ID_ONLY;
	if (!file->jit && !fd__is_elf(fd))
		return access(source, R_OK) ? FILE_DENIED : FILE_UNNOTED;

	make_up_id(bid, saver, file, &st);
	if (copy_to_cache(saver, file, source, &st, bid))
		return FILE_COPY_ONLY;

	bid->size = 0;
	return file->jit ? FILE_UNNOTED : FILE_NOT_COPIED;
}

static int save_dso(struct dso *dso, void *data)
{
	struct file_saver *saver = data;
	const char *path = dso__long_name(dso);
	struct kept_file *file, unheard = {
		.held = { .path = path, .id = *dso__id(dso), .fd = -1, .folder = -1,
			  .jit = jit_of_perf_map(path), .fate = FILE_MISSED },
	};
	struct build_id bid = {};
	enum file_fate fate;
	int fd;

	if (!dso__hit(dso) || dso__kernel(dso) || dso__is_vdso(dso) || path[0] != '/' ||
	    (!unheard.held.jit && !unheard.held.id.ino))
		return 0;

	if (dso__nsinfo(dso))
		unheard.mappers[0].pid = nsinfo__pid(dso__nsinfo(dso));
	file = saver->settled ? keeper__find(saver->keeper, path, dso__id(dso)) : NULL;
	file = file ?: &unheard;

	fd = held_file__open(&file->held, file->mappers);
	fate = fd >= 0 ? save_file(saver, &file->held, fd, &bid) :
	       file->held.jit ? FILE_UNNOTED : file->held.fate;
	close(fd);
	if (!fate)
		return 0;

	dso__set_fate(dso, fate);
	if (bid.size)
		dso__set_build_id(dso, &bid);

	/* Files with debugging information are looked for where the file itself was. */
	dso__set_nsinfo(dso, fate == FILE_IN_PLACE ? NULL : nsinfo__new(file->held.through));
	return 0;
}

/* Once the hits are known, and before the table of build ids is written. */
void file_saver__save(struct file_saver *saver)
{
	if (saver->keeper)
		dsos__for_each_dso(&saver->machine->dsos, save_dso, saver);
}
