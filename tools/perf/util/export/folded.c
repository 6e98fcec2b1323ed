// SPDX-License-Identifier: GPL-2.0
/*
 * Folded stacks: a line for each, with semicolons between its frames and then its period.
 */
#include <inttypes.h>

#include "profile.h"
#include "util/printable.h"

/* The format has no way to quote a semicolon. */
static void put_name(const char *name, FILE *out)
{
	for (name = printable(name); *name; name++)
		fputc(*name == ';' ? ':' : *name, out);
}

int profile__write_folded(struct profile *profile, FILE *out)
{
	struct waits_array stack = {};
	struct profile_node *node;

	waits_array__for_each(&profile->nodes, node) {
		if (!node->self[0])
			continue;

		for (struct profile_node *frame = node; frame; frame = frame->key.parent)
			waits__append(&profile->pool, &stack, frame);
		while (stack.nr) {
			put_name(((struct profile_node *)stack.items[--stack.nr])->name, out);
			fputc(stack.nr ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", node->self[0]);
	}

	return 0;
}
