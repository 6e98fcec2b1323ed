// SPDX-License-Identifier: GPL-2.0
/*
 * From the addresses in a sample to their files, while the rings are being drained.
 *
 * perf's threads and maps would do that too, but at many times the cost, and they read
 * /proc and the files. Here it does no harm to name a file too many, so neighbours that
 * have one file become one range, whatever lies between them.
 *
 * Rings are not read in the order of time. What changes an address space is therefore put
 * aside and sorted, along with the samples of that process.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "keeper.h"
#include "spaces.h"
#include "util/branch.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/sample.h"

/* In place of an address: a dump of the stack may lead anywhere. */
#define ANYWHERE	UINT64_MAX

struct range {
	u64 start, end, time;
	struct kept_file *file;
};

struct space {
	pid_t pid, parent;
	u64 forked, execed;
	/* By address. */
	struct range *ranges;
	size_t nr, room;
	/* A loader may move the program's code to anonymous memory. */
	struct kept_file *program;
	bool has_news, gone;
};

struct space_news {
	/* At one time, this is their order. */
	enum { FORK, EXEC, MAP, HIT, LAST_TRY } kind;
	pid_t pid, parent;
	struct range range;
};

static size_t hash_pid(long pid, void *ctx __maybe_unused)
{
	return pid;
}

static bool same_pid(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void spaces__init(struct spaces *spaces, struct evlist *evlist, bool all)
{
	*spaces = (struct spaces){ .evlist = evlist, .all = all };
	hashmap__init(&spaces->by_pid, hash_pid, same_pid, NULL);
}

static struct space *space_of(struct spaces *spaces, pid_t pid)
{
	struct space *space = spaces->last;

	if ((!space || space->pid != pid) && !hashmap__find(&spaces->by_pid, (long)pid, &space)) {
		space = pid > 0 ? calloc(1, sizeof(*space)) : NULL;
		if (!space || hashmap__add(&spaces->by_pid, (long)pid, space)) {
			free(space);
			return NULL;
		}
		space->pid = pid;
	}

	return spaces->last = space;
}

/* Returns @array with room for @nr items, or NULL. */
static void *with_room(void *array, size_t *room, size_t nr, size_t size)
{
	if (nr > *room) {
		array = reallocarray(array, 2 * nr, size);
		*room = array ? 2 * nr : *room;
	}

	return array;
}

/* The index of the first range that ends after @address. */
static size_t find(const struct space *space, u64 address)
{
	size_t low = 0, high = space->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->ranges[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}

	return low;
}

static struct range *range_at(const struct space *space, u64 address)
{
	size_t at = find(space, address);

	return at < space->nr && space->ranges[at].start <= address ? &space->ranges[at] : NULL;
}

static void insert(struct space *space, struct range new)
{
	struct range *ranges = with_room(space->ranges, &space->room, space->nr + 2, sizeof(new));
	size_t first, end, nr = 0;
	struct range pieces[3];

	if (!ranges)
		return;

	/* The neighbours on both sides are replaced too, by what is left of them. */
	space->ranges = ranges;
	first = find(space, new.start);
	first -= first && (first == space->nr || ranges[first].start >= new.start);
	end = min(find(space, new.end) + 1, space->nr);

	if (first < end && ranges[first].start < new.start) {
		if (ranges[first].file == new.file) {
			new.start = ranges[first].start;
		} else {
			pieces[nr] = ranges[first];
			pieces[nr++].end = min(ranges[first].end, new.start);
		}
	}

	pieces[nr++] = new;
	if (first < end && ranges[end - 1].end > new.end) {
		if (ranges[end - 1].file == new.file) {
			pieces[nr - 1].end = ranges[end - 1].end;
		} else {
			pieces[nr] = ranges[end - 1];
			pieces[nr++].start = max(ranges[end - 1].start, new.end);
		}
	}

	memmove(ranges + first + nr, ranges + end, (space->nr - end) * sizeof(new));
	memcpy(ranges + first, pieces, nr * sizeof(new));
	space->nr += first + nr - end;
}

static void hit_file(struct spaces *spaces, struct space *space, struct kept_file *file,
		     u64 address, u64 time)
{
	struct keeper *keeper = container_of(spaces, struct keeper, spaces);

	if (file && keeper__wants_hits(keeper, file))
		keeper__hit(keeper, file, space->pid, space->parent, address, time);
}

static struct kept_file *jit_map_of(struct spaces *spaces, struct space *space)
{
	return keeper__jit_map(container_of(spaces, struct keeper, spaces), space->pid,
			       space->forked);
}

static void hit_range(struct spaces *spaces, struct space *space, struct range *range,
		      u64 address, u64 time)
{
	hit_file(spaces, space, range->file, address, time);
	if (range->file->memfd)
		hit_file(spaces, space, jit_map_of(spaces, space), address, time);
	if (!range->file->jit)
		return;

	/* See moved-text.c. */
	hit_file(spaces, space, space->program, 0, time);
	if (range > space->ranges && range[-1].end == range->start)
		hit_file(spaces, space, range[-1].file, range->start - 1, time);
	if (range + 1 < space->ranges + space->nr && range[1].start == range->end)
		hit_file(spaces, space, range[1].file, range->end, time);
}

/* Returns the range, or NULL if there is none. */
static struct range *hit(struct spaces *spaces, struct space *space, u64 address, u64 time)
{
	struct range *range = range_at(space, address);

	for (size_t i = 0; address == ANYWHERE && i < space->nr; i++)
		hit_range(spaces, space, &space->ranges[i], space->ranges[i].start, time);
	if (range)
		hit_range(spaces, space, range, address, time);
	return range;
}

static void put_aside(struct spaces *spaces, struct space *space, struct space_news news)
{
	struct space_news *all = with_room(spaces->news, &spaces->room, spaces->nr_news + 1,
					   sizeof(news));

	if (!all)
		return;

	news.pid = space->pid;
	all[spaces->nr_news++] = news;
	spaces->news = all;
	space->has_news |= news.kind < HIT;
}

/*
 * A later head may have a mapping whose own record is still to be taken in. What is then
 * found in the file must not count from the start, behind the notes of its earlier contents.
 */
static u64 replayed_time(const struct spaces *spaces, const struct kept_file *file)
{
	const struct keeper *keeper = container_of(spaces, struct keeper, spaces);

	return keeper->has_forgotten || file->noted.fate || file->worker || file->doubt.last_map ?
	       spaces->now : 0;
}

/* A replayed mapping has no time. It tells nothing new where a range is known already. */
static void map(struct spaces *spaces, struct space *space, struct range range)
{
	const struct range *known = range.time ? NULL : range_at(space, range.start);

	if (known && (known->time || known->file == range.file))
		return;

	range.file = range.file ?: jit_map_of(spaces, space);
	if (!range.file)
		return;

	insert(space, range);
	keeper__mapped(range.file, range.time ?: replayed_time(spaces, range.file));
	if (!space->program && !range.file->jit)
		space->program = range.file;

	/* Readers have to know that a memfd is a program when they come to its mapping. */
	if (spaces->all || (range.file->memfd && range.time))
		hit_file(spaces, space, range.file, range.start, range.time ?: spaces->now);
}

static void drop_before(struct space *space, u64 time)
{
	size_t nr = 0;

	for (size_t i = 0; i < space->nr; i++) {
		if (space->ranges[i].time > time)
			space->ranges[nr++] = space->ranges[i];
	}

	space->nr = nr;
	space->program = nr ? space->program : NULL;
}

/* What the child did since may have been heard of first. */
static void inherit(struct space *space, const struct space *parent, u64 time)
{
	drop_before(space, time);
	space->forked = time;
	space->gone = false;
	if (!parent || space->execed > time)
		return;

	space->program = parent->program;
	for (size_t i = 0; i < parent->nr; i++) {
		if (!range_at(space, parent->ranges[i].start))
			insert(space, parent->ranges[i]);
	}
}

static int compare_news(const void *va, const void *vb)
{
	const struct space_news *a = va, *b = vb;

	if (a->range.time != b->range.time)
		return a->range.time < b->range.time ? -1 : 1;
	return (int)a->kind - (int)b->kind;
}

/* A sample that finds no range gets one more turn, since its mapping may still be in a ring. */
void spaces__catch_up(struct spaces *spaces)
{
	size_t left = 0;

	if (spaces->nr_news)
		qsort(spaces->news, spaces->nr_news, sizeof(*spaces->news), compare_news);

	for (size_t i = 0; i < spaces->nr_news; i++) {
		struct space_news news = spaces->news[i];
		struct space *space = space_of(spaces, news.pid);

		if (!space)
			continue;

		space->has_news = false;
		if (news.kind == FORK) {
			space->parent = news.parent;
			inherit(space, space_of(spaces, news.parent), news.range.time);
		} else if (news.kind == EXEC) {
			space->execed = news.range.time;
			drop_before(space, news.range.time);
		} else if (news.kind == MAP) {
			map(spaces, space, news.range);
		} else if (!hit(spaces, space, news.range.start, news.range.time) &&
			   news.kind == HIT) {
			news.kind = LAST_TRY;
			spaces->news[left++] = news;
		}
	}

	spaces->nr_news = left;
}

/* Most frames are in the range of the one before, which @last is. */
static void hear_address(struct spaces *spaces, struct space *space, struct range *last,
			 u64 address)
{
	const struct range *range;

	if (address - last->start < last->end - last->start)
		return;

	range = space->has_news ? NULL : hit(spaces, space, address, last->time);
	last->start = range ? range->start : round_down(address, SZ_4K);
	last->end = range ? range->end : last->start + SZ_4K;
	if (!range && (address != ANYWHERE || space->has_news || !space->nr))
		put_aside(spaces, space, (struct space_news){
			.kind = HIT, .range = { .start = address, .time = last->time },
		});
}

/* To parse all of a sample would take as long as the rest of perf's work on it. */
static bool parse_quickly(struct evsel *evsel, union perf_event *event, struct perf_sample *sample)
{
	u64 type = evsel->core.attr.sample_type, *word = (u64 *)event->sample.array;
	u64 *chain = word + __builtin_popcountll(type & PERF_SAMPLE_MASK);
	u64 *end = (void *)event + event->header.size;

	word += !!(type & PERF_SAMPLE_IDENTIFIER);
	if (!(type & PERF_SAMPLE_TID) || chain > end)
		return false;

	sample->ip = type & PERF_SAMPLE_IP ? *word++ : 0;
	sample->pid = *(u32 *)word++;
	sample->time = type & PERF_SAMPLE_TIME ? *word : 0;
	sample->callchain = type & PERF_SAMPLE_CALLCHAIN && chain < end &&
			    *chain < (u64)(end - chain) ? (void *)chain : NULL;
	sample->branch_stack = NULL;
	return true;
}

static void hear_sample(struct spaces *spaces, union perf_event *event, struct perf_sample *sample,
			bool has_dump)
{
	u16 cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct range last = { .time = (s64)sample->time > 0 ? sample->time : spaces->now };
	const struct ip_callchain *chain = sample->callchain;
	struct space *space = space_of(spaces, sample->pid);
	bool user = event->header.type != PERF_RECORD_SAMPLE;

	spaces->now = max(spaces->now, last.time);
	if (!space)
		return;

	if (cpumode == PERF_RECORD_MISC_USER && sample->ip)
		hear_address(spaces, space, &last, sample->ip);

	for (u64 i = 0; chain && i < chain->nr; i++) {
		if (chain->ips[i] >= PERF_CONTEXT_MAX)
			user = chain->ips[i] == PERF_CONTEXT_USER;
		else if (user)
			hear_address(spaces, space, &last, chain->ips[i]);
	}

	for (u64 i = 0; sample->branch_stack && i < sample->branch_stack->nr; i++) {
		hear_address(spaces, space, &last, perf_sample__branch_entries(sample)[i].from);
		hear_address(spaces, space, &last, perf_sample__branch_entries(sample)[i].to);
	}

	if (has_dump)
		hear_address(spaces, space, &last, ANYWHERE);
}

static void parse_sample(struct spaces *spaces, union perf_event *event)
{
	struct evsel *evsel = evlist__event2evsel(spaces->evlist, event);
	u64 type = evsel ? evsel->core.attr.sample_type : 0;
	struct perf_sample sample;

	if (!evsel)
		return;

	if (event->header.type == PERF_RECORD_SAMPLE &&
	    !(type & (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK))) {
		if (parse_quickly(evsel, event, &sample))
			hear_sample(spaces, event, &sample, type & PERF_SAMPLE_STACK_USER);
		return;
	}

	if (!evsel__parse_sample(evsel, event, &sample))
		hear_sample(spaces, event, &sample, type & PERF_SAMPLE_STACK_USER);
	perf_sample__exit(&sample);
}

static bool has_inode(const struct perf_record_mmap2 *map)
{
	return !(map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) &&
	       (map->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

/* Returns false if it has no file to save. Anonymous memory gets none, and stands for the map. */
static bool find_file(struct spaces *spaces, const struct perf_record_mmap2 *map,
		      struct kept_file **file)
{
	const char *name = map->filename;

	if (is_anon_memory(name) || is_no_dso_memory(name) || map->flags & MAP_HUGETLB)
		return true;

	if (name[0] == '/' && map->ino)
		*file = keeper__program(container_of(spaces, struct keeper, spaces), map);
	return *file;
}

/* A replay goes by address, and a process may map one file thousands of times in a row. */
static bool extends_last(struct spaces *spaces, const struct perf_record_mmap2 *map)
{
	struct space *space = spaces->last;
	struct range *last = space && space->nr ? &space->ranges[space->nr - 1] : NULL;
	const struct dso_id *id = last ? &last->file->id : NULL;

	if (!last || last->time || space->pid != (pid_t)map->pid || map->start < last->end ||
	    !map->ino || id->ino != map->ino || id->min != map->min || id->maj != map->maj)
		return false;

	last->end = map->start + map->len;
	return true;
}

/* For what spaces__need(). */
void spaces__hear(struct spaces *spaces, union perf_event *event, bool live)
{
	u32 type = event->header.type, pid = event->mmap2.pid;
	struct space_news news = {};
	struct space *space;

	if (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		parse_sample(spaces, event);
		return;
	}

	if (type == PERF_RECORD_MMAP2 && !live && extends_last(spaces, &event->mmap2))
		return;

	if (type == PERF_RECORD_MMAP2 && has_inode(&event->mmap2) &&
	    find_file(spaces, &event->mmap2, &news.range.file)) {
		news.kind = MAP;
		news.range.start = event->mmap2.start;
		news.range.end = event->mmap2.start + event->mmap2.len;
	} else if (live && type == PERF_RECORD_FORK && pid != event->fork.ppid) {
		news.kind = FORK;
		news.parent = event->fork.ppid;
	} else if (live && type == PERF_RECORD_COMM &&
		   event->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		news.kind = EXEC;
	} else {
		return;
	}

	space = space_of(spaces, pid);
	if (!space)
		return;

	if (!live) {
		map(spaces, space, news.range);
		return;
	}

	if (evlist__parse_sample_timestamp(spaces->evlist, event, &news.range.time))
		news.range.time = spaces->now + 1;
	spaces->now = max(spaces->now, news.range.time);
	put_aside(spaces, space, news);
}

static void forget(struct spaces *spaces, struct space *space)
{
	hashmap__delete(&spaces->by_pid, (long)space->pid, NULL, NULL);
	spaces->last = NULL;
	free(space->ranges);
	free(space);
}

/*
 * Forgets the processes that were gone at the last sweep too, and marks the files of the rest.
 * Their EXITs would not do, as those can be lost, and a process can outlive its first thread.
 * Returns how many live.
 */
size_t spaces__sweep(struct spaces *spaces)
{
	struct hashmap_entry *entry, *next;
	size_t bucket, living = 0;

	hashmap__for_each_entry_safe((&spaces->by_pid), entry, next, bucket) {
		struct space *space = entry->pvalue;
		bool gone = kill(space->pid, 0) && errno == ESRCH;

		if (gone && space->gone) {
			forget(spaces, space);
			continue;
		}

		space->gone = gone;
		living += !gone;
		for (size_t i = 0; i < space->nr; i++)
			space->ranges[i].file->in_use = true;
		if (space->program)
			space->program->in_use = true;
	}

	return living;
}

void spaces__exit(struct spaces *spaces)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&spaces->by_pid), entry, next, bucket)
		forget(spaces, entry->pvalue);
	hashmap__clear(&spaces->by_pid);
	free(spaces->news);
}
