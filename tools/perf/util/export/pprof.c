// SPDX-License-Identifier: GPL-2.0
/*
 * A profile as pprof's protocol buffer. It has names and no addresses, so no reader looks
 * for the programs. The repeated fields of a message may come in any order, so each string,
 * function and location is written when it is first needed.
 */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "profile.h"
#include "util/printable.h"
#include "util/strbuf.h"
#include "util/wall-clock/state.h"

/* The numbers of the fields of a Profile. */
enum {
	SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, TIME = 9, DURATION,
	PERIOD_TYPE, DEFAULT_TYPE = 14,
};

struct writer {
	struct profile *profile;
	FILE *out;
	/* To their numbers: texts, files, and for each file the names in it. */
	struct hashmap *strings, *mappings, *functions;
	long nr_strings, nr_functions;
	int err;
};

static void add_varint(struct writer *writer, struct strbuf *message, u64 value)
{
	do {
		writer->err |= strbuf_addch(message, (value & 0x7f) | (value > 0x7f) << 7);
		value >>= 7;
	} while (value);
}

static void add_number(struct writer *writer, struct strbuf *message, int field, u64 value)
{
	add_varint(writer, message, field << 3);
	add_varint(writer, message, value);
}

/* Empties @inner. */
static void add_message(struct writer *writer, struct strbuf *message, int field,
			struct strbuf *inner)
{
	add_varint(writer, message, field << 3 | 2);
	add_varint(writer, message, inner->len);
	writer->err |= strbuf_add(message, inner->buf, inner->len);
	strbuf_release(inner);
}

static void flush(struct writer *writer, struct strbuf *bytes)
{
	fwrite(bytes->buf, 1, bytes->len, writer->out);
	strbuf_release(bytes);
}

static void put_message(struct writer *writer, int field, struct strbuf *message)
{
	struct strbuf bytes = STRBUF_INIT;

	add_message(writer, &bytes, field, message);
	flush(writer, &bytes);
}

/* Strings have to be UTF-8. */
static long string_id(struct writer *writer, const char *text)
{
	struct strbuf bytes = STRBUF_INIT;
	long id;

	text = waits__intern(&writer->profile->pool, text);
	if (hashmap__find(writer->strings, text, &id))
		return id;

	writer->err |= strbuf_addstr(&bytes, printable(text));
	put_message(writer, STRING, &bytes);
	waits__index(writer->strings, (long)text, (void *)writer->nr_strings);
	return writer->nr_strings++;
}

/* A message whose fields are numbers, from the first on. Those that are 0 are left out. */
static struct strbuf numbers(struct writer *writer, const u64 *values, int nr)
{
	struct strbuf message = STRBUF_INIT;

	for (int i = 0; i < nr; i++) {
		if (values[i])
			add_number(writer, &message, i + 1, values[i]);
	}

	return message;
}

#define MESSAGE(writer, ...) \
	numbers(writer, (u64 []){ __VA_ARGS__ }, sizeof((u64 []){ __VA_ARGS__ }) / sizeof(u64))

static long mapping_id(struct writer *writer, const char *file)
{
	struct strbuf mapping;
	long id;

	if (hashmap__find(writer->mappings, file, &id))
		return id;

	/* Its id, three addresses, its file, its build id, and that it has names for functions. */
	id = hashmap__size(writer->mappings) + 1;
	mapping = MESSAGE(writer, id, 0, 0, 0, string_id(writer, file), 0, true);
	put_message(writer, MAPPING, &mapping);
	waits__index(writer->mappings, (long)file, (void *)id);
	waits__index(writer->functions, id, waits__new_index(&writer->profile->pool));
	return id;
}

/* Each function has one location, with the same id. */
static long location_id(struct writer *writer, const struct profile_node *node)
{
	long mapping = mapping_id(writer, node->file), id, name;
	struct hashmap *names = waits__lookup(writer->functions, mapping);
	struct strbuf message, line;

	if (hashmap__find(names, node->name, &id))
		return id;

	id = ++writer->nr_functions;
	name = string_id(writer, node->name);
	message = MESSAGE(writer, id, name);
	put_message(writer, FUNCTION, &message);

	message = MESSAGE(writer, id, mapping);
	line = MESSAGE(writer, id);
	add_message(writer, &message, 4, &line);
	put_message(writer, LOCATION, &message);
	waits__index(names, (long)node->name, (void *)id);
	return id;
}

/* Ids are text too, as the servers that take these files drop numeric labels. */
static void add_label(struct writer *writer, struct strbuf *sample, const char *key,
		      const char *value)
{
	struct strbuf label;
	long id;

	if (!value || !value[0])
		return;

	id = string_id(writer, key);
	label = MESSAGE(writer, id, string_id(writer, value));
	add_message(writer, sample, 3, &label);
}

static void put_sample(struct writer *writer, const struct profile_node *node)
{
	struct strbuf sample = STRBUF_INIT, list = STRBUF_INIT;
	const struct profile_node *frame = node;
	const struct profile_labels *labels;
	char id[24];

	/* A sample without any frame is put down to its thread. */
	do {
		add_varint(writer, &list, location_id(writer, frame));
		frame = frame->key.parent ?: frame;
	} while (frame->key.parent);
	add_message(writer, &sample, 1, &list);

	add_varint(writer, &list, node->samples);
	add_varint(writer, &list, node->self[0]);
	add_message(writer, &sample, 2, &list);

	labels = &frame->key.labels;
	add_label(writer, &sample, "process", labels->process);
	add_label(writer, &sample, "thread", labels->thread);
	add_label(writer, &sample, "cgroup", labels->cgroup);
	add_label(writer, &sample, "state", labels->state);
	scnprintf(id, sizeof(id), "%ld", labels->pid);
	add_label(writer, &sample, "pid", id);
	scnprintf(id, sizeof(id), "%ld", labels->tid);
	add_label(writer, &sample, "tid", id);
	put_message(writer, SAMPLE, &sample);
}

static void put_type(struct writer *writer, int field, const char *type, const char *unit)
{
	long id = string_id(writer, type);
	struct strbuf message = MESSAGE(writer, id, string_id(writer, unit));

	put_message(writer, field, &message);
}

int profile__write_pprof(struct profile *profile, FILE *out)
{
	struct writer writer = {
		.profile	= profile,
		.out		= out,
		.strings	= waits__new_index(&profile->pool),
		.mappings	= waits__new_index(&profile->pool),
		.functions	= waits__new_index(&profile->pool),
	};
	const char *unit = profile->is_time ? "nanoseconds" : "count";
	bool on_cpu = strstr(profile->event, "clock") && strcmp(profile->event, WALL_CLOCK_EVENT);
	const char *type = !profile->is_time ? profile->event : on_cpu ? "cpu" : "wall";
	struct strbuf rest = STRBUF_INIT;
	struct profile_node *node;

	string_id(&writer, "");
	put_type(&writer, SAMPLE_TYPE, "samples", "count");
	put_type(&writer, SAMPLE_TYPE, type, unit);
	put_type(&writer, PERIOD_TYPE, type, unit);
	waits_array__for_each(&profile->nodes, node) {
		if (node->samples)
			put_sample(&writer, node);
	}

	if (profile->has_tod)
		add_number(&writer, &rest, TIME, profile->spans[0].since);
	add_number(&writer, &rest, DURATION, profile->covered_ns[0]);
	add_number(&writer, &rest, DEFAULT_TYPE, string_id(&writer, type));
	flush(&writer, &rest);
	return writer.err ? -ENOMEM : 0;
}
