// SPDX-License-Identifier: GPL-2.0
/*
 * The parts of perf record: their options, and the steps that more than one has a say in.
 */
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "recorder.h"
#include "wait.h"
#include "util/event.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/session.h"

struct recorder recorder;

static struct record_wait wait_state;
static struct option *all_options;

static size_t count_options(const struct option *options)
{
	size_t nr = 0;

	while (options && options[nr].type != OPTION_END)
		nr++;
	return nr;
}

/* Returns a table with the options of all parts after the command's @own, or NULL. */
struct option *recorder__add_options(const struct option *own)
{
	size_t used = count_options(own), nr = used + 1;
	struct option *all;

	recorder__for_each_part(part)
		nr += count_options((*part)->options);

	/* After the table, each option has a place to say that it was given. */
	all = calloc(nr, sizeof(*all) + sizeof(bool));
	if (!all)
		return NULL;

	memcpy(all, own, used * sizeof(*all));
	recorder__for_each_part(part) {
		for (size_t i = 0; i < count_options((*part)->options); i++)
			all[used++] = (*part)->options[i];
	}

	for (size_t i = 0; i < used; i++)
		all[i].set = all[i].set ?: (bool *)(all + nr) + i;
	all_options = all;
	return all;
}

/* For an option that is a flag, a string or a callback. */
bool recorder__was_given(const char *name)
{
	for (const struct option *option = all_options; option->type != OPTION_END; option++) {
		if (option->long_name && !strcmp(option->long_name, name))
			return *(bool *)option->set;
	}

	return false;
}

/* After the user's own options. */
int recorder__add_defaults(const char * const *usage)
{
	recorder__for_each_part(part) {
		const char *argv[RECORD_MAX_DEFAULTS + 2] = { "record" };
		int nr = (*part)->add_defaults ? (*part)->add_defaults(argv + 1) : 0;

		if (nr < 0)
			return nr;
		if (nr)
			parse_options(nr + 1, argv, all_options, (const char **)usage, 0);
	}

	return 0;
}

int recorder__prepare(struct perf_session *session)
{
	recorder.session = session;
	return recorder__call(prepare);
}

struct record_work recorder__begin_work(int kind)
{
	struct record_work work = { .kind = kind };

	recorder__tell(begin_work, &work);
	return work;
}

struct record_work recorder__begin_drain(const struct mmap *map)
{
	struct record_work work = { .kind = RECORD_DRAIN, .bytes = map->core.prev };

	recorder__tell(begin_work, &work);
	return work;
}

/* What an overwritable ring costs to read does not depend on the rate. */
void recorder__end_drain(struct record_work *work, const struct mmap *map)
{
	work->bytes = map->core.overwrite ? 0 : map->core.prev - work->bytes;
	work->size = map->core.mask + 1;
	recorder__tell(end_work, work);
}

/* To the present file, even while the head of the next is being put together. */
int recorder__drain(void)
{
	struct record_output *out = &recorder.output;
	enum record_route route = out->route;
	int err;

	/* The head may or may not have what the parts find meanwhile. */
	out->route = route == ROUTE_TO_HEAD ? ROUTE_TO_BOTH : ROUTE_TO_FILE;
	err = recorder__call(drain);
	out->route = ROUTE_TO_FILE;
	err = err ?: recorder.ops->read_rings(recorder.tool, false);
	out->route = route;
	return err;
}

static bool all_may_end_round(void)
{
	recorder__for_each_part(part) {
		if ((*part)->may_end_round && !(*part)->may_end_round())
			return false;
	}

	return true;
}

/* After a drain, in which something was @written or not. */
bool recorder__ends_round(bool written)
{
	if (recorder.opts->threads_spec)
		return false;

	written |= recorder.round_due;
	recorder.round_due = false;
	return written && recorder.rounds == ROUNDS_AFTER_DRAINS && all_may_end_round();
}

/* For the part that has asked for ROUNDS_BY_PART. */
int recorder__end_round(void)
{
	struct perf_event_header end = { .type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(end) };

	if (recorder.rounds == ROUNDS_NEVER || !all_may_end_round())
		return 0;

	return recorder__write(&end, sizeof(end));
}

/* As fdarray__poll(), until the first deadline of any part. */
int recorder__poll(struct fdarray *fds)
{
	int timeout = -1;
	u64 first = 0;

	recorder__for_each_part(part) {
		u64 due = (*part)->due ? (*part)->due() : 0;

		if ((*part)->timeout)
			timeout = (*part)->timeout(timeout);
		if (due && (!first || due < first))
			first = due;
	}

	return record_wait__poll(&wait_state, fds, first, timeout);
}

int recorder__find_hits(struct perf_session *session)
{
	if (recorder.skips_hits)
		return 0;

	return recorder.find_hits ? recorder.find_hits(session, recorder.tool) :
				    perf_session__process_events(session);
}

int recorder__before_switch(void)
{
	return recorder__call(before_switch) ?:
	       recorder__call(before_drain, RECORD_END_OF_FILE) ?:
	       recorder__call(after_drain, RECORD_END_OF_FILE);
}

void recorder__exit(void)
{
	const struct record_part * const *part = recorder.parts;

	while (*part)
		part++;

	while (part-- != recorder.parts) {
		if ((*part)->exit)
			(*part)->exit();
	}

	record_wait__exit(&wait_state);
	record_output__exit(&recorder.output);
}
