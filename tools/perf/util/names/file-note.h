/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_FILE_NOTE_H
#define __PERF_NAMES_FILE_NOTE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <perf/event.h>

#include "util/dso.h"

struct feat_fd;
struct machine;
struct map;
struct symbol;

/* What became of a file. The numbers are in recordings, and perf no longer writes 1, 3 and 8. */
enum file_fate {
	FILE_UNNOTED	= 0,
	FILE_IN_PLACE	= 1,
	/* The build-id cache has a copy. */
	FILE_COPIED	= 2,
	/* Likewise, and the note's build id is no more than the name of that copy. */
	FILE_COPY_ONLY	= 3,
	/* It was not copied, but its build id or its digest is known. */
	FILE_ID_ONLY	= 4,

	/* From here on, nothing tells the file from another at its path. */
	FILE_NOT_COPIED	= 5,
	/* It was gone when perf looked. */
	FILE_MISSED	= 6,
	FILE_DENIED	= 7,
	FILE_NO_ROOM	= 8,
	FILE_REWRITTEN	= 9,
	/* Its file system did not answer. */
	FILE_STUCK	= 10,
	/* For all files that have no note. Its time is that of the clock on the wall. */
	FILE_OTHERS	= 11,
};

/* These are in recordings too. */
#define FILE_HAS_SYMTAB		1
/* No note will follow: on this JIT's map, or with FILE_OTHERS, on any file. */
#define FILE_IS_FINAL		2
/* A JIT's map is on its way to this version, and nothing says which lines it has yet. */
#define FILE_IS_CHANGING	4

/* What a file was, from the time @since on. */
struct file_version {
	u32 fate, flags;
	u64 since, size;
	struct build_id bid, digest;
	/* For a JIT's map: when its process began, by the clock on the wall. */
	u64 birth;
};

struct jit_lines {
	struct symbol **symbols;
	size_t nr;
};

struct file_note {
	struct file_version is;
	struct file_history *history;
	/* Each version of a program is a DSO of its own. Those of a JIT's map share one. */
	struct dso *dso;

	/* Which of this machine's files have been looked at, and were found to be this one. */
	u8 checked, found;
	/* Those that this version of a JIT's map has added. */
	struct jit_lines lines;
};

/* The notes on one inode, in the order of their times. */
struct file_history {
	struct file_history *next;
	/* The one that the inode's mappings lead to. */
	struct dso *first;
	struct file_note **notes;
	size_t nr;
	/* For a JIT's map: the version that the symbols are at, and what was read from /tmp. */
	struct file_note *shown;
	struct jit_lines live;
};

/* Room for any note. */
union file_note_record {
	struct perf_record_header_build_id entry;
	u64 room[PATH_MAX / sizeof(u64) + 8];
};

static inline enum file_fate dso__fate(const struct dso *dso)
{
	return dso__note(dso) ? dso__note(dso)->is.fate : FILE_UNNOTED;
}

static inline bool build_id__same(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

struct dso_id dso_id__of_inode(u32 maj, u32 min, u64 ino, u64 generation);
void build_id_record__init(union file_note_record *record, u16 cpumode, const struct build_id *bid,
			   const char *name);
void file_note_record__init(union file_note_record *record, const char *path,
			    const struct dso_id *id, const struct file_version *version);
void file_note__digest(const char *text, struct build_id *digest);
int machine__read_file_note(struct machine *machine,
			    const struct perf_record_header_build_id *entry, const char *text);
void machine__list_latest_builds(struct machine *machine);
int machine__write_file_notes(struct machine *machine, struct feat_fd *fd);
void machine__fprintf_copies(struct machine *machine, FILE *out);
void machine__retire_file_notes(struct machine *machine, struct file_history **retired);
void machine__forget_file_notes(struct machine *machine);
void file_histories__delete(struct file_history **list);

void map__follow_notes(struct map *map, u64 time);

bool is_memfd(const char *name);
bool machine__is_jit_memfd(struct machine *machine, const char *name, const struct dso_id *id);

/* How many of the notes are from @time or before. */
static inline size_t file_history__count(const struct file_history *history, u64 time)
{
	size_t low = 0, high = history->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (history->notes[middle]->is.since <= time)
			low = middle + 1;
		else
			high = middle;
	}

	return low;
}

/* The index of the note that holds at @time. The first also holds before its own. */
static inline size_t file_history__find(const struct file_history *history, u64 time)
{
	return file_history__count(history, max(time, history->notes[0]->is.since)) - 1;
}

#endif /* __PERF_NAMES_FILE_NOTE_H */
