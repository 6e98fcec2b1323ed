// SPDX-License-Identifier: GPL-2.0
/*
 * Adding up samples by their stacks of names. What this keeps grows with the number of
 * different stacks, and not with that of the samples or the files.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "profile.h"
#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/folder/folder.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/session.h"
#include "util/sleeping/state.h"
#include "util/symbol.h"
#include "util/task-tool.h"
#include "util/thread.h"
#include "util/tool.h"
#include "util/waits/words.h"
#include "util/wall-clock/state.h"

struct reader {
	struct perf_tool tool;
	struct profile *profile;
	struct perf_session *session;
	struct evsel *evsel;
	u64 others;
};

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	const struct profile_key *fields = (void *)key;

	return (size_t)fields->parent + 31 * ((size_t)fields->name + 31 * fields->labels.tid);
}

static bool same_key(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((void *)a, (void *)b, sizeof(struct profile_key));
}

/* Between two ranges, a program may have been replaced by its next version. */
static struct profile_node *child_of(struct profile *profile, struct profile_key key,
				     bool is_symbol)
{
	const char *name = waits__intern(&profile->pool, key.name);
	const char *file = waits__intern(&profile->pool, key.file);
	bool pairs = profile->nr_ranges > 1;
	struct profile_node *node;

	key.name = pairs && !is_symbol ? waits__shape(&profile->pool, name) : name;
	key.file = pairs ? waits__shape(&profile->pool, file) : file;
	node = waits__lookup(&profile->by_key, (long)&key);
	if (!node) {
		node = waits__zalloc(&profile->pool, sizeof(*node));
		node->key = key;
		node->index = profile->nodes.nr;
		waits__index(&profile->by_key, (long)&node->key, node);
		waits__append(&profile->pool, &profile->nodes, node);
	}

	node->name = name;
	node->file = file;
	return node;
}

static struct profile_node *add_frame(struct profile *profile, struct profile_node *parent,
				      struct map *map, struct symbol *symbol)
{
	struct dso *dso = map ? map__dso(map) : NULL;
	bool jit = dso && is_perf_pid_map_name(dso__name(dso));
	struct profile_key key = {
		.parent	= parent,
		.file	= jit ? "[JIT]" : dso ? dso__short_name(dso) : "[unknown]",
		.kind	= jit ? PROFILE_JIT :
			  dso && dso__kernel(dso) ? PROFILE_KERNEL : PROFILE_USER,
	};
	char name[NAME_MAX + 3];

	scnprintf(name, sizeof(name), "[%s]", key.file);
	key.name = symbol ? symbol->name : key.file[0] == '[' ? key.file : name;
	return child_of(profile, key, symbol);
}

static struct profile_labels labels_of(struct reader *reader, const struct perf_sample *sample,
				       struct machine *machine, struct thread *thread)
{
	struct thread *first = machine__find_thread(machine, sample->pid, sample->pid);
	struct cgroup *cgroup = cgroup__find(machine->env, sample->cgroup);
	struct waits *pool = &reader->profile->pool;
	struct profile_labels labels = {
		.process	= waits__intern(pool, thread__comm_str(first ?: thread) ?: ""),
		.thread		= waits__intern(pool, thread__comm_str(thread) ?: ""),
		.cgroup		= cgroup ? waits__intern(pool, cgroup->name) : NULL,
		.state		= wall_clock__state_name(evsel__is_wall_clock(reader->evsel) ?
							 wall_clock__state(sample->weight) :
							 WALL_CLOCK_RUNNING),
		.pid		= (int)sample->pid,
		.tid		= (int)sample->tid,
	};

	thread__put(first);
	return labels;
}

static struct profile_node *add_root(struct reader *reader, const struct perf_sample *sample,
				     struct machine *machine, struct thread *thread)
{
	unsigned int state = evsel__is_wall_clock(reader->evsel) ?
				     wall_clock__state(sample->weight) :
				     WALL_CLOCK_RUNNING;
	struct profile *profile = reader->profile;
	struct profile_key key = {
		.name	= profile->is_flat && sample->tid ? "" : thread__comm_str(thread) ?: "",
		.file	= "",
		.kind	= sample->tid ? PROFILE_COMMAND : PROFILE_IDLE,
	};
	struct profile_node *root;
	char name[32];

	if (profile->has_labels)
		key.labels = labels_of(reader, sample, machine, thread);
	root = child_of(profile, key, false);
	if (state == WALL_CLOCK_RUNNING || profile->has_labels)
		return root;

	scnprintf(name, sizeof(name), "[%s]", wall_clock__state_name(state));
	key = (struct profile_key){ .parent = root, .name = name, .file = "" };
	key.kind = state < WALL_CLOCK_ASLEEP ? PROFILE_RUNNABLE : PROFILE_ASLEEP;
	return child_of(profile, key, true);
}

static struct profile_node *add_stack(struct reader *reader, struct profile_node *node,
				      struct perf_sample *sample, struct addr_location *al)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_cursor_node *frame;

	if (reader->profile->is_flat || !sample->callchain || !cursor ||
	    thread__resolve_callchain(al->thread, cursor, sample, NULL, NULL, INT_MAX) ||
	    !cursor->nr)
		return sample->ip ? add_frame(reader->profile, node, al->map, al->sym) : node;

	callchain_cursor_commit(cursor);
	while ((frame = callchain_cursor_current(cursor))) {
		node = add_frame(reader->profile, node, frame->ms.map, frame->ms.sym);
		callchain_cursor_advance(cursor);
	}

	return node;
}

static void add_to_cell(struct profile *profile, struct profile_node *node, u64 slice, u64 period)
{
	struct profile_cell *cells;

	for (u32 i = node->nr_cells; i--;) {
		if (node->cells[i].slice == slice) {
			node->cells[i].period += period;
			return;
		}
	}

	if (node->nr_cells == node->room) {
		node->room = 2 * node->room ?: 1;
		cells = waits__zalloc(&profile->pool, node->room * sizeof(*cells));
		for (u32 i = 0; i < node->nr_cells; i++)
			cells[i] = node->cells[i];
		node->cells = cells;
	}

	node->cells[node->nr_cells++] = (struct profile_cell){ slice, period };
}

void profile__move_cells(struct profile *profile, struct profile_node *from,
			 struct profile_node *to)
{
	for (u32 i = 0; i < from->nr_cells; i++)
		add_to_cell(profile, to, from->cells[i].slice, from->cells[i].period);
	from->nr_cells = 0;
}

/* How long the profile is need not be known beforehand: the slices grow as it does. */
static void widen_slices(struct profile *profile)
{
	struct profile_node *node;

	profile->slice_ns *= 2;
	waits_array__for_each(&profile->nodes, node) {
		u32 nr = node->nr_cells;

		node->nr_cells = 0;
		for (u32 i = 0; i < nr; i++)
			add_to_cell(profile, node, node->cells[i].slice / 2, node->cells[i].period);
	}
}

/* A sample of a wall-clock profile has its period before its time, and so may be in many. */
static void add_to_slices(struct profile *profile, struct profile_node *node, u64 start, u64 end,
			  u64 period)
{
	const struct folder_range *span = &profile->spans[0];

	while (span->until / profile->slice_ns - span->since / profile->slice_ns >= PROFILE_SLICES)
		widen_slices(profile);

	while (start / profile->slice_ns < end / profile->slice_ns) {
		u64 part = profile->slice_ns - start % profile->slice_ns;

		add_to_cell(profile, node, start / profile->slice_ns, part);
		start += part;
		period -= part;
	}

	add_to_cell(profile, node, end / profile->slice_ns, period);
}

static void add_period(struct reader *reader, struct profile_node *node,
		       const struct perf_sample *sample)
{
	const struct perf_env *env = &reader->session->header.env;
	struct profile *profile = reader->profile;
	struct folder_range *span = &profile->spans[folder_query.range];
	u64 end = sample->time == ULLONG_MAX ? 0 : sample->time, start;

	if (env->clock.enabled)
		end += env->clock.tod_ns - env->clock.clockid_ns;
	start = evsel__is_wall_clock(reader->evsel) ? end - min(sample->period, end) : end;

	profile->has_tod |= env->clock.enabled;
	span->since = min(span->since, start);
	span->until = max(span->until, end);
	node->self[folder_query.range] += sample->period;
	node->samples++;
	if (profile->has_slices && profile->nr_ranges > 1)
		add_to_cell(profile, node, folder_query.range, sample->period);
	else if (profile->has_slices)
		add_to_slices(profile, node, start, end, sample->period);
}

/* Periods of different events cannot be added up. */
static bool is_wanted(struct reader *reader, struct evsel *evsel)
{
	struct evsel *each;

	evlist__for_each_entry(reader->session->evlist, each) {
		if (!reader->evsel && !evsel__is_dummy_event(each))
			reader->evsel = each;
	}

	/* With -G, each cgroup has an event of its own. */
	if (reader->evsel && evsel->core.attr.type == reader->evsel->core.attr.type &&
	    evsel->core.attr.config == reader->evsel->core.attr.config &&
	    !strcmp(evsel__name(evsel), evsel__name(reader->evsel)))
		return true;

	reader->others++;
	return false;
}

static int read_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		       struct perf_sample *sample, struct machine *machine)
{
	struct reader *reader = container_of(tool, struct reader, tool);
	struct addr_location al;
	int err = 0;

	if (!is_wanted(reader, sample->evsel))
		return 0;

	addr_location__init(&al);
	if (machine__resolve(machine, &al, sample) < 0)
		err = -ENOMEM;
	else if (!al.filtered)
		add_period(reader, add_stack(reader, add_root(reader, sample, machine, al.thread),
					     sample, &al), sample);
	addr_location__exit(&al);
	return err;
}

static int read_range(struct profile *profile, const char *path)
{
	struct perf_data data = { .path = path,
				  .mode = PERF_DATA_MODE_READ,
				  .force = profile->force };
	struct folder_range *span = &profile->spans[folder_query.range];
	struct reader reader = { .profile = profile };
	struct folder *folder;
	int err;

	perf_tool__init_for_samples(&reader.tool);
	reader.tool.sample = read_sample;
	reader.session = perf_session__new(&data, &reader.tool);
	if (IS_ERR(reader.session))
		return PTR_ERR(reader.session);

	*span = (struct folder_range){ ULLONG_MAX, 0 };
	zstd_init(&reader.session->zstd_data, 0);
	if (reader.session->evlist) {
		u64 type = __evlist__combined_sample_type(reader.session->evlist);

		callchain_param_setup(type, perf_session__e_machine(reader.session, NULL));
	}

	err = symbol__init(&reader.session->header.env) ?:
	      perf_session__process_events(reader.session);
	folder = reader.session->folder;
	span->since = min(span->since, span->until);
	profile->covered_ns[folder_query.range] = (folder ? folder->covered_ns : 0) ?:
						  span->until - span->since;
	if (reader.evsel) {
		profile->event = waits__intern(&profile->pool, evsel__name(reader.evsel));
		profile->is_time = evsel__is_clock(reader.evsel) ||
				   (evsel__is_sleeping(reader.evsel) &&
				    reader.evsel->core.attr.sample_period > 1);
	}

	if (reader.others && !folder_query.range)
		pr_warning("Only the samples of %s are taken, and not those of the other events.\n",
			   profile->event);
	if (!err && folder && !folder_query__is_plain() && !folder->kept)
		err = -ENODATA;
	perf_session__delete(reader.session);
	return err;
}

/* The fields that say what is wanted have been set. */
int profile__read(struct profile *profile, const char *path)
{
	int err = 0;

	waits__init(&profile->pool);
	hashmap__init(&profile->by_key, hash_key, same_key, NULL);
	profile->event = "";
	profile->slice_ns = NSEC_PER_MSEC;
	profile->nr_ranges = folder_query__nr_ranges() ?: 1;
	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLER;

	for (folder_query.range = 0; !err && folder_query.range < profile->nr_ranges;
	     folder_query.range++)
		err = read_range(profile, path);
	folder_query.range = 0;
	return err;
}

void profile__exit(struct profile *profile)
{
	hashmap__clear(&profile->by_key);
	waits__exit(&profile->pool);
}
