// SPDX-License-Identifier: GPL-2.0
/*
 * What the numbers in an attr meant on the machine that recorded it. The types of PMUs
 * and the ids of tracepoints are handed out at boot, so they may differ here.
 */
#include <stdlib.h>
#include <string.h>

#include "other-machine.h"
#include "recorded-names.h"
#include "util/env.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/pmu.h"
#include "util/pmus.h"

bool pmu_type__same_everywhere(u32 type)
{
	return type != PERF_TYPE_RAW && type < PERF_TYPE_MAX;
}

/* @evlist may be NULL. */
bool evlist__is_recorded(struct evlist *evlist)
{
	return evlist && evlist__env(evlist) && evlist__env(evlist)->recorded;
}

/* The mappings are strings of the form "type:name", one after the other. */
const char *evlist__recorded_pmu(struct evlist *evlist, u32 type)
{
	struct perf_env *env = evlist__is_recorded(evlist) ? evlist__env(evlist) : NULL;
	char *pos = env ? env->pmu_mappings : NULL;

	for (int i = 0; pos && i < env->nr_pmu_mappings; i++, pos += strlen(pos) + 1) {
		if (strtoul(pos, &pos, 10) == type)
			return pos + 1;
	}
	return NULL;
}

const char *evlist__recorded_tracepoint(struct evlist *evlist, u64 id)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT && evsel->core.attr.config == id)
			return evsel->name;
	}
	return NULL;
}

/* This machine's PMU of that type, unless the recording meant another one. */
struct perf_pmu *evlist__local_pmu(struct evlist *evlist, u32 type)
{
	struct perf_pmu *pmu = perf_pmus__find_by_type(type);

	if (!pmu || pmu_type__same_everywhere(type) || !evlist__is_recorded(evlist))
		return pmu;
	if (perf_env__is_other_arch(evlist__env(evlist)))
		return NULL;

	return strcmp(evlist__recorded_pmu(evlist, type) ?: "", pmu->name) ? NULL : pmu;
}
