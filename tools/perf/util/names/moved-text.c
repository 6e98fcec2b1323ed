// SPDX-License-Identifier: GPL-2.0
/*
 * Some loaders copy a program's code to huge pages, and map those where the code was.
 * The records then show anonymous memory in a hole of the file's segment.
 *
 * No record says that memory was unmapped, so a JIT that got the addresses of a closed
 * library looks the same. A hole is therefore mended only where the file is sure to be
 * mapped still: it is the program itself, or a replay has just shown it next to the hole.
 */
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "file-note.h"
#include "moved-text.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/thread.h"

static bool is_anonymous(struct map *map)
{
	return map__mapping_type(map) == MAPPING_TYPE__IDENTITY;
}

static bool is_code_of_file(struct map *map)
{
	return map__prot(map) & PROT_EXEC && !is_anonymous(map) && dso__id(map__dso(map))->ino;
}

/* What a JIT says about its own memory comes first. */
static bool has_jit_symbols(struct map *map, u64 time)
{
	struct rb_node *node;
	struct symbol *sym;

	map__follow_notes(map, time);
	if (!(map__prot(map) & PROT_EXEC) || map__load(map))
		return false;

	symbols__for_each_entry(dso__symbols(map__dso(map)), sym, node) {
		if (sym->start < map__end(map) && sym->end > map__start(map))
			return true;
	}

	return false;
}

struct file_range {
	u64 start, end;
};

static int segment_holds(u64 addr __maybe_unused, u64 size, u64 offset, void *data)
{
	const struct file_range *range = data;

	return range->start < range->end && round_down(offset, SZ_4K) <= range->start &&
	       range->end <= round_up(offset + size, SZ_4K);
}

/* Maps the file of @piece over @hole as well, if one of its segments reaches over both. */
static bool mend(struct thread *thread, struct map *piece, struct map *hole, u64 time)
{
	struct file_range both = {
		.start	= map__dso_map_ip(piece, min(map__start(piece), map__start(hole))),
		.end	= map__dso_map_ip(piece, max(map__end(piece), map__end(hole))),
	};
	struct dso *dso = map__dso(piece);
	struct map *patch;
	bool fits;
	int fd;

	if (!dso__data_get_fd(dso, maps__machine(thread__maps(thread)), &fd))
		return false;

	fits = file__read_maps(fd, true, segment_holds, &both, NULL) > 0;
	dso__data_put_fd(dso);
	patch = fits && !has_jit_symbols(hole, time) ? map__clone(piece) : NULL;
	if (!patch)
		return false;

	map__set_pgoff(patch, map__dso_map_ip(piece, map__start(hole)));
	map__set_start(patch, map__start(hole));
	map__set_end(patch, map__end(hole));
	fits = !thread__insert_map(thread, patch);
	map__put(patch);
	return fits;
}

/* For each mapping that is about to be inserted. Returns true if it has been dealt with. */
bool thread__mend_text(struct thread *thread, struct map *map, u64 time)
{
	struct text_history *history = thread__text_history(thread);
	/* The records of a replay come in the order of their addresses, and all at one time. */
	bool adjoins = history->last_end == map__start(map) && history->last_time == time;
	bool mended = false;
	struct map *before;

	history->last_end = map__end(map);
	history->last_time = time;
	if (history->after_exec && is_code_of_file(map)) {
		history->after_exec = false;
		history->program_start = map__start(map);
		history->program_end = map__end(map);
	}

	if (is_anonymous(map) && map__start(map) >= history->program_start &&
	    map__end(map) <= history->program_end)
		return !has_jit_symbols(map, time);

	before = adjoins ? maps__find(thread__maps(thread), map__start(map) - 1) : NULL;
	if (before && map__prot(before) & map__prot(map) & PROT_EXEC) {
		if (is_anonymous(map) && is_code_of_file(before))
			mended = mend(thread, before, map, time);
		else if (is_anonymous(before) && is_code_of_file(map))
			mend(thread, map, before, time);
	}

	map__put(before);
	return mended;
}
