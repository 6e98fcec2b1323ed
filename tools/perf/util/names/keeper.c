// SPDX-License-Identifier: GPL-2.0
/*
 * The keeper hears of each mapping as it is recorded, and takes hold of its file while
 * the process still lives. By the end of the recording, the path may lead to another
 * file or to none. A thread does the looking, so that the rings are drained meanwhile.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "keeper.h"
#include "util/event.h"
#include "util/map.h"

/* Any more are looked for only at the end. */
#define MAX_FILES	100000
/* Between two looks for a perf map that is not there yet. */
#define MAX_TICKS_APART	64
/* A dump of the flight recorder reaches back this many spans. */
#define SPANS_KEPT	3
#define SETTLE_SECONDS	2

static size_t hash_file(long key, void *ctx __maybe_unused)
{
	const struct held_file *file = (void *)key;

	return file->jit ? (size_t)file->jit : file->id.ino;
}

static bool same_file(long key_a, long key_b, void *ctx __maybe_unused)
{
	const struct held_file *a = (void *)key_a, *b = (void *)key_b;

	if (a->jit || b->jit)
		return a->jit == b->jit;

	return !dso_id__cmp(&a->id, &b->id) && !strcmp(a->path, b->path);
}

void keeper__start(struct keeper *keeper)
{
	keeper->on = true;
	keeper->tick.interval_ms = KEEPER_TICK_MS;
	/* The first tick is not at once, so a short recording does no more than it must. */
	periodic__due(&keeper->tick);
	pthread_mutex_init(&keeper->lock, NULL);
	pthread_cond_init(&keeper->changed, NULL);
	hashmap__init(&keeper->files, hash_file, same_file, NULL);
	INIT_LIST_HEAD(&keeper->queue);
	INIT_LIST_HEAD(&keeper->later);
	held_files__set_limits();
}

/* The lock is held. */
static struct kept_file *add_file(struct keeper *keeper, const struct held_file *key)
{
	const char *path = key->path;
	struct kept_file *file;
	char perf_map[32];

	if (key->jit) {
		snprintf(perf_map, sizeof(perf_map), "/tmp/perf-%d.map", key->jit);
		path = perf_map;
	}

	if (hashmap__size(&keeper->files) >= MAX_FILES)
		return NULL;

	file = calloc(1, sizeof(*file) + strlen(path) + 1);
	if (!file)
		return NULL;

	memcpy(file->path, path, strlen(path));
	file->held = *key;
	file->held.path = file->path;
	file->held.fd = -1;
	file->held.folder = -1;
	file->held.fate = FILE_MISSED;
	INIT_LIST_HEAD(&file->node);
	if (!hashmap__add(&keeper->files, &file->held, file))
		return file;

	free(file);
	return NULL;
}

static void hear_of(struct keeper *keeper, const struct held_file *key,
		    const struct perf_record_mmap2 *map)
{
	struct mapper mapper = {
		.pid	= map->pid,
		.start	= map->start,
		.end	= map->start + map->len,
	};
	struct kept_file *file;

	pthread_mutex_lock(&keeper->lock);
	if (keeper->parents[map->pid % KEEPER_PARENTS].pid == mapper.pid)
		mapper.parent = keeper->parents[map->pid % KEEPER_PARENTS].parent;

	if (!hashmap__find(&keeper->files, key, &file))
		file = add_file(keeper, key);
	if (file) {
		file->span = keeper->span;
		file->mappers[file->mappers[0].pid && file->mappers[0].pid != mapper.pid] = mapper;
		if (!file->caught && list_empty(&file->node))
			list_add_tail(&file->node, &keeper->queue);
	}
	pthread_mutex_unlock(&keeper->lock);
}

/* A process may map one file thousands of times in a row. */
static bool repeats_last(const struct keeper *keeper, const struct perf_record_mmap2 *map)
{
	static __thread struct {
		u64 ino, ino_generation;
		u32 pid, min, span;
	} last;

	if (map->ino && map->ino == last.ino && map->ino_generation == last.ino_generation &&
	    map->pid == last.pid && map->min == last.min && keeper->span == last.span)
		return true;

	last = (typeof(last)){ map->ino, map->ino_generation, map->pid, map->min, keeper->span };
	return false;
}

static void hear_mapping(struct keeper *keeper, const struct perf_record_mmap2 *map)
{
	const char *name = map->filename;
	bool anonymous = is_anon_memory(name) || is_no_dso_memory(name) || map->flags & MAP_HUGETLB;
	struct held_file jit = { .jit = map->pid };
	struct held_file file = {
		.path	= name,
		.id	= dso_id__of_inode(map->maj, map->min, map->ino, map->ino_generation),
	};

	if (jit.jit > 0 && (anonymous || is_memfd(name)))
		hear_of(keeper, &jit, map);
	if (!anonymous && name[0] == '/' && map->ino)
		hear_of(keeper, &file, map);
}

/* For every record on its way to the file, from any thread. */
void keeper__hear(struct keeper *keeper, const union perf_event *event)
{
	if (!keeper->on)
		return;

	if (event->header.type == PERF_RECORD_MMAP2 && event->mmap2.prot & PROT_EXEC &&
	    (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER) {
		if (!repeats_last(keeper, &event->mmap2))
			hear_mapping(keeper, &event->mmap2);
	} else if (event->header.type == PERF_RECORD_FORK && event->fork.pid != event->fork.ppid) {
		pthread_mutex_lock(&keeper->lock);
		keeper->parents[event->fork.pid % KEEPER_PARENTS].pid = event->fork.pid;
		keeper->parents[event->fork.pid % KEEPER_PARENTS].parent = event->fork.ppid;
		pthread_mutex_unlock(&keeper->lock);
	}
}

/* The lock is held, but not while the file is looked for. */
static void catch_first(struct keeper *keeper)
{
	struct kept_file *file = list_first_entry(&keeper->queue, struct kept_file, node);
	struct mapper mappers[NR_MAPPERS];
	bool over;

	list_del_init(&file->node);
	memcpy(mappers, file->mappers, sizeof(mappers));
	pthread_mutex_unlock(&keeper->lock);
	over = held_file__catch(&file->held, mappers);
	pthread_mutex_lock(&keeper->lock);

	file->caught = file->held.found;
	if (file->caught) {
		list_del_init(&file->node);
	} else if (!over) {
		file->due_tick = keeper->ticks + min_t(u64, ++file->tries, MAX_TICKS_APART);
		list_move_tail(&file->node, &keeper->later);
	}
}

static void *work(void *arg)
{
	struct keeper *keeper = arg;

	/* A process whose threads share a working directory cannot enter a mount namespace. */
	unshare(CLONE_FS);

	pthread_mutex_lock(&keeper->lock);
	for (;;) {
		while (!keeper->working)
			pthread_cond_wait(&keeper->changed, &keeper->lock);
		while (!list_empty(&keeper->queue))
			catch_first(keeper);
		keeper->working = false;
		pthread_cond_broadcast(&keeper->changed);
	}

	return NULL;
}

/* The lock is held. Without a thread, files are looked for at the end. */
static void wake_worker(struct keeper *keeper)
{
	sigset_t all, old;
	pthread_t worker;

	if (keeper->working || list_empty(&keeper->queue))
		return;

	if (!keeper->has_worker) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &old);
		keeper->has_worker = !pthread_create(&worker, NULL, work, keeper) &&
				     !pthread_detach(worker);
		pthread_sigmask(SIG_SETMASK, &old, NULL);
	}

	keeper->working = keeper->has_worker;
	pthread_cond_broadcast(&keeper->changed);
}

/* The rings have to be read this often, even if they are nearly empty. */
int keeper__timeout(const struct keeper *keeper, int timeout)
{
	return periodic__timeout(&keeper->tick, timeout);
}

/* After the rings were read. */
void keeper__poll(struct keeper *keeper)
{
	bool tick = periodic__due(&keeper->tick);
	struct kept_file *file, *next;

	if (!keeper->on)
		return;

	pthread_mutex_lock(&keeper->lock);
	keeper->ticks += tick;
	if (tick) {
		list_for_each_entry_safe(file, next, &keeper->later, node) {
			if (file->due_tick <= keeper->ticks)
				list_move_tail(&file->node, &keeper->queue);
		}
	}

	wake_worker(keeper);
	pthread_mutex_unlock(&keeper->lock);
}

/*
 * Waits for the worker, which then rests until the next poll. Until then the files are
 * the caller's, unless this returns false. No other thread may be reading rings.
 */
bool keeper__settle(struct keeper *keeper)
{
	struct timespec deadline;
	LIST_HEAD(postponed);
	bool idle;

	if (!keeper->on)
		return false;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += SETTLE_SECONDS;

	pthread_mutex_lock(&keeper->lock);
	list_splice_init(&keeper->queue, &postponed);
	while (keeper->working &&
	       pthread_cond_timedwait(&keeper->changed, &keeper->lock, &deadline) != ETIMEDOUT)
		continue;

	list_splice(&postponed, &keeper->queue);
	idle = !keeper->working;
	pthread_mutex_unlock(&keeper->lock);
	return idle;
}

static void forget_file(struct keeper *keeper, struct kept_file *file)
{
	hashmap__delete(&keeper->files, &file->held, NULL, NULL);
	list_del(&file->node);
	held_file__release(&file->held);
	free(file);
}

/* Each span starts with a replay, so a file that goes unheard for long is no longer mapped. */
void keeper__next_span(struct keeper *keeper, bool new_file)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	if (!keeper__settle(keeper))
		return;

	keeper->span++;
	hashmap__for_each_entry_safe((&keeper->files), entry, next, bucket) {
		struct kept_file *file = entry->pvalue;

		if (keeper->span - file->span > SPANS_KEPT) {
			forget_file(keeper, file);
		} else if (new_file) {
			held_file__look_again(&file->held);
			file->caught = file->held.found;
		}
	}
}

/* After keeper__settle(). */
struct kept_file *keeper__find(struct keeper *keeper, const char *path, const struct dso_id *id)
{
	struct held_file key = { .path = path, .id = *id, .jit = jit_of_perf_map(path) };
	struct kept_file *file;

	return hashmap__find(&keeper->files, &key, &file) ? file : NULL;
}

void keeper__exit(struct keeper *keeper)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	if (!keeper__settle(keeper))
		return;

	hashmap__for_each_entry_safe((&keeper->files), entry, next, bucket)
		forget_file(keeper, entry->pvalue);
	hashmap__clear(&keeper->files);
	keeper->on = false;
}
