/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BLAME_RECORD_H
#define __PERF_BLAME_RECORD_H

#include "util/waits/target.h"

/* What perf waits --for wants of the perf record that it runs. */
struct blame_request {
	u64 ns;
	struct waits_target target;
	/* A snapshot from just before. Its first processes are the target, and the rest holders. */
	struct waits *before;
	size_t nr_asked;
	/* The options of perf record cover all of the target; or the whole machine. */
	bool has_target, has_all;
};

extern struct blame_request blame_request;

#endif /* __PERF_BLAME_RECORD_H */
