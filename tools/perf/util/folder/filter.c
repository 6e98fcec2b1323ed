// SPDX-License-Identifier: GPL-2.0
/*
 * Which records of a folder reach the command.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "folder.h"
#include "util/addr_location.h"
#include "util/bad-recordings/report.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/printable.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/wall-clock/state.h"

/* Each boot numbers its cgroups afresh. */
static u64 cgroup_id(const struct folder *folder, u64 id)
{
	return id ^ folder->nr_boots << 48;
}

/* The same map again would drop the symbols that have been loaded for it. */
static bool is_known_code(struct machine *machine, const char *name, u64 start, u64 length)
{
	struct map *map;
	bool known;

	if (strstarts(name, machine->mmap_name))
		return machine__kernel_map(machine);

	map = maps__find(machine__kernel_maps(machine), start);
	known = map && map__start(map) == start && map__end(map) == start + length;
	map__put(map);
	return known;
}

/* Does the head of this file repeat what that of an earlier one has said of the kernel? */
static bool is_repeated(struct machine *machine, const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_KSYMBOL)
		return is_known_code(machine, "", event->ksymbol.addr, event->ksymbol.len);
	if ((event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
		return false;
	if (event->header.type == PERF_RECORD_MMAP)
		return is_known_code(machine, event->mmap.filename, event->mmap.start,
				     event->mmap.len);

	return event->header.type == PERF_RECORD_MMAP2 &&
	       is_known_code(machine, event->mmap2.filename, event->mmap2.start, event->mmap2.len);
}

/* A sample of a wall-clock profile is cut down to the part of its period that is in the range. */
static bool is_in_range(struct perf_session *session, struct perf_sample *sample)
{
	const struct perf_env *env = &session->header.env;
	u64 end = sample->time - env->clock.clockid_ns + env->clock.tod_ns, start = end;
	struct folder *folder = session->folder;
	struct folder_range *range = &folder->range;
	struct evsel *evsel;

	if (!env->clock.enabled || sample->time == ULLONG_MAX)
		return false;

	if (!folder->nr) {
		folder->first = folder->first ?: end;
		folder->last = max(folder->last, end);
		if (!range->until && folder_query__range(end, end, range))
			*range = (struct folder_range){ ULLONG_MAX, ULLONG_MAX };
	}

	evsel = evlist__id2evsel(session->evlist, sample->id);
	if (!evsel || !evsel__is_wall_clock(evsel) || !sample->period || sample->period > end)
		return end >= range->since && end < range->until;

	start = max(end - sample->period, range->since);
	sample->time -= end > range->until ? end - range->until : 0;
	end = min(end, range->until);
	sample->period = end - start;
	return end > start;
}

/* Dumps overlap, and only their samples say how far they reach back. */
static bool is_new_in_dump(struct perf_session *session, struct perf_sample *sample)
{
	struct folder *folder = session->folder;
	const struct perf_env *env = &session->header.env;
	u64 ahead = env->clock.tod_ns - env->clock.clockid_ns;
	u64 from = max(folder->last_sample + ahead, folder->range.since);
	u64 to = min(sample->time + ahead, folder->range.until);

	if (sample->time <= folder->dumped)
		return false;

	if (folder->last_sample > folder->dumped && to > from)
		folder->covered_ns += to - from;
	folder->last_sample = max(folder->last_sample, sample->time);
	return true;
}

static bool is_in_cgroups(struct perf_session *session, const struct perf_sample *sample)
{
	struct cgroup *cgroup = cgroup__find(&session->header.env, sample->cgroup);

	return cgroup && folder_query__has_cgroup(cgroup->name);
}

/* For each record in the order of their times. May change @sample. */
bool folder__keeps(struct perf_session *session, union perf_event *event,
		   struct perf_sample *sample)
{
	struct folder *folder = session->folder;

	perf_session__follow_anchors(session, sample->time);
	if (!folder)
		return true;

	if (event->header.type == PERF_RECORD_CGROUP) {
		cgroup__findnew(&session->header.env, cgroup_id(folder, event->cgroup.id),
				event->cgroup.path);
		return !folder->nr_boots;
	}

	if (event->header.type != PERF_RECORD_SAMPLE)
		return !folder->same_boot || (sample->time && sample->time != ULLONG_MAX) ||
		       !is_repeated(&session->machines.host, event);

	sample->cgroup = cgroup_id(folder, sample->cgroup);
	if (folder->current < folder->nr && folder->members[folder->current].flight &&
	    !is_new_in_dump(session, sample))
		return false;
	if (folder_query.nr_bounds && !is_in_range(session, sample))
		return false;

	folder->in_range++;
	if (folder_query.cgroups && !is_in_cgroups(session, sample))
		return false;

	folder->kept++;
	return true;
}

/* At the end. If they have left nothing, the user is told why. */
int folder__explain_filters(struct perf_session *session)
{
	struct folder *folder = session->folder;

	if (!folder || folder->kept || folder_query__is_plain() || session_done())
		return 0;

	if (folder_query.nr_bounds && !folder->in_range) {
		if (folder->range.since != ULLONG_MAX)
			folder__say_what_is_covered(folder);
	} else if (!folder_query.cgroups) {
		return 0;
	} else if (!(__evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_CGROUP)) {
		pr_err("--cgroups needs a recording of perf record --all-cgroups or --continuous\n");
	} else {
		pr_err("No sample is of %s. To list the cgroups, use perf report --sort cgroup.\n",
		       printable(folder_query.cgroups));
	}

	damage__note();
	return 0;
}
