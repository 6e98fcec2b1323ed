/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_PRINT_H
#define __PERF_OVERHEAD_PRINT_H

#include <stdio.h>

struct overhead_table;
struct evlist;
struct perf_session;
struct perf_stat_config;

void overhead_table__print_for_stat(const struct overhead_table *table, struct evlist *evlist,
				    const struct perf_stat_config *config);
void overhead_table__fprintf_summary(const struct overhead_table *table, FILE *fp);

int perf_session__fprintf_overhead(struct perf_session *session, const char *sep, FILE *fp);
void perf_session__fprintf_overhead_json(struct perf_session *session, FILE *fp);

#endif /* __PERF_OVERHEAD_PRINT_H */
