// SPDX-License-Identifier: GPL-2.0
/*
 * The lock and the waker of a sample in a wall-clock profile, as sort keys and as fields.
 */
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "detail.h"
#include "lock.h"
#include "state.h"
#include "util/hist.h"
#include "util/order.h"
#include "util/printable.h"
#include "util/sample.h"
#include "util/sort.h"
#include "util/strlist.h"
#include "util/thread.h"
#include "util/waits/kind.h"

#define TEXT_SIZE	256

static void detail_of(struct evsel *evsel, const void *raw, size_t size, struct wall_detail *detail)
{
	wall_detail__decode(detail, evsel__is_wall_clock(evsel) ? raw : NULL, size);
}

static void name_lock(struct thread *thread, u64 weight, u64 object, char *text)
{
	enum wait_kind kind = wall_clock__kind(weight);

	if (!object)
		scnprintf(text, TEXT_SIZE, "-");
	else if (!wait_kind__is_futex(kind))
		scnprintf(text, TEXT_SIZE, "%s:[%" PRIu64 "]", kind == WAIT_PIPE ? "pipe" :
			  kind == WAIT_SOCKET || kind == WAIT_ACCEPT ? "socket" : "inode", object);
	else if (!thread__name_variable(thread, object, text, TEXT_SIZE))
		scnprintf(text, TEXT_SIZE, "%#" PRIx64, object);
}

static void name_waker(const struct wall_detail *detail, char *text)
{
	if (detail->waker_tid)
		scnprintf(text, TEXT_SIZE, "%u:%s", detail->waker_tid,
			  printable_comm(detail->waker_comm));
	else
		scnprintf(text, TEXT_SIZE, "%s", wall_detail__cause(detail->cause));
}

void wall_clock__fprintf_lock(struct evsel *evsel, struct perf_sample *sample,
			      struct thread *thread, FILE *out)
{
	struct wall_detail detail;
	char text[TEXT_SIZE];

	detail_of(evsel, sample->raw_data, sample->raw_size, &detail);
	name_lock(thread, sample->weight, detail.object, text);
	fprintf(out, " %s", printable(text));
}

void wall_clock__fprintf_waker(struct evsel *evsel, struct perf_sample *sample, FILE *out)
{
	struct wall_detail detail;
	char text[TEXT_SIZE];

	detail_of(evsel, sample->raw_data, sample->raw_size, &detail);
	name_waker(&detail, text);
	fprintf(out, " %s", text);
}

static struct wall_detail detail_of_entry(struct hist_entry *he)
{
	struct wall_detail detail;

	detail_of(hists_to_evsel(he->hists), he->raw_data, he->raw_size, &detail);
	return detail;
}

/* An address means something only within its process. */
static int space_of(struct hist_entry *he)
{
	return wait_kind__is_futex(wall_clock__kind(he->weight)) ? thread__pid(he->thread) : 0;
}

static int64_t compare_locks(struct hist_entry *left, struct hist_entry *right)
{
	u64 one = detail_of_entry(left).object, other = detail_of_entry(right).object;

	return ORDER(one, other) ?: one ? ORDER(space_of(left), space_of(right)) : 0;
}

/* Named now, as the process may have run another program by the end. */
static void keep_lock_name(struct hist_entry *he)
{
	static struct strlist *names;
	struct str_node *node;
	char text[TEXT_SIZE];

	names = names ?: strlist__new(NULL, NULL);
	if (he->lock_name || !names)
		return;

	name_lock(he->thread, he->weight, detail_of_entry(he).object, text);
	strlist__add(names, text);
	node = strlist__find(names, text);
	he->lock_name = node ? node->s : NULL;
}

static int print_lock(struct hist_entry *he, char *bf, size_t size, unsigned int width)
{
	keep_lock_name(he);
	return scnprintf(bf, size, "%-*s", width, printable(he->lock_name ?: "?"));
}

static int64_t compare_wakers(struct hist_entry *left, struct hist_entry *right)
{
	struct wall_detail one = detail_of_entry(left), other = detail_of_entry(right);

	return ORDER(one.cause, other.cause) ?: ORDER(one.waker_tid, other.waker_tid) ?:
	       strcmp(one.waker_comm, other.waker_comm);
}

static int print_waker(struct hist_entry *he, char *bf, size_t size, unsigned int width)
{
	struct wall_detail detail = detail_of_entry(he);
	char text[TEXT_SIZE];

	name_waker(&detail, text);
	return scnprintf(bf, size, "%-*s", width, text);
}

struct sort_entry sort_lock = {
	.se_header	= "Lock",
	.se_cmp		= compare_locks,
	.se_init	= keep_lock_name,
	.se_snprintf	= print_lock,
	.se_width_idx	= HISTC_LOCK,
};

struct sort_entry sort_waker = {
	.se_header	= "Waker",
	.se_cmp		= compare_wakers,
	.se_snprintf	= print_waker,
	.se_width_idx	= HISTC_WAKER,
};
