/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_TABLE_H
#define __PERF_OVERHEAD_TABLE_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/bits.h>
#include <linux/perf_overhead.h>
#include <linux/types.h>

struct evlist;
struct evsel;
struct perf_record_overhead;
struct perf_session;
struct perf_tool;
union perf_event;

/* The types of PERF_RECORD_USER_OVERHEAD. See perf.data-file-format.txt. */
enum perf_user_overhead_type {
	PERF_USER_OVERHEAD_CPU = PERF_USER_OVERHEAD_TYPE_START,
	PERF_USER_OVERHEAD_STARTUP,
	PERF_USER_OVERHEAD_WRITE,
	PERF_USER_OVERHEAD_SLEEPING,
	PERF_USER_OVERHEAD_PROFILED,
	PERF_USER_OVERHEAD_BUDGET,
	PERF_USER_OVERHEAD_COMPRESS,
	PERF_USER_OVERHEAD_ROTATE,
	PERF_USER_OVERHEAD_ELAPSED,
	PERF_USER_OVERHEAD_BEGIN,
	PERF_USER_OVERHEAD_THROTTLED,
	PERF_USER_OVERHEAD_RUNNING,
	PERF_USER_OVERHEAD_SAVE,
	PERF_USER_OVERHEAD_END,
};

#define PERF_USER_OVERHEAD_NR	(PERF_USER_OVERHEAD_END - PERF_USER_OVERHEAD_TYPE_START)

/* In the count of PERF_USER_OVERHEAD_BEGIN. */
#define OVERHEAD_OF_TASKS		0x1

/* The kernel only counts these. Their time is perf's estimate, or 0 if it has none. */
#define OVERHEAD_ESTIMATED		(BIT(PERF_OVERHEAD_INTERRUPT) | BIT(PERF_OVERHEAD_ENTRY) | \
					 BIT(PERF_OVERHEAD_STEP) | BIT(PERF_OVERHEAD_SKIP))

/* A target that uses less than this part of a CPU is budgeted and judged as if it used that. */
#define OVERHEAD_LEAST_CPUS		0.1

struct kernel_overhead {
	struct perf_overhead_total of[PERF_OVERHEAD_MAX];
};

/* The records that bear one time stamp. */
struct overhead_step {
	u64 time, kernel, profiled;
};

/* Zeroes are an empty table. */
struct overhead_table {
	/* If not, the kernel kept no accounts, and only perf's own costs are known. */
	bool has_kernel;
	/* A tracepoint on one system call puts all calls of all tasks on the slow path. */
	bool slows_system_calls;
	struct kernel_overhead all;
	/* By the index of the event, and by the number of the CPU. Spare rows are zero. */
	struct kernel_overhead *events, *cpus;
	size_t nr_events, nr_cpus;
	struct perf_overhead_total user[PERF_USER_OVERHEAD_NR];
	struct overhead_step *steps;
	size_t nr_steps, allocated_steps;
};

#define overhead_table__user(table, type) \
	((table)->user[PERF_USER_OVERHEAD_##type - PERF_USER_OVERHEAD_TYPE_START])

const char *perf_overhead__name(u64 type);
bool perf_overhead__is_tool_part(int type);
int kernel_overhead__read(struct kernel_overhead *costs, int fd, struct perf_overhead_query *query);
u64 kernel_overhead__ns(const struct kernel_overhead *costs);
u64 overhead_table__ns(const struct overhead_table *table);
u64 overhead_table__ns_after_start(const struct overhead_table *table);
u32 overhead_table__left_out(const struct overhead_table *table);
bool overhead_table__target_was_idle(const struct overhead_table *table);
double overhead_table__percent(const struct overhead_table *table, u64 ns);
double overhead_table__rate_divisor(const struct overhead_table *table);

int overhead_table__add(struct overhead_table *table, const struct perf_record_overhead *record,
			struct evsel *evsel);
int overhead_table__from_session(struct overhead_table *table, struct perf_session *session);
void overhead_table__exit(struct overhead_table *table);

int perf_event__process_overhead(const struct perf_tool *tool, struct perf_session *session,
				 union perf_event *event);
int perf_event__print_overhead(const struct perf_tool *tool, struct perf_session *session,
			       union perf_event *event);

#endif /* __PERF_OVERHEAD_TABLE_H */
