// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot as JSON.
 */
#include <inttypes.h>

#include "util/printable.h"
#include "waits.h"

/* Names are bytes. Those that are not UTF-8 become the replacement character. */
static void put_string(const char *text, FILE *out)
{
	size_t length;

	putc_unlocked('"', out);
	for (; *text; text += length ?: 1) {
		length = *text & 0x80 ? utf8__char_len(text) : 1;
		if (!length)
			fputs("\\ufffd", out);
		else if ((unsigned char)*text < ' ' || *text == 0x7f)
			fprintf(out, "\\u%04x", *text);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if (length == 1)
			putc_unlocked(*text, out);
		else
			fwrite(text, 1, length, out);
	}
	putc_unlocked('"', out);
}

static void put_member(const char *key, const char *text, FILE *out)
{
	fprintf(out, ", \"%s\": ", key);
	put_string(text, out);
}

static void put_thread(const struct waits_thread *thread, FILE *out)
{
	fprintf(out, "  {\"pid\": %u, \"tid\": %u", thread->process->pid, thread->tid);
	put_member("comm", thread->comm, out);
	put_member("state", thread->state, out);
	fprintf(out, ", \"waited_ns\": %" PRIu64, thread->waited_ns);
	put_member("syscall", thread->call, out);
	put_member("waits_for", thread->waits_for, out);

	fputs(", \"holders\": [", out);
	for (u32 i = 0; i < thread->nr_holders; i++)
		fprintf(out, "%s%u", i ? ", " : "", thread->holders[i]);

	fprintf(out, "], \"deadlocked\": %s, \"stack\": [", thread->deadlock ? "true" : "false");
	for (u32 i = 0; i < thread->stack->nr; i++) {
		fputs(i ? ", " : "", out);
		put_string(thread->stack->frames[i]->name, out);
	}
	fputs("]}", out);
}

void waits__print_json(struct waits *waits, FILE *out)
{
	struct waits_thread *thread;

	fputs("{\"threads\": [", out);
	waits_array__for_each(&waits->threads, thread) {
		fputs(thread->index ? ",\n" : "\n", out);
		put_thread(thread, out);
	}
	fputs("\n]}\n", out);
}
