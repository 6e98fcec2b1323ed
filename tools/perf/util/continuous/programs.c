// SPDX-License-Identifier: GPL-2.0
/*
 * The programs that are saved in the folder of perf record --continuous, and which files need them.
 */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "keep.h"
#include "util/build-id.h"
#include "util/names/file-note.h"
#include "util/util.h"

static size_t hash_id(long id, void *ctx __maybe_unused)
{
	return str_hash((char *)id);
}

static bool same_id(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((char *)a, (char *)b);
}

void keep__init_programs(struct keep *keep)
{
	hashmap__init(&keep->needs, hash_id, same_id, NULL);
}

void keep__exit_programs(struct keep *keep)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&keep->needs), entry, bucket)
		free((void *)entry->pkey);
	hashmap__clear(&keep->needs);
}

static void need(struct keep *keep, const char *id, long file)
{
	char *key = strdup(id), *old_key = NULL;
	long last = 0;

	hashmap__find(&keep->needs, id, &last);
	if (key && hashmap__set(&keep->needs, key, max(last, file), &old_key, NULL))
		old_key = key;
	free(old_key);
}

static void need_build_id(struct keep *keep, const struct build_id *bid, long file)
{
	char id[SBUILD_ID_SIZE];

	if (bid->size && build_id__snprintf(bid, id, sizeof(id)) > 0)
		need(keep, id, file);
}

/* For a table of build ids, with its notes. A copy is saved under its digest too. */
void keep__note_needs(struct keep *keep, const void *build_ids, size_t size, long file)
{
	union file_note_record record;
	struct build_id bid;

	for (size_t at = 0; size - at >= sizeof(record.entry); at += record.entry.header.size) {
		memset(&record, 0, sizeof(record));
		memcpy(&record, build_ids + at, min(size - at, sizeof(record) - 1));
		if (record.entry.header.size < sizeof(record.entry) ||
		    record.entry.header.size > size - at)
			break;

		build_id__init(&bid, record.entry.data,
			       min_t(size_t, record.entry.size, BUILD_ID_SIZE));
		need_build_id(keep, &bid, file);
		file_note__digest((char *)&record + sizeof(record.entry), &bid);
		need_build_id(keep, &bid, file);
	}
}

/* Calls @fn with each link in .build-id/, and the id that it stands for. Adds up the results. */
static u64 visit_programs(struct keep *keep, long file,
			  u64 (*fn)(struct keep *keep, char *link, const char *id, long file))
{
	char pattern[2 * PATH_MAX], id[SBUILD_ID_SIZE], *at = pattern;
	glob_t links;
	u64 sum = 0;

	if (!keep->programs)
		return 0;

	for (const char *letter = keep->programs; *letter && at < pattern + PATH_MAX; letter++)
		at += sprintf(at, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
	scnprintf(at, pattern + sizeof(pattern) - at, "/.build-id/?\?/*");
	if (glob(pattern, GLOB_NOSORT, NULL, &links))
		return 0;

	for (char **link = links.gl_pathv; *link; link++) {
		const char *rest = strrchr(*link, '/');

		scnprintf(id, sizeof(id), "%.2s%s", rest - 2, rest + 1);
		sum += fn(keep, *link, id, file);
	}

	globfree(&links);
	return sum;
}

static u64 note_needed(struct keep *keep, char *link __maybe_unused, const char *id, long file)
{
	need(keep, id, file);
	return 0;
}

/* For a file that was not finished, and so has no table to say which it needs. */
void keep__note_all_needed(struct keep *keep, long file)
{
	visit_programs(keep, file, note_needed);
}

/* nftw() passes nothing on to its callback. */
static u64 walked;

/* Each of a file's names counts for its share. */
static int add_size(const char *path __maybe_unused, const struct stat *info, int type,
		    struct FTW *where __maybe_unused)
{
	if (type != FTW_NS)
		walked += info->st_blocks * 512 / (type == FTW_F && info->st_nlink == 2 ? 2 : 1);
	return 0;
}

static u64 size_of(const char *folder)
{
	walked = 0;
	nftw(folder, add_size, 16, FTW_PHYS);
	return walked;
}

u64 keep__size_of_programs(struct keep *keep)
{
	return keep->programs ? size_of(keep->programs) : 0;
}

static time_t synced_until;

static int sync_if_changed(const char *path, const struct stat *info, int type,
			   struct FTW *where __maybe_unused)
{
	int fd;

	if ((type != FTW_F && type != FTW_D) || info->st_ctime < synced_until)
		return 0;

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	fsync(fd);
	close(fd);
	return 0;
}

/* One by one, since syncfs() would flush the files of the machine's real work too. */
void keep__sync_programs(struct keep *keep, time_t since)
{
	synced_until = since;
	if (keep->programs)
		nftw(keep->programs, sync_if_changed, 16, FTW_PHYS);
}

/* Also the folders above it, as far as they are empty. */
static void remove_parents(struct keep *keep, char *path)
{
	do {
		*strrchr(path, '/') = '\0';
	} while (strlen(path) > strlen(keep->programs) && !rmdir(path));
}

static u64 drop_if_unneeded(struct keep *keep, char *link, const char *id, long oldest_kept)
{
	char entry[PATH_MAX], *key = NULL;
	u64 size = 0;
	long last;

	/* No table lists it yet, so it is for the file that is being written. */
	if (!hashmap__find(&keep->needs, id, &last)) {
		need(keep, id, keep->newest + 1);
		return 0;
	}

	if (last >= oldest_kept)
		return 0;

	/* Whatever a link leads to, only an entry of this very cache is deleted. */
	if (realpath(link, entry) && strstarts(entry, keep->programs) &&
	    entry[strlen(keep->programs)] == '/' && !strcmp(strrchr(entry, '/') + 1, id)) {
		size = size_of(entry);
		rm_rf(entry);
		remove_parents(keep, entry);
	}

	unlink(link);
	remove_parents(keep, link);
	hashmap__delete(&keep->needs, id, &key, NULL);
	free(key);
	return size;
}

/* Returns about how many bytes that has freed. */
u64 keep__drop_programs(struct keep *keep, long oldest_kept)
{
	return visit_programs(keep, oldest_kept, drop_if_unneeded);
}
