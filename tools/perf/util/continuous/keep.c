// SPDX-License-Identifier: GPL-2.0
/*
 * --keep: deleting the oldest files of perf record --continuous.
 *
 * This is done just as a file ends. The one before it is finished then, and its header says
 * what it needs. The needs of this one are in perf's memory, and the next has none yet. So no
 * program can be deleted just after a file has found it there.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/list_sort.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "keep.h"
#include "util/debug.h"
#include "util/folder/member.h"
#include "util/names/keeper.h"
#include "util/path.h"
#include "util/periodic.h"
#include "util/strlist.h"

#define STAMP_DIGITS	16

struct kept_recording {
	struct list_head node;
	struct folder_member member;
	long number;
	u64 size, ended;
	char path[];
};

void keep__init(struct keep *keep)
{
	INIT_LIST_HEAD(&keep->files);
	keep__init_programs(keep);
}

static void forget(struct kept_recording *file)
{
	list_del(&file->node);
	free(file);
}

void keep__exit(struct keep *keep)
{
	while (!list_empty(&keep->files))
		forget(list_first_entry(&keep->files, struct kept_recording, node));
	keep__exit_programs(keep);
}

/* Is it named as perf names the files that it has ended? */
static bool has_our_name(const char *name)
{
	if (!strstarts(name, FOLDER_FILE "."))
		return false;

	name += strlen(FOLDER_FILE ".");
	name += strstarts(name, FOLDER_UNFINISHED) ? strlen(FOLDER_UNFINISHED) : 0;
	return strspn(name, "0123456789") == STAMP_DIGITS && !name[STAMP_DIGITS];
}

static void add_file(struct list_head *files, const char *path)
{
	struct kept_recording *file = calloc(1, sizeof(*file) + strlen(path) + 1);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat info;

	if (!file || fstat(fd, &info) || !S_ISREG(info.st_mode)) {
		free(file);
	} else {
		file->member.live_fd = -1;
		folder_member__peek(&file->member, fd);
		memcpy(file->path, path, strlen(path));
		file->size = info.st_blocks * 512;
		file->ended = file->member.to && file->member.to != ULLONG_MAX ? file->member.to :
			      (u64)info.st_mtime * NSEC_PER_SEC;
		list_add_tail(&file->node, files);
	}

	close(fd);
}

static void read_needs(struct keep *keep, const struct kept_recording *file)
{
	const struct perf_file_section *section = &file->member.build_ids;
	void *table = section->size && section->size < SZ_1G ? malloc(section->size) : NULL;
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);

	if (table && pread(fd, table, section->size, section->offset) == (ssize_t)section->size)
		keep__note_needs(keep, table, section->size, file->number);
	else
		keep__note_all_needed(keep, file->number);
	close(fd);
	free(table);
}

static int compare_ends(void *data __maybe_unused, const struct list_head *a,
			const struct list_head *b)
{
	return list_entry(a, struct kept_recording, node)->ended >
	       list_entry(b, struct kept_recording, node)->ended;
}

/* The user may have deleted files too. */
static void update_files(struct keep *keep)
{
	struct strlist *present = strlist__new(NULL, NULL);
	DIR *folder = present ? opendir(keep->folder) : NULL;
	struct kept_recording *file, *next;
	struct str_node *name;
	struct dirent *entry;
	char path[PATH_MAX];
	LIST_HEAD(new);

	while (folder && (entry = readdir(folder))) {
		path__join(path, sizeof(path), keep->folder, entry->d_name);
		if (has_our_name(entry->d_name))
			strlist__add(present, path);
	}

	if (folder) {
		list_for_each_entry_safe(file, next, &keep->files, node) {
			name = strlist__find(present, file->path);
			if (name)
				strlist__remove(present, name);
			else
				forget(file);
		}

		strlist__for_each_entry(name, present)
			add_file(&new, name->s);
		closedir(folder);
	}

	list_sort(NULL, &new, compare_ends);
	list_for_each_entry(file, &new, node) {
		file->number = ++keep->newest;
		read_needs(keep, file);
	}

	list_splice_tail(&new, &keep->files);
	strlist__delete(present);
}

static u64 size_of_files(struct keep *keep)
{
	struct kept_recording *file;
	char path[PATH_MAX];
	struct stat info;
	u64 size = 0;

	path__join(path, sizeof(path), keep->folder, FOLDER_FILE);
	size += stat(path, &info) ? 0 : info.st_blocks * 512;
	size += stat(keep->folder, &info) ? 0 : info.st_blocks * 512;
	list_for_each_entry(file, &keep->files, node)
		size += file->size;
	return size;
}

static long oldest_number(struct keep *keep)
{
	struct kept_recording *file = list_first_entry_or_null(&keep->files, typeof(*file), node);

	return file ? file->number : keep->newest + 1;
}

/* The newest file is never deleted. While perf @is_recording, that is the one that is ending. */
void keep__prune(struct keep *keep, bool is_recording)
{
	u64 now = clock__ns(CLOCK_REALTIME), size, next;
	struct kept_recording *oldest;
	static bool warned;

	update_files(keep);
	for (int i = 0; is_recording && i < 2; i++)
		keep__note_needs(keep, names__notes(i)->buf, names__notes(i)->len,
				 keep->newest + 1);

	keep__drop_programs(keep, oldest_number(keep));
	size = size_of_files(keep) + keep__size_of_programs(keep);

	/* There has to be room for the next file too, which is taken to be like the last. */
	next = is_recording && keep->held ? size - min(size, keep->held) : 0;
	while (!list_empty(&keep->files) && (is_recording || !list_is_singular(&keep->files))) {
		oldest = list_first_entry(&keep->files, struct kept_recording, node);
		if (!(keep->size && size + next > keep->size) &&
		    !(keep->age && oldest->ended + keep->age < now))
			break;

		unlink(oldest->path);
		size -= oldest->size;
		forget(oldest);
		if (keep__drop_programs(keep, oldest_number(keep)))
			size = size_of_files(keep) + keep__size_of_programs(keep);
	}

	keep->held = size;
	if (keep->size && size > keep->size && !warned)
		pr_warning("One file and its programs take %llu KiB, which is more than --keep allows.\n",
			   (unsigned long long)size / SZ_1K);
	warned |= keep->size && size > keep->size;
}
