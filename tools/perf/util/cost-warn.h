/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_COST_WARN_H
#define __PERF_COST_WARN_H

struct cost_table;
struct evlist;
struct perf_session;

void cost_table__warn(const struct cost_table *table, struct evlist *evlist);
void cost_table__warn_over_budget(const struct cost_table *table, struct evlist *evlist,
				  double percent);
void perf_session__warn_about_costs(struct perf_session *session);

#endif /* __PERF_COST_WARN_H */
