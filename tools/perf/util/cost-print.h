/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_PRINT_H
#define __PERF_COST_PRINT_H

#include <stdio.h>

struct cost_table;
struct evlist;
struct perf_session;
struct perf_stat_config;

void cost_table__print_for_stat(const struct cost_table *table, struct evlist *evlist,
				const struct perf_stat_config *config);
void cost_table__fprintf_summary(const struct cost_table *table, FILE *fp);

int perf_session__fprintf_costs(struct perf_session *session, const char *sep, FILE *fp);
void perf_session__fprintf_costs_json(struct perf_session *session, FILE *fp);

#endif /* __PERF_COST_PRINT_H */
