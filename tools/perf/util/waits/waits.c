// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot of what threads wait for: its threads, processes and stacks, and their memory.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "waits.h"

#define CHUNK_SIZE	(1024 * 1024UL)

struct waits_chunk {
	struct waits_chunk *next;
	u64 data[];
};

static void __noreturn out_of_memory(void)
{
	pr_err("Out of memory\n");
	exit(EXIT_FAILURE);
}

/* At least @size bytes, which are the caller's only as far as it then calls waits__take(). */
void *waits__room(struct waits *waits, size_t size)
{
	struct waits_chunk *chunk;

	if (size > waits->left) {
		waits->left = max_t(size_t, PERF_ALIGN(size, sizeof(u64)), CHUNK_SIZE);
		chunk = malloc(sizeof(*chunk) + waits->left);
		if (!chunk)
			out_of_memory();

		chunk->next = waits->chunks;
		waits->chunks = chunk;
		waits->next = chunk->data;
	}

	return waits->next;
}

void waits__take(struct waits *waits, size_t size)
{
	waits->next += PERF_ALIGN(size, sizeof(u64));
	waits->left -= PERF_ALIGN(size, sizeof(u64));
}

void *waits__zalloc(struct waits *waits, size_t size)
{
	void *memory = waits__room(waits, size ?: 1);

	waits__take(waits, size);
	return memset(memory, 0, size);
}

char *waits__text(struct waits *waits, const char *format, ...)
{
	size_t size = 0, room;
	va_list args;
	char *text;

	do {
		text = waits__room(waits, size + 1);
		room = waits->left;
		va_start(args, format);
		size = max(vsnprintf(text, room, format, args), 0);
		va_end(args);
	} while (size >= room);

	waits__take(waits, size + 1);
	return text;
}

void waits__append(struct waits *waits, struct waits_array *array, const void *item)
{
	if (array->nr == array->room) {
		void **items;

		array->room = 2 * array->room ?: 2;
		items = waits__room(waits, array->room * sizeof(*items));
		waits__take(waits, array->room * sizeof(*items));
		if (array->nr)
			memcpy(items, array->items, array->nr * sizeof(*items));
		array->items = items;
	}

	array->items[array->nr++] = (void *)item;
}

static size_t hash_number(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool same_number(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void waits__init_index(struct hashmap *index)
{
	hashmap__init(index, hash_number, same_number, NULL);
}

void waits__index(struct hashmap *index, long key, const void *value)
{
	if (hashmap__set(index, key, value, NULL, NULL))
		out_of_memory();
}

void *waits__lookup(const struct hashmap *index, long key)
{
	void *value;

	return hashmap__find(index, key, &value) ? value : NULL;
}

/* It lasts as long as the snapshot. */
struct hashmap *waits__new_index(struct waits *waits)
{
	struct hashmap *index = waits__zalloc(waits, sizeof(*index));

	waits__init_index(index);
	waits__append(waits, &waits->indexes, index);
	return index;
}

/* For an index that has a list under each key. */
void waits__file(struct waits *waits, struct hashmap *lists, long key, const void *item)
{
	struct waits_array *list = waits__lookup(lists, key);

	if (!list) {
		list = waits__zalloc(waits, sizeof(*list));
		waits__index(lists, key, list);
	}

	waits__append(waits, list, item);
}

const struct waits_array *waits__filed(const struct hashmap *lists, long key)
{
	static const struct waits_array none;

	return waits__lookup(lists, key) ?: &none;
}

static size_t hash_text(long key, void *ctx __maybe_unused)
{
	return str_hash((char *)key);
}

static bool same_text(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((char *)a, (char *)b);
}

/* Equal texts are one object. */
const char *waits__intern(struct waits *waits, const char *text)
{
	const char *known = waits__lookup(&waits->known_texts, (long)text);

	if (!known) {
		known = waits__text(waits, "%s", text);
		waits__index(&waits->known_texts, (long)known, known);
	}

	return known;
}

static size_t hash_frame(long key, void *ctx __maybe_unused)
{
	return str_hash(((struct waits_frame *)key)->name);
}

static bool same_frame(long a, long b, void *ctx __maybe_unused)
{
	const struct waits_frame *left = (void *)a, *right = (void *)b;

	return !strcmp(left->name, right->name) && !strcmp(left->file, right->file) &&
	       left->kernel == right->kernel;
}

static size_t hash_stack(long key, void *ctx __maybe_unused)
{
	const struct waits_stack *stack = (void *)key;
	size_t hash = 0;

	for (u32 i = 0; i < stack->nr; i++)
		hash = hash * 31 + (size_t)stack->frames[i];
	return hash;
}

static bool same_stack(long a, long b, void *ctx __maybe_unused)
{
	const struct waits_stack *left = (void *)a, *right = (void *)b;
	u32 i = 0;

	while (i < left->nr && i < right->nr && left->frames[i] == right->frames[i])
		i++;
	return i == left->nr && i == right->nr;
}

void waits__init(struct waits *waits)
{
	*waits = (struct waits){};
	waits__init_index(&waits->by_tid);
	waits__init_index(&waits->by_pid);
	hashmap__init(&waits->known_texts, hash_text, same_text, NULL);
	hashmap__init(&waits->known_frames, hash_frame, same_frame, NULL);
	hashmap__init(&waits->known_stacks, hash_stack, same_stack, NULL);
}

void waits__exit(struct waits *waits)
{
	struct hashmap *index;

	waits_array__for_each(&waits->indexes, index)
		hashmap__clear(index);
	hashmap__clear(&waits->by_tid);
	hashmap__clear(&waits->by_pid);
	hashmap__clear(&waits->known_texts);
	hashmap__clear(&waits->known_frames);
	hashmap__clear(&waits->known_stacks);
	while (waits->chunks) {
		struct waits_chunk *next = waits->chunks->next;

		free(waits->chunks);
		waits->chunks = next;
	}
}

/* Finds it, or adds it without threads. */
struct waits_process *waits__process(struct waits *waits, u32 pid)
{
	struct waits_process *process = waits__lookup(&waits->by_pid, pid);

	if (!process) {
		process = waits__zalloc(waits, sizeof(*process));
		process->pid = pid;
		process->index = waits->processes.nr;
		waits__append(waits, &waits->processes, process);
		waits__index(&waits->by_pid, pid, process);
	}

	return process;
}

struct waits_thread *waits__add_thread(struct waits *waits, u32 pid, u32 tid)
{
	struct waits_thread *thread = waits__zalloc(waits, sizeof(*thread));

	*thread = (struct waits_thread){
		.process	= waits__process(waits, pid),
		.tid		= tid,
		.index		= waits->threads.nr,
		.comm		= "",
		.call		= "",
		.waits_for	= "",
	};
	waits__append(waits, &waits->threads, thread);
	waits__append(waits, &thread->process->threads, thread);
	waits__index(&waits->by_tid, tid, thread);
	return thread;
}

const struct waits_frame *waits__frame(struct waits *waits, const char *name, const char *file,
				       bool kernel)
{
	struct waits_frame wanted = { name, file, kernel };
	struct waits_frame *frame = waits__lookup(&waits->known_frames, (long)&wanted);

	if (!frame) {
		frame = waits__zalloc(waits, sizeof(*frame));
		frame->name = waits__intern(waits, name);
		frame->file = waits__intern(waits, file);
		frame->kernel = kernel;
		waits__index(&waits->known_frames, (long)frame, frame);
	}

	return frame;
}

const struct waits_stack *waits__stack(struct waits *waits, const struct waits_frame **frames,
				       u32 nr)
{
	struct waits_stack wanted = { .nr = nr, .frames = frames };
	struct waits_stack *stack = waits__lookup(&waits->known_stacks, (long)&wanted);

	if (!stack) {
		stack = waits__zalloc(waits, sizeof(*stack));
		stack->id = waits->stacks.nr;
		stack->nr = nr;
		stack->frames = waits__zalloc(waits, nr * sizeof(*frames));
		for (u32 i = 0; i < nr; i++)
			stack->frames[i] = frames[i];
		waits__append(waits, &waits->stacks, stack);
		waits__index(&waits->known_stacks, (long)stack, stack);
	}

	return stack;
}
