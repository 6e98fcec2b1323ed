// SPDX-License-Identifier: GPL-2.0
/*
 * Which of this machine's files may give names to a DSO.
 *
 * The very contents that ran always may. A build id vouches for another file only
 * where those had no symbols, since two builds can differ in nothing but their names.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "digest.h"
#include "file-note.h"
#include "sources.h"
#include "util/build-id.h"
#include "util/machine.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/symsrc.h"

#define IN_CACHE	1
#define AT_PATH		2

bool elf__has_symtab(const char *path)
{
	/* It is kept, as to delete a DSO takes a lock that the caller may hold. */
	static struct dso *dso;
	struct symsrc ss;
	bool has;

	dso = dso ?: dso__new("any file");
	if (!dso || symsrc__init(&ss, dso, path, DSO_BINARY_TYPE__BUILD_ID_CACHE))
		return false;

	has = symsrc__has_symtab(&ss);
	symsrc__destroy(&ss);
	return has;
}

/* Where the build-id cache has the file for @id. @path has PATH_MAX bytes. */
const char *cache__path(const struct build_id *id, char *path)
{
	char hex[SBUILD_ID_SIZE], link[PATH_MAX] = "";

	build_id__snprintf(id, hex, sizeof(hex));
	build_id_cache__linkname(hex, link, sizeof(link));
	path__join(path, PATH_MAX, link, "elf");
	return path;
}

static bool has_contents(const char *path, const struct file_version *version)
{
	int fd = is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct build_id digest;
	struct stat st;
	bool same;

	same = !fstat(fd, &st) && (u64)st.st_size == version->size &&
	       !fd__digest(fd, version->size, &digest) && build_id__same(&digest, &version->digest);
	close(fd);
	return same;
}

static bool has_build_id(const char *path, const struct build_id *wanted)
{
	struct build_id bid = {};

	return filename__read_build_id(path, &bid) > 0 && build_id__same(&bid, wanted);
}

static bool goes_by_build_id(const struct file_version *version)
{
	return version->bid.size &&
	       (!version->digest.size || !(version->flags & FILE_HAS_SYMTAB));
}

/* Is the cache's entry for the build id of more use than the one for the digest? */
static bool prefers_build_id(const struct file_version *version)
{
	char path[PATH_MAX];

	if (!version->bid.size)
		return false;
	if (!access(cache__path(&version->digest, path), R_OK))
		return goes_by_build_id(version) &&
		       has_build_id(cache__path(&version->bid, path), &version->bid) &&
		       elf__has_symtab(path);

	return goes_by_build_id(version) || symbol_conf.symfs[0] ||
	       has_contents(cache__path(&version->bid, path), version);
}

/* Under which the cache has its file, or its debugging information. NULL if there is none. */
const struct build_id *dso__id_in_cache(const struct dso *dso, bool is_debug)
{
	struct file_note *note = dso__note(dso);

	if (!note || !note->is.digest.size || is_debug)
		return dso__has_build_id(dso) ? dso__bid((struct dso *)dso) : NULL;

	if (!(note->checked & IN_CACHE) && prefers_build_id(&note->is))
		note->found |= IN_CACHE;
	note->checked |= IN_CACHE;
	return note->found & IN_CACHE ? &note->is.bid : &note->is.digest;
}

/* When the file at its path last changed, or 0 if that is another inode. */
static u64 ctime_of(struct dso *dso)
{
	struct stat st;

	if (stat(dso__long_name(dso), &st) || (u32)st.st_ino != (u32)dso__id(dso)->ino)
		return 0;

	return (u64)st.st_ctim.tv_sec * NSEC_PER_SEC + st.st_ctim.tv_nsec;
}

/* For a file that perf record did not get to see. */
static bool is_untouched(struct dso *dso, u64 since)
{
	u64 changed = ctime_of(dso);

	return changed && changed < since;
}

static bool is_at_its_path(struct dso *dso)
{
	struct dsos *dsos = dso__dsos(dso);
	u64 noted_from = dsos ? container_of(dsos, struct machine, dsos)->noted_from : 0;
	struct file_note *note = dso__note(dso);

	/* The files that perf inject makes of a jitdump are younger than the recording. */
	if (!note)
		return !noted_from || !dso__id(dso)->ino || dso__has_build_id(dso) ||
		       strstarts(dso__short_name(dso), "jitted-") || is_untouched(dso, noted_from);
	if (note->is.fate >= FILE_NOT_COPIED)
		return is_untouched(dso, noted_from);
	if (!note->is.digest.size)
		return true;

	if (!(note->checked & AT_PATH) && has_contents(dso__long_name(dso), &note->is))
		note->found |= AT_PATH;
	note->checked |= AT_PATH;
	return note->found & AT_PATH;
}

bool dso__was_overwritten(struct dso *dso)
{
	return ctime_of(dso) && !is_at_its_path(dso);
}

/* What is left is checked against the build id. Whoever gives --symfs vouches for its files. */
bool dso__refuses_source(const struct dso *dso, enum dso_binary_type type)
{
	const struct file_note *note = dso__note(dso);
	char link[PATH_MAX];

	if (symbol_conf.symfs[0] || type == DSO_BINARY_TYPE__BUILD_ID_CACHE ||
	    (note && goes_by_build_id(&note->is)))
		return false;

	/* This comes before the cache, and mostly there is no need to read all of the file. */
	if (note && type == DSO_BINARY_TYPE__DEBUGLINK &&
	    (!is_regular_file(dso__long_name(dso)) ||
	     filename__read_debuglink(dso__long_name(dso), link, sizeof(link))))
		return true;

	return !is_at_its_path((struct dso *)dso);
}

/* From the file at its path, if the recording gives it none. */
bool dso__may_take_build_id(const struct dso *dso)
{
	return (!dso__note(dso) || !dso__note(dso)->is.digest.size) &&
	       !dso__refuses_source(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO);
}

/* This is asked for each sample, but loading the symbols has mostly settled it. */
bool dso__file_to_unwind(struct dso *dso, char *path, size_t size)
{
	enum dso_binary_type type = dso__binary_type(dso);

	if (type == DSO_BINARY_TYPE__BUILD_ID_CACHE)
		return dso__build_id_filename(dso, path, size, false);

	__symbol__join_symfs(path, size, dso__long_name(dso));
	if (type == DSO_BINARY_TYPE__SYSTEM_PATH_DSO && !dso__note(dso) &&
	    dso__symtab_type(dso) != DSO_BINARY_TYPE__NOT_FOUND)
		return true;

	return !dso__refuses_source(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO) &&
	       (!dso__has_build_id(dso) || has_build_id(path, dso__bid(dso)));
}
