// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot as PERF_RECORD_WAITS records. They hold the finished words and names,
 * so that reading them needs nothing of the machine that they were made on.
 */
#include <byteswap.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>

#include "records.h"
#include "util/debug.h"
#include "util/envelope.h"
#include "util/event.h"

#define MAX_TEXT	8192
#define MAX_TEXTS	4
#define MAX_NUMBERS	4096

enum thread_number {
	PID, TID, FLAGS, DEADLOCK, STACK, WAITED_HIGH, WAITED_LOW, RANK, THREAD_NUMBERS
};

struct writer {
	const struct perf_tool *tool;
	perf_event__handler_t process;
	int err;
};

/* The numbers are followed by texts, up to a NULL. */
static void put_record(struct writer *writer, u32 part, const u32 *numbers, u32 nr, ...)
{
	u64 room[(MAX_NUMBERS * sizeof(u32) + MAX_TEXTS * MAX_TEXT) / sizeof(u64) + 4];
	struct perf_record_waits *record = (void *)room;
	char *end = (char *)&record->numbers[nr];
	const char *text;
	va_list texts;

	*record = (struct perf_record_waits){ { PERF_RECORD_WAITS, 0, 0 }, part, nr };
	for (u32 i = 0; i < nr; i++)
		record->numbers[i] = numbers[i];

	va_start(texts, nr);
	while ((text = va_arg(texts, const char *)))
		end += scnprintf(end, MAX_TEXT, "%s", text) + 1;
	va_end(texts);

	while ((end - (char *)record) % sizeof(u64))
		*end++ = '\0';
	record->header.size = end - (char *)record;
	writer->err = writer->err ?:
		      perf_event__synthesize_wrapped(writer->tool, record, writer->process);
}

static void put_thread(struct writer *writer, const struct waits_thread *thread)
{
	u32 numbers[THREAD_NUMBERS] = {
		[PID]		= thread->process->pid,
		[TID]		= thread->tid,
		[FLAGS]		= thread->flags,
		[DEADLOCK]	= thread->deadlock,
		[STACK]		= thread->stack->id,
		[WAITED_HIGH]	= thread->waited_ns >> 32,
		[WAITED_LOW]	= thread->waited_ns,
		[RANK]		= thread->rank,
	};
	const char *watch;

	put_record(writer, PERF_WAITS_THREAD, numbers, THREAD_NUMBERS, thread->comm, thread->state,
		   thread->call, thread->waits_for, NULL);
	for (u32 done = 0; done < thread->nr_holders; done += MAX_NUMBERS)
		put_record(writer, PERF_WAITS_HOLDERS, thread->holders + done,
			   min_t(u32, thread->nr_holders - done, MAX_NUMBERS), NULL);
	waits_array__for_each(&thread->watches, watch)
		put_record(writer, PERF_WAITS_WATCH, NULL, 0, watch, NULL);
}

int waits__synthesize(struct waits *waits, const struct perf_tool *tool,
		      perf_event__handler_t process)
{
	struct writer writer = { tool, process, 0 };
	struct waits_thread *thread;
	struct waits_process *each;
	struct waits_stack *stack;
	const char *note;

	waits_array__for_each(&waits->stacks, stack) {
		for (u32 i = 0; i < stack->nr; i++) {
			u32 kernel = stack->frames[i]->kernel;

			put_record(&writer, PERF_WAITS_FRAME, &kernel, 1, stack->frames[i]->name,
				   stack->frames[i]->file, NULL);
		}
		put_record(&writer, PERF_WAITS_STACK, NULL, 0, NULL);
	}

	waits_array__for_each(&waits->threads, thread)
		put_thread(&writer, thread);
	waits_array__for_each(&waits->processes, each)
		put_record(&writer, PERF_WAITS_PROCESS, (u32 []){ each->pid, each->flags }, 2,
			   each->command ?: "", NULL);
	waits_array__for_each(&waits->notes, note)
		put_record(&writer, PERF_WAITS_NOTE, NULL, 0, note, NULL);
	put_record(&writer, PERF_WAITS_END, NULL, 0, NULL);
	return writer.err;
}

static bool numbers_fit(const struct perf_record_waits *record)
{
	return record->header.size >= sizeof(*record) &&
	       record->nr <= (record->header.size - sizeof(*record)) / sizeof(u32);
}

int perf_event__waits_swap(union perf_event *event, bool sample_id_all __maybe_unused)
{
	struct perf_record_waits *record = &event->waits;
	u32 other_nr;

	if (record->header.size < sizeof(*record))
		return 0;

	/* This swaps in both directions. A count that fits is the smaller of its two readings. */
	other_nr = bswap_32(record->nr);
	record->part = bswap_32(record->part);
	record->nr = min(record->nr, other_nr);
	for (u32 i = 0; numbers_fit(record) && i < record->nr; i++)
		record->numbers[i] = bswap_32(record->numbers[i]);
	record->nr = other_nr;
	return 0;
}

/* Finds the first @wanted texts. A later perf may write more numbers and texts than we want. */
static bool get_texts(const struct perf_record_waits *record, const char **texts, int wanted)
{
	const char *text = (char *)&record->numbers[record->nr];
	const char *end = (char *)record + record->header.size;

	for (int i = 0; i < wanted; i++) {
		if (!memchr(text, '\0', end - text))
			return false;
		texts[i] = text;
		text += strlen(text) + 1;
	}

	return true;
}

/* For the commands that have no use for a snapshot. */
int perf_event__process_waits(const struct perf_tool *tool __maybe_unused,
			      struct perf_session *session __maybe_unused, union perf_event *event)
{
	if (!numbers_fit(&event->waits))
		return -EINVAL;

	dump_printf(": part %u, %u numbers\n", event->waits.part, event->waits.nr);
	return 0;
}

static bool take_thread(struct waits_reader *reader, const struct perf_record_waits *record)
{
	const u32 *numbers = record->numbers;
	struct waits *waits = reader->waits;
	const char *texts[MAX_TEXTS];
	struct waits_thread *thread;

	if (record->nr < RANK || numbers[STACK] >= reader->stacks.nr ||
	    !get_texts(record, texts, MAX_TEXTS))
		return false;

	thread = waits__add_thread(waits, numbers[PID], numbers[TID]);
	thread->flags = numbers[FLAGS];
	thread->deadlock = numbers[DEADLOCK];
	thread->stack = reader->stacks.items[numbers[STACK]];
	thread->waited_ns = (u64)numbers[WAITED_HIGH] << 32 | numbers[WAITED_LOW];
	/* A snapshot without ranks is shown whole. */
	thread->rank = record->nr > RANK ? numbers[RANK] : 0;
	if (thread->rank < RANK_BLOCKED || thread->rank > RANK_IDLE)
		thread->rank = RANK_BLOCKED;
	thread->comm = waits__text(waits, "%s", texts[0]);
	thread->state = waits__text(waits, "%s", texts[1]);
	thread->call = waits__text(waits, "%s", texts[2]);
	thread->waits_for = waits__text(waits, "%s", texts[3]);
	reader->thread = thread;
	reader->holders_room = 0;
	return true;
}

static bool take_holders(struct waits_reader *reader, const struct perf_record_waits *record)
{
	struct waits_thread *thread = reader->thread;
	u32 *holders;

	if (!thread)
		return false;

	if (thread->nr_holders + record->nr > reader->holders_room) {
		reader->holders_room = 2 * thread->nr_holders + record->nr;
		holders = waits__zalloc(reader->waits, reader->holders_room * sizeof(u32));
		for (u32 i = 0; i < thread->nr_holders; i++)
			holders[i] = thread->holders[i];
		thread->holders = holders;
	}

	for (u32 i = 0; i < record->nr; i++) {
		thread->holders[thread->nr_holders++] = record->numbers[i];
		if (thread->flags & WAITS_HELD_BY_PROCESS)
			waits__process(reader->waits, record->numbers[i]);
	}

	return true;
}

static bool take_part(struct waits_reader *reader, const struct perf_record_waits *record)
{
	struct waits *waits = reader->waits;
	const char *texts[2];

	switch (record->part) {
	case PERF_WAITS_FRAME:
		if (!record->nr || !get_texts(record, texts, 2))
			return false;
		waits__append(waits, &reader->frames,
			      waits__frame(waits, texts[0], texts[1], record->numbers[0]));
		return true;
	case PERF_WAITS_STACK:
		waits__append(waits, &reader->stacks,
			      waits__stack(waits, (void *)reader->frames.items, reader->frames.nr));
		reader->frames.nr = 0;
		return true;
	case PERF_WAITS_THREAD:
		return take_thread(reader, record);
	case PERF_WAITS_HOLDERS:
		return take_holders(reader, record);
	case PERF_WAITS_WATCH:
		if (!reader->thread || !get_texts(record, texts, 1))
			return false;
		waits__append(waits, &reader->thread->watches, waits__intern(waits, texts[0]));
		return true;
	case PERF_WAITS_PROCESS:
		if (record->nr < 2 || !get_texts(record, texts, 1))
			return false;
		waits__process(waits, record->numbers[0])->flags = record->numbers[1];
		waits__process(waits, record->numbers[0])->command = waits__intern(waits, texts[0]);
		return true;
	case PERF_WAITS_NOTE:
		if (!get_texts(record, texts, 1))
			return false;
		waits__append(waits, &waits->notes, waits__text(waits, "%s", texts[0]));
		return true;
	default:
		reader->complete |= record->part == PERF_WAITS_END;
		return true;
	}
}

int waits_reader__take(struct waits_reader *reader, const union perf_event *event)
{
	return numbers_fit(&event->waits) && take_part(reader, &event->waits) ? 0 : -EINVAL;
}
