// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a sample of a thread at rest needs. Its instruction pointer is in the
 * kernel whatever the thread is doing, so that alone would make no program a hit.
 */
#include <sys/mman.h>

#include "dso.h"
#include "event.h"
#include "evsel.h"
#include "map.h"
#include "maps.h"
#include "module-maps.h"
#include "sample.h"
#include "sleep-hits.h"
#include "thread.h"

static int mark_code_hit(struct map *map, void *data __maybe_unused)
{
	if (map__prot(map) & PROT_EXEC)
		map__mark_hit(map);
	return 0;
}

void thread__mark_stack_hit(struct thread *thread, const struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;
	bool user = false;
	struct map *map;

	/* Where a dump leads is not known without unwinding it. */
	if (sample->user_stack.size)
		maps__for_each_map(thread__maps(thread), mark_code_hit, NULL);

	for (u64 i = 0; chain && i < chain->nr; i++) {
		if (chain->ips[i] >= PERF_CONTEXT_MAX) {
			user = chain->ips[i] == PERF_CONTEXT_USER;
		} else if (user) {
			map = maps__find(thread__maps(thread), chain->ips[i]);
			if (map)
				map__mark_hit(map);
			map__put(map);
		}
	}
}
