// SPDX-License-Identifier: GPL-2.0
/*
 * The files that are mapped as code, and which of them are waiting for a look.
 */
#include <stdlib.h>
#include <linux/string.h>

#include "keeper.h"
#include "util/dso.h"
#include "util/event.h"

static size_t hash_file(long key, void *ctx __maybe_unused)
{
	const struct kept_file *file = (void *)key;

	return file->id.ino + file->jit;
}

static bool same_file(long key_a, long key_b, void *ctx __maybe_unused)
{
	const struct kept_file *a = (void *)key_a, *b = (void *)key_b;

	return a->id.ino == b->id.ino && a->id.ino_generation == b->id.ino_generation &&
	       a->id.min == b->id.min && a->id.maj == b->id.maj && a->jit == b->jit &&
	       (a->jit || !strcmp(a->path, b->path));
}

void keeper__init_files(struct keeper *keeper)
{
	hashmap__init(&keeper->files, hash_file, same_file, NULL);
}

static struct kept_file *file_for(struct keeper *keeper, struct dso_id id, pid_t jit,
				  const char *path)
{
	struct kept_file key, *file = keeper->last;

	key.id = id;
	key.jit = jit;
	key.path = path;
	if ((file && same_file((long)file, (long)&key, NULL)) ||
	    hashmap__find(&keeper->files, &key, &file))
		return keeper->last = file;

	file = calloc(1, sizeof(*file) + strlen(path) + 1);
	if (!file)
		return NULL;

	file->id = id;
	file->jit = jit;
	file->memfd = is_memfd(path);
	file->path = memcpy(file + 1, path, strlen(path));
	INIT_LIST_HEAD(&file->node);
	INIT_LIST_HEAD(&file->jit_node);
	if (!hashmap__add(&keeper->files, file, file))
		return keeper->last = file;

	free(file);
	return NULL;
}

/* A file that is deleted meanwhile is replayed under another name, but needs no other look. */
struct kept_file *keeper__program(struct keeper *keeper, const struct perf_record_mmap2 *map)
{
	struct dso_id id = dso_id__of_inode(map->maj, map->min, map->ino, map->ino_generation);
	ssize_t length = strlen(map->filename) - strlen(DELETED);
	bool deleted = length > 0 && !strcmp(map->filename + length, DELETED);
	struct kept_file *file;
	char path[PATH_MAX];

	if (deleted)
		scnprintf(path, sizeof(path), "%.*s", (int)length, map->filename);
	file = file_for(keeper, id, 0, deleted ? path : map->filename);
	if (file && !file->named[deleted]) {
		file->named[deleted] = true;
		file->span = 0;
		file->noted_in = 0;
	}

	return file;
}

struct kept_file *keeper__jit_map(struct keeper *keeper, pid_t pid, u64 forked)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	return file_for(keeper, dso_id__of_inode(0, 0, 0, forked), pid, path);
}

void keeper__mapped(struct kept_file *file, u64 time)
{
	struct doubt *doubt = &file->doubt;

	/* An earlier process may have ended, and cannot vouch for what this one has mapped. */
	if (!doubt->mapped && doubt->first_hit < time)
		doubt->first_hit = 0;

	doubt->first_map = doubt->mapped ? min(doubt->first_map, time) : time;
	doubt->last_map = max(doubt->last_map, time);
	doubt->mapped = true;
}

void keeper__want(struct keeper *keeper, struct kept_file *file)
{
	if (!file->wanted)
		file->wanted_in = keeper->round;
	file->wanted = true;
	if (list_empty(&file->node))
		list_add_tail(&file->node, &keeper->waiting);
}

void keeper__hit(struct keeper *keeper, struct kept_file *file, pid_t pid, pid_t parent,
		 u64 address, u64 time)
{
	struct doubt *doubt = &file->doubt;

	/* What kept it from being copied may have passed. */
	if (file->span != keeper->span && file->sight.is.fate == FILE_ID_ONLY)
		file->sight.stamp = 0;

	/* The flight recorder's samples are heard once more when they are dumped. */
	if (file->span == keeper->span && !file->jit && time < doubt->first_map)
		return;

	if (time >= doubt->first_map && (!doubt->first_hit || time < doubt->first_hit)) {
		doubt->first_hit = time;
		doubt->pids[FIRST_HIT] = pid;
	}

	/* Another process may have another way to the file. */
	if (pid != doubt->pids[LAST_HIT] && !file->jit)
		file->due_tick = 0;
	doubt->pids[LAST_HIT] = pid;
	doubt->pids[ITS_PARENT] = parent;
	doubt->address = address;
	file->span = keeper->span;
	keeper__want(keeper, file);
}

void keeper__forget_files(struct keeper *keeper, bool all)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	keeper->last = NULL;
	hashmap__for_each_entry_safe((&keeper->files), entry, next, bucket) {
		struct kept_file *file = entry->pvalue;

		if (all ||
		    (!file->in_use && list_empty(&file->node) && list_empty(&file->jit_node))) {
			keeper->has_forgotten |= file->noted.fate;
			hashmap__delete(&keeper->files, file, NULL, NULL);
			free(file);
		} else {
			file->in_use = false;
		}
	}
}
