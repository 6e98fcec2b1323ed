/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_WARN_H
#define __PERF_OVERHEAD_WARN_H

struct overhead_table;
struct evlist;
struct perf_session;

void overhead_table__warn(const struct overhead_table *table, struct evlist *evlist);
void overhead_table__warn_over_budget(const struct overhead_table *table, struct evlist *evlist,
				      double percent);
void perf_session__warn_about_overhead(struct perf_session *session);

#endif /* __PERF_OVERHEAD_WARN_H */
