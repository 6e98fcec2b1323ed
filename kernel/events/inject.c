// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_INJECT: facts about this kernel, written into a ring buffer.
 */
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/cpuset.h>
#include <linux/cred.h>
#include <linux/kallsyms.h>
#include <linux/perf_inject.h>
#include <linux/pid.h>
#include <linux/security.h>
#include <linux/smp.h>

#include "inject.h"
#include "internal.h"

#define PERF_INJECT_FACTS	(PERF_INJECT_HZ | PERF_INJECT_RELOCATE_OFFSET)

/**
 * perf_inject_get_relocate_offset - how far the kernel is from its link address
 * @offset: receives a run-time address minus the same address in vmlinux
 *
 * A wrong zero would have tools name every sample after the wrong function, so
 * the default answers only for a kernel that cannot move.
 *
 * Return: 0, or -EOPNOTSUPP if the offset is not known.
 */
int __weak perf_inject_get_relocate_offset(u64 *offset)
{
	if (IS_ENABLED(CONFIG_RELOCATABLE) || IS_ENABLED(CONFIG_RANDOMIZE_BASE) ||
	    !IS_ENABLED(CONFIG_MMU))
		return -EOPNOTSUPP;

	*offset = 0;
	return 0;
}

/*
 * May the current task learn where the kernel and its modules are? Yes if it
 * may profile the kernel, and either could read the addresses in kallsyms or has
 * CAP_PERFMON, which sees them in every kernel sample.
 */
int perf_allow_kernel_addresses(void)
{
	if (perf_allow_kernel() || READ_ONCE(kptr_restrict) >= 2)
		return -EACCES;
	if (!kallsyms_show_value(current_cred()) && !perfmon_capable())
		return -EACCES;

	/* Last, because a refusal here goes into the kernel log. */
	return security_locked_down(LOCKDOWN_PERF) ? -EACCES : 0;
}

/*
 * Fills perf_trailer_size() bytes. The core's own trailer describes the task
 * that is running, which here is a bystander whose pid the reader must not get.
 */
void perf_trailer_fill(const struct perf_event *event, const struct perf_trailer *trailer,
		       u64 *words)
{
	u64 type = event->attr.sample_id_all ? event->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		*words++ = perf_u32_pair(trailer->pid, trailer->tid);
	if (type & PERF_SAMPLE_TIME)
		*words++ = trailer->time;
	if (type & PERF_SAMPLE_ID)
		*words++ = event->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*words++ = event->id;
	if (type & PERF_SAMPLE_CPU)
		*words++ = perf_u32_pair(trailer->cpu, 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		*words = event->id;
}

/* Why a write would fail, if it does. With @lost, tells the reader that so many records did. */
static int perf_inject_refusal(struct perf_event *event, unsigned int lost)
{
	struct perf_buffer *rb;

	guard(rcu)();
	/* The field is not marked __rcu. */
	rb = rcu_dereference_raw(event->rb);
	if (!rb || !rb->nr_pages)
		return -ENOBUFS;

	if (lost) {
		local_add(lost, &rb->lost);
		atomic64_add(lost, &event->lost_samples);
	}

	return READ_ONCE(rb->paused) ? -EBUSY : -ENOSPC;
}

/*
 * Writes a struct perf_inject_batch in one reservation, so all of it or none.
 * A ring has one writer at a time: the caller has made sure that no other CPU
 * is writing to this one, and has disabled preemption.
 */
void perf_inject_write(void *info)
{
	struct perf_inject_batch *batch = info;
	struct perf_event *event = batch->event;
	unsigned int trailer_size = perf_trailer_size(event);
	unsigned int size = batch->size + batch->nr * trailer_size;
	const struct perf_event_header *record = batch->records;
	struct perf_output_handle handle;
	u64 trailer[PERF_TRAILER_WORDS];

	if (perf_output_try_begin(&handle, event, size)) {
		batch->err = perf_inject_refusal(event, batch->lossy ? batch->nr : 0);
		return;
	}

	batch->trailer.cpu = event->cpu >= 0 ? event->cpu : smp_processor_id();
	batch->trailer.time = event->clock();
	perf_trailer_fill(event, &batch->trailer, trailer);

	for (unsigned int i = 0; i < batch->nr; i++) {
		struct perf_event_header header = *record;

		header.size += trailer_size;
		perf_output_put(&handle, header);
		perf_output_copy(&handle, record + 1, record->size - sizeof(header));
		perf_output_copy(&handle, trailer, trailer_size);
		record = (const void *)record + record->size;
	}

	perf_output_end(&handle);
	batch->err = 0;
}

static struct perf_record_inject perf_inject_fact(u32 id, u64 value)
{
	return (struct perf_record_inject){
		.header.type	= PERF_RECORD_INJECT,
		.header.size	= sizeof(struct perf_record_inject),
		.id		= id,
		.value		= value,
	};
}

/* Anybody can open an event on their own task for any CPU, even one that is kept from them. */
static int perf_inject_allow_cpu(int cpu)
{
	cpumask_var_t allowed;
	int err;

	if (!cpu_online(cpu) || cpumask_test_cpu(cpu, current->cpus_ptr))
		return 0;
	if (!alloc_cpumask_var(&allowed, GFP_KERNEL))
		return -ENOMEM;

	cpuset_cpus_allowed(current, allowed);
	err = cpumask_test_cpu(cpu, allowed) ? 0 : perf_allow_cpu();
	free_cpumask_var(allowed);
	return err;
}

static int perf_inject_facts(struct perf_event *event, u32 mask)
{
	struct perf_record_inject facts[HWEIGHT32(PERF_INJECT_FACTS)];
	struct perf_inject_batch batch = {
		.event		= event,
		.records	= facts,
		.trailer.pid	= task_tgid_nr_ns(current, event->ns),
		.trailer.tid	= task_pid_nr_ns(current, event->ns),
	};
	u64 offset;
	int err;

	if (mask & PERF_INJECT_HZ)
		facts[batch.nr++] = perf_inject_fact(PERF_INJECT_HZ, HZ);

	if (mask & PERF_INJECT_RELOCATE_OFFSET) {
		err = perf_inject_get_relocate_offset(&offset);
		if (err)
			return err;
		facts[batch.nr++] = perf_inject_fact(PERF_INJECT_RELOCATE_OFFSET, offset);
	}
	batch.size = batch.nr * sizeof(facts[0]);

	/*
	 * Not event_function_call(): that follows the target task, whereas
	 * inherited children write to this ring on event->cpu wherever their
	 * parent runs.
	 */
	if (event->cpu >= 0)
		return perf_inject_allow_cpu(event->cpu) ?:
		       smp_call_function_single(event->cpu, perf_inject_write, &batch, 1) ?:
		       batch.err;

	/* The ring of a task is written by that task alone. */
	if (event->hw.target != current)
		return -EOPNOTSUPP;

	guard(preempt)();
	perf_inject_write(&batch);
	return batch.err;
}

/* No lock is held; the file keeps @event alive. */
int perf_inject_ioctl(struct perf_event *event, u32 mask)
{
	int err;

	if (!mask || mask & ~(PERF_INJECT_FACTS | PERF_INJECT_MODULE_MAPS))
		return -EINVAL;

	if (mask & (PERF_INJECT_RELOCATE_OFFSET | PERF_INJECT_MODULE_MAPS)) {
		err = perf_allow_kernel_addresses();
		if (err)
			return err;
	}

	if (mask & PERF_INJECT_MODULE_MAPS) {
		if (!IS_ENABLED(CONFIG_PERF_EVENTS_MODULE_MAPS))
			return -EOPNOTSUPP;
		if (perf_inject_refusal(event, 0) == -ENOBUFS)
			return -ENOBUFS;
	}

	if (mask & PERF_INJECT_FACTS) {
		err = perf_inject_facts(event, mask);
		if (err)
			return err;
	}

	return mask & PERF_INJECT_MODULE_MAPS ? perf_module_maps_subscribe(event) : 0;
}
