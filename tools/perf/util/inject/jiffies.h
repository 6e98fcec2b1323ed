/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_JIFFIES_H
#define __PERF_INJECT_JIFFIES_H

#include <stdio.h>

struct evsel;
struct machine;
struct perf_sample;

int perf_sample__fprintf_jiffies(struct perf_sample *sample, struct evsel *evsel,
				 const struct machine *machine, FILE *fp);

#endif /* __PERF_INJECT_JIFFIES_H */
