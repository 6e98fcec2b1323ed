// SPDX-License-Identifier: GPL-2.0
/*
 * Notes on mapped files, and what a reader does about them.
 *
 * The table of build ids knows files by their paths, but one path can be several
 * files: in two containers, or before and after a deploy. A note gives the build id
 * and the fate of one of them, by its device and inode. It is an entry of that table
 * with no cpumode, which older readers pass over.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/string.h>

#include "file-note.h"
#include "util/build-id.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/namespaces.h"
#include "util/symbol.h"

/* A @generation of 0 is not known, and matches any. */
struct dso_id dso_id__of_inode(u32 maj, u32 min, u64 ino, u64 generation)
{
	struct dso_id id = { .maj = maj, .min = min, .ino = ino, .ino_generation = generation };

	id.mmap2_valid = true;
	id.mmap2_ino_generation_valid = generation;
	return id;
}

/* Returns the length, or 0 if there is no note. It is text, and so has no byte order. */
size_t dso__format_note(struct dso *dso, char *note)
{
	const struct dso_id *id = dso__id(dso);
	int length;

	if (!dso__fate(dso))
		return 0;

	length = snprintf(note, FILE_NOTE_SIZE, "%u %u:%u %" PRIu64 " %" PRIu64 " %s",
			  dso__fate(dso), id->maj, id->min, id->ino, id->ino_generation,
			  dso__long_name(dso));
	return length < FILE_NOTE_SIZE ? length : 0;
}

int machine__read_file_note(struct machine *machine,
			    const struct perf_record_header_build_id *entry, const char *note)
{
	struct build_id bid = {};
	unsigned char fate;
	struct dso_id id;
	struct dso *dso;
	int path = 0;

	if (sscanf(note, "%hhu %u:%u %" SCNu64 " %" SCNu64 " %n", &fate, &id.maj, &id.min, &id.ino,
		   &id.ino_generation, &path) != 5 ||
	    note[path] != '/' || entry->size > BUILD_ID_SIZE)
		return -EINVAL;

	id = dso_id__of_inode(id.maj, id.min, id.ino, id.ino_generation);
	dso = machine__findnew_dso_id(machine, note + path, &id);
	if (!dso)
		return -ENOMEM;

	dso__set_fate(dso, fate);
	if (entry->size) {
		build_id__init(&bid, entry->data, entry->size);
		dso__set_build_id(dso, &bid);
		dso__set_header_build_id(dso, true);
	}

	dso__put(dso);
	return 0;
}

/* Whoever gives --symfs vouches for the files there. */
bool dso__is_lost(const struct dso *dso)
{
	return dso__fate(dso) >= FILE_NOT_COPIED && !symbol_conf.symfs[0];
}

/* For files that no build id can check. */
bool dso__refuses_source(const struct dso *dso, enum dso_binary_type type)
{
	if (dso__fate(dso) == FILE_COPY_ONLY && !symbol_conf.symfs[0])
		return type != DSO_BINARY_TYPE__BUILD_ID_CACHE;

	return dso__is_lost(dso);
}

static bool is_other_build(struct dso *dso, const char *path)
{
	struct build_id bid = {};

	return dso__has_build_id(dso) && dso__fate(dso) != FILE_COPY_ONLY &&
	       (filename__read_build_id(path, &bid) <= 0 || !dso__build_id_equal(dso, &bid));
}

/* This is asked for each sample, but loading the symbols has mostly settled it. */
bool dso__file_to_unwind(struct dso *dso, char *path, size_t size)
{
	enum dso_binary_type type = dso__binary_type(dso);

	if (type == DSO_BINARY_TYPE__BUILD_ID_CACHE)
		return dso__build_id_filename(dso, path, size, false);

	__symbol__join_symfs(path, size, dso__long_name(dso));
	if (dso__refuses_source(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO))
		return false;

	if (type == DSO_BINARY_TYPE__SYSTEM_PATH_DSO && !dso__is_displaced(dso) &&
	    dso__symtab_type(dso) != DSO_BINARY_TYPE__NOT_FOUND)
		return true;

	return !is_other_build(dso, path);
}

/*
 * Decides between a JIT's map at @live and its copy, whose name is left in @path, of
 * PATH_MAX bytes. Many runtimes are asked for a map after the recording, so a newer one wins.
 */
bool dso__use_copied_map(struct dso *dso, const char *live, char *path)
{
	struct stat of_copy, of_live;
	char copy[PATH_MAX];

	if (dso__fate(dso) != FILE_COPY_ONLY ||
	    !dso__build_id_filename(dso, copy, sizeof(copy), false) || stat(copy, &of_copy))
		return false;

	if (!nsinfo__stat(live, &of_live, dso__nsinfo(dso)) && of_live.st_mtime >= of_copy.st_mtime)
		return false;

	dso__set_nsinfo(dso, NULL);
	snprintf(path, PATH_MAX, "%s", copy);
	return true;
}

/* The process whose perf map this is the name of, or 0. */
pid_t jit_of_perf_map(const char *path)
{
	int pid, length = 0;

	if (sscanf(path, "/tmp/perf-%d.map%n", &pid, &length) != 1)
		return 0;

	return length && !path[length] && pid > 0 ? pid : 0;
}

/* Anybody may have put a FIFO or a link there. Files that never end have a size of 0. */
FILE *fopen_perf_map(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	FILE *file = NULL;
	struct stat st;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_size)
		file = fdopen(fd, "r");
	if (!file)
		close(fd);
	return file;
}

bool is_memfd(const char *name)
{
	return strstarts(name, "/memfd:");
}

/* A memfd that is known to be a program has a note. Any other is a JIT's memory. */
bool machine__is_jit_memfd(struct machine *machine, const char *name, const struct dso_id *id)
{
	struct dso *dso = is_memfd(name) ? machine__findnew_dso_id(machine, name, id) : NULL;
	bool jit = dso && !dso__fate(dso) && !dso__has_build_id(dso);

	dso__put(dso);
	return jit;
}
