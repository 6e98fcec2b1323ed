// SPDX-License-Identifier: GPL-2.0
/*
 * The files that the user frames of a sample need.
 */
#include <sys/mman.h>

#include "stack-hits.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/replay/module-maps.h"
#include "util/sample.h"
#include "util/thread.h"

static int mark_code_hit(struct map *map, void *data __maybe_unused)
{
	if (map__prot(map) & PROT_EXEC)
		map__mark_hit(map);
	return 0;
}

/* By pid, the address spaces whose code is all marked. A process may have 60,000 maps. */
static struct maps *marked[256];

static struct maps **marked_for(struct thread *thread)
{
	return &marked[(u32)thread__pid(thread) % ARRAY_SIZE(marked)];
}

/* For a process that is new, or has a new map. */
void thread__forget_stack_hits(struct thread *thread)
{
	*marked_for(thread) = NULL;
}

void thread__mark_stack_hit(struct thread *thread, const struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;
	bool user = false;
	struct map *map;

	/* Where a dump leads is not known without unwinding it. */
	if (sample->user_stack.size && *marked_for(thread) != thread__maps(thread)) {
		maps__for_each_map(thread__maps(thread), mark_code_hit, NULL);
		*marked_for(thread) = thread__maps(thread);
	}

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
