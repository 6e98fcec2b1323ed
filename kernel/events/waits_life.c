// SPDX-License-Identifier: GPL-2.0
/*
 * The start and the end of a thread's life, which snapshots miss.
 */
#include <linux/hash.h>
#include <linux/int_log.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_times.h>

#include "waits_life.h"

/* ln(2), as a fraction of 2^16. */
#define LN_2	45426

/* Exponentially distributed. The clock is random enough, and takes no lock in a hard timer. */
u64 __perf_waits_period(u64 mean)
{
	u32 bits = (32 << 24) - intlog2(hash_64(local_clock(), 32) | 1);

	return mul_u64_u32_shr(min_t(u64, mean, S64_MAX / 32), (u64)bits * LN_2 >> 16, 24);
}

/* These figures are also in /proc/<pid>/schedstat, for anybody to read. */
void __perf_waits_exit(struct perf_event *event, struct task_struct *task)
{
	struct pid_namespace *ns = (event->parent ?: event)->ns;
	struct perf_output_handle handle;
	struct perf_sample_data sample;
	struct perf_record_wait wait;
	struct task_times times;

	sched_task_times(task, &times);
	wait = (struct perf_record_wait){
		.pid		= task_tgid_nr_ns(task, ns),
		.tid		= task_pid_nr_ns(task, ns),
		.flags		= PERF_WAIT_ON_CPU,
		.time		= event->clock(),
		.running	= times.running,
		.runnable	= times.runnable,
		.switches	= times.switches,
		.sleeps		= times.sleeps,
		.nr		= -1,
		.fd		= -1,
	};
	perf_event_header__init(&wait.header, &sample, PERF_RECORD_WAIT, 0, sizeof(wait), event);
	if (perf_output_begin(&handle, &sample, event, wait.header.size))
		return;

	perf_output_put(&handle, wait);
	perf_event__output_id_sample(event, &handle, &sample);
	perf_output_end(&handle);
}
