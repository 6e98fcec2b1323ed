/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EH_FRAME_MODE_H
#define __PERF_EH_FRAME_MODE_H

#include <stdbool.h>

struct callchain_param;
struct evsel;

bool eh_frame__available(void);
int eh_frame__parse(struct callchain_param *param, const char *frames);
int eh_frame__ask(struct evsel *evsel, int fd);
void eh_frame__configure(struct evsel *evsel, const struct callchain_param *param);

#define MAX_STACK_UNSET	(-1)

int eh_frame__settle_max_stack(int given);
int eh_frame__max_stack(const struct evsel *evsel, int max_stack);

#endif /* __PERF_EH_FRAME_MODE_H */
