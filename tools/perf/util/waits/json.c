// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot as JSON.
 */
#include <inttypes.h>

#include "util/printable.h"
#include "waits.h"

static void put_member(const char *key, const char *text, FILE *out)
{
	fprintf(out, ", \"%s\": ", key);
	json__put_string(text, out);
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
		json__put_string(thread->stack->frames[i]->name, out);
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
