/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_STATE_H
#define __PERF_SLEEPING_STATE_H

#include <stdbool.h>
#include <linux/types.h>

#define SLEEPING_EVENT	"sleeping"

struct evsel;

extern struct sort_entry sort_sleep_state;

bool evsel__is_sleeping(struct evsel *evsel);
const char *evsel__sleep_state(struct evsel *evsel, u64 weight);

#endif /* __PERF_SLEEPING_STATE_H */
