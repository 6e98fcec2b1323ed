/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_MOVED_TEXT_H
#define __PERF_NAMES_MOVED_TEXT_H

#include <stdbool.h>
#include <linux/types.h>

struct map;
struct thread;

/* What a thread's earlier records say about its next mapping. */
struct text_history {
	/* The code of its program, if the exec was recorded. */
	u64 program_start, program_end;
	bool after_exec;
	/* Of its last mapping. */
	u64 last_end, last_time;
};

bool thread__mend_text(struct thread *thread, struct map *map, u64 time);

#endif /* __PERF_NAMES_MOVED_TEXT_H */
