// SPDX-License-Identifier: GPL-2.0
/*
 * Where the time of a wall-clock profile was lost, and to whom, as JSON.
 */
#include <inttypes.h>

#include "blame.h"
#include "util/wall-clock/detail.h"

static void put_place(const struct blame_node *node, FILE *out)
{
	static const struct waits_stack none;

	waits__put_member("function", node->key.function ?: "", out);
	waits__put_stack(node->stack ?: &none, out);
}

static void put_name(const struct blame_node *node, FILE *out)
{
	fprintf(out, ", \"pid\": %u, \"tid\": %u", node->pid, node->tid);
	waits__put_member("name", node->name, out);
}

static void put_doing(const struct blame_node *node, FILE *out)
{
	const struct blame_span *span = node->span;
	const struct blame_node *waker, *doing;

	waits__put_member("state", span ? wall_clock__state_name(span->state) :
			  node->key.words[0] ? "unseen" : "running", out);
	waits__put_member("waits_for", span ? node->key.words : "", out);
	put_place(node, out);

	fputs(", \"ended_by\": [", out);
	waits_array__for_each(&node->children, waker) {
		fprintf(out, "%s{\"ns\": %" PRIu64, waker_at ? ", " : "", waker->ns);
		waits__put_member("cause",
				  waker->key.sort ? wall_detail__cause(waker->key.sort) : "", out);
		put_name(waker, out);
		put_place(waker, out);

		fputs(", \"meanwhile\": [", out);
		waits_array__for_each(&waker->children, doing) {
			fprintf(out, "%s{\"ns\": %" PRIu64, doing_at ? ", " : "", doing->ns);
			put_doing(doing, out);
		}
		fputs("]}", out);
	}
	fputs("]}", out);
}

void blame__print_json(struct blame *blame, FILE *out)
{
	const struct blame_node *group;

	fprintf(out, "{\"duration_ns\": %" PRIu64 ", \"idle_threads\": %zu, \"groups\": [",
		blame->last_time - blame->first_time, blame__nr_idle(blame));
	waits_array__for_each(&blame->top.children, group) {
		fprintf(out, "%s\n  {\"ns\": %" PRIu64 ", \"threads\": %zu, \"lost\": %s",
			group_at ? "," : "", group->ns, group->nr_threads,
			group->key.sort == RANK_BLOCKED ? "true" : "false");
		put_name(group, out);
		put_doing(group, out);
	}
	fputs("\n]}\n", out);
}
