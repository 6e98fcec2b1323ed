/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_FILE_NOTE_H
#define __PERF_NAMES_FILE_NOTE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "util/dso.h"

struct machine;
struct perf_record_header_build_id;

/* What became of a mapped file by the end of the recording. The numbers are in recordings. */
enum file_fate {
	FILE_UNNOTED	= 0,
	/* It is at its path, as perf sees that. */
	FILE_IN_PLACE	= 1,
	/* It is not, and the build-id cache has a copy. */
	FILE_COPIED	= 2,
	/* Likewise, but under an id that perf made up, as the file has none. */
	FILE_COPY_ONLY	= 3,
	/* Its build id is known, but it was not copied. */
	FILE_ID_ONLY	= 4,

	/* From here on, nothing tells the file from another at its path. */
	FILE_NOT_COPIED	= 5,
	/* Its processes had ended when perf looked. */
	FILE_MISSED	= 6,
	FILE_DENIED	= 7,
	/* perf could hold no more files. */
	FILE_NO_ROOM	= 8,
	FILE_REWRITTEN	= 9,
};

/* Of a note's name in the table of build ids. */
#define FILE_NOTE_SIZE	PATH_MAX

struct dso_id dso_id__of_inode(u32 maj, u32 min, u64 ino, u64 generation);
size_t dso__format_note(struct dso *dso, char *note);
int machine__read_file_note(struct machine *machine,
			    const struct perf_record_header_build_id *entry, const char *note);

static inline bool dso__is_displaced(const struct dso *dso)
{
	return dso__fate(dso) > FILE_IN_PLACE;
}

bool dso__is_lost(const struct dso *dso);
bool dso__refuses_source(const struct dso *dso, enum dso_binary_type type);
bool dso__file_to_unwind(struct dso *dso, char *path, size_t size);
bool dso__use_copied_map(struct dso *dso, const char *live, char *path);

pid_t jit_of_perf_map(const char *path);
FILE *fopen_perf_map(const char *path);

bool is_memfd(const char *name);
bool machine__is_jit_memfd(struct machine *machine, const char *name, const struct dso_id *id);

#endif /* __PERF_NAMES_FILE_NOTE_H */
