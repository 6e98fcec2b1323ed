// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_OVERHEAD: making, sharing, reading and leaving a budget.
 */
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/file.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "budget.h"

int perf_budget_check(struct perf_event *event, const struct perf_overhead_query *query)
{
	struct perf_event_attr *attr = &event->attr;

	/* Pausing patches the kernel's text again and again. */
	if (query->flags & PERF_OVERHEAD_MAY_PAUSE) {
		if (!perf_pause_possible(event))
			return -EOPNOTSUPP;
		if (!perfmon_capable())
			return -EACCES;
	}

	if (!is_sampling_event(event) ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
		return 0;

	/* Without it, a reader would take every sample for as many events as were asked. */
	if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
		return -EINVAL;

	/* Keeps the PMU from being taken away. */
	guard(mutex)(&event->mmap_mutex);
	if (READ_ONCE(event->state) < PERF_EVENT_STATE_EXIT)
		return -ENODEV;

	if (!(event->pmu->capabilities & PERF_PMU_CAP_BUDGET))
		return -EOPNOTSUPP;

	/*
	 * Hardware that reloads a fixed period by itself would go on with the
	 * old one. Intel's automatic counter reload is asked for in config2.
	 */
	if (!attr->freq && !is_software_event(event) &&
	    (attr->precise_ip || attr->sample_period == 1 || attr->config2))
		return -EOPNOTSUPP;

	return has_aux(event) || attr->sigtrap ? -EOPNOTSUPP : 0;
}

static struct perf_budget *perf_budget_alloc(u32 ppm)
{
	struct perf_budget *budget __free(kfree) = kzalloc_obj(*budget, GFP_KERNEL_ACCOUNT);
	int cpu;

	if (!budget)
		return NULL;

	budget->cpus = alloc_percpu_gfp(struct perf_budget_cpu, GFP_KERNEL_ACCOUNT);
	if (!budget->cpus)
		return NULL;

	for_each_possible_cpu(cpu) {
		struct perf_budget_cpu *state = per_cpu_ptr(budget->cpus, cpu);

		state->scale = PERF_SCALE_ONE;
		state->hit_limit = STORM_QUANTA * perf_window_quantum(ppm);
		prandom_seed_state(&state->random, get_random_u64());
		perf_gate_open_for_good(&state->gate);
	}

	refcount_set(&budget->users, 1);
	perf_budget_watch_idle();
	return_ptr(budget);
}

static void perf_budget_free_rcu(struct rcu_head *rcu)
{
	struct perf_budget *budget = container_of(rcu, struct perf_budget, rcu);

	free_percpu(budget->cpus);
	kfree(budget);
}

/* The account's event is off its CPU for good, and so are its children. */
void perf_budget_leave(struct perf_overhead *overhead)
{
	struct perf_budget *budget = overhead->budget;

	perf_budget_forbid_skips(overhead);
	if (overhead->probe)
		perf_pause_leave(overhead);

	if (!refcount_dec_and_test(&budget->users))
		return;

	if (budget->pause)
		perf_pause_stop(budget->pause);
	perf_budget_unwatch_idle();
	call_rcu(&budget->rcu, perf_budget_free_rcu);
}

void perf_budget_read(struct perf_budget *budget, struct perf_overhead_query *query)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_budget_cpu *state = per_cpu_ptr(budget->cpus, cpu);

		/* The clock of a CPU whose events have just started may be ahead of this one's. */
		query->budget_time += max_t(s64, perf_budget_profiled(state, sched_clock()), 0);
		query->budget_spent += local64_read(&state->spent);
	}
}

static int perf_budget_share(struct perf_overhead *overhead, int fd)
{
	struct file *file = perf_event_get(fd);
	struct perf_budget *budget;
	int err = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);

	/* A privileged account's kernel-mode hits would show in the other's periods. */
	budget = perf_budget_of(file->private_data);
	if (!budget) {
		err = -ENOENT;
	} else if (perf_overhead_forbidden(perf_overhead_of(file->private_data))) {
		err = -EACCES;
	} else if (overhead->budget) {
		err = overhead->budget == budget ? 0 : -EBUSY;
	} else {
		refcount_inc(&budget->users);
		/* As in perf_budget_change(). */
		smp_store_release(&overhead->budget, budget);
	}

	fput(file);
	return err;
}

static int perf_budget_change(struct perf_overhead *overhead,
			      const struct perf_overhead_query *query)
{
	struct perf_budget *budget = overhead->budget ?: perf_budget_alloc(query->budget_ppm);

	if (!budget)
		return -ENOMEM;

	/* A hook that sees some of the old and some of the new gets one window wrong. */
	WRITE_ONCE(budget->ppm, query->budget_ppm);
	WRITE_ONCE(budget->interrupt_ns, query->interrupt_ns);
	WRITE_ONCE(budget->reader_ns, query->reader_ns);
	WRITE_ONCE(budget->quantum, perf_window_quantum(query->budget_ppm));
	WRITE_ONCE(budget->length, perf_window_length(query->budget_ppm));

	/* Publishes a complete budget to the hooks, which follow the pointer. */
	smp_store_release(&overhead->budget, budget);
	return 0;
}

int perf_budget_set(struct perf_event *event, const struct perf_overhead_query *query)
{
	struct perf_overhead *overhead = perf_overhead_of(event);
	int err;

	lockdep_assert_held(&perf_overhead_mutex);

	if (query->flags & PERF_OVERHEAD_SHARE_BUDGET)
		err = perf_budget_share(overhead, query->budget_fd);
	else
		err = perf_budget_change(overhead, query);
	if (err)
		return err;

	WRITE_ONCE(overhead->entry_ns, query->entry_ns);
	WRITE_ONCE(overhead->step_ns, query->step_ns);
	WRITE_ONCE(overhead->skip_ns, query->skip_ns);
	if (query->skip_ns)
		perf_budget_allow_skips(overhead);

	if (query->flags & PERF_OVERHEAD_MAY_PAUSE && !overhead->probe)
		return perf_pause_join(overhead);
	return 0;
}
