// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot as JSON.
 */
#include <inttypes.h>

#include "runtime.h"
#include "util/printable.h"

void waits__put_member(const char *key, const char *text, FILE *out)
{
	fprintf(out, ", \"%s\": ", key);
	json__put_string(text, out);
}

void waits__put_stack(const struct waits_stack *stack, FILE *out)
{
	fputs(", \"stack\": [", out);
	for (u32 i = 0; i < stack->nr; i++) {
		fputs(i ? ", " : "", out);
		json__put_string(stack->frames[i]->name, out);
	}
	fputc(']', out);
}

static void put_thread(const struct waits_thread *thread, FILE *out)
{
	fprintf(out, "  {\"pid\": %u, \"tid\": %u", thread->process->pid, thread->tid);
	waits__put_member("comm", thread->comm, out);
	waits__put_member("state", thread->state, out);
	fprintf(out, ", \"waited_ns\": %" PRIu64, thread->waited_ns);
	waits__put_member("syscall", thread->call, out);
	waits__put_member("waits_for", thread->waits_for, out);

	fputs(", \"holders\": [", out);
	for (u32 i = 0; i < thread->nr_holders; i++)
		fprintf(out, "%s%u", i ? ", " : "", thread->holders[i]);

	fprintf(out, "], \"deadlocked\": %s, \"idle\": %s", thread->deadlock ? "true" : "false",
		thread->rank >= RANK_CLIENT ? "true" : "false");
	waits__put_member("command", thread->process->command ?: "", out);
	waits__put_member("function", waits_stack__function(thread->stack) ?: "", out);

	fputs(", \"watches\": [", out);
	for (size_t i = 0; i < thread->watches.nr; i++) {
		fputs(i ? ", " : "", out);
		json__put_string(thread->watches.items[i], out);
	}

	fputc(']', out);
	waits__put_stack(thread->stack, out);
	fputc('}', out);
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
