// SPDX-License-Identifier: GPL-2.0
/*
 * The code of the loaded modules, and the events that want to hear of new ones.
 */
#include <linux/cleanup.h>
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/sched.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "inject.h"
#include "kernel_map.h"

/* One range of a module's code. */
struct perf_module_map {
	/* Only compared, never followed. */
	const struct module *mod;
	bool is_init;
	struct perf_kernel_map record;
};

/*
 * Guards all of these, so that whoever subscribes and then walks the maps sees
 * every module one way or the other. Nests outside cpus_read_lock().
 */
static DEFINE_MUTEX(perf_module_mutex);
/* By position, which rises with each load. Unlike an address, it can be given out as a cursor. */
static DEFINE_XARRAY(perf_module_maps);
/* Events, by their addresses. They are so few that a list would waste room in all the others. */
static DEFINE_XARRAY_FLAGS(perf_module_subscribers, XA_FLAGS_ACCOUNT);
static unsigned long perf_module_position;

int perf_module_maps_subscribe(struct perf_event *event)
{
	guard(mutex)(&perf_module_mutex);
	return xa_err(xa_store(&perf_module_subscribers, (unsigned long)event, event, GFP_KERNEL));
}

/* The event's file is being released, so nobody can subscribe it meanwhile. */
void perf_module_maps_unsubscribe(struct perf_event *event)
{
	if (!xa_load(&perf_module_subscribers, (unsigned long)event))
		return;

	guard(mutex)(&perf_module_mutex);
	xa_erase(&perf_module_subscribers, (unsigned long)event);
}

/* Called by task_call_func(): if @task is not running, it cannot start until we return. */
static int perf_module_write_pinned(struct task_struct *task, void *batch)
{
	if (task_curr(task))
		return -EAGAIN;

	perf_inject_write(batch);
	return 0;
}

static void perf_module_write_running(void *info)
{
	struct perf_inject_batch *batch = info;

	if (batch->event->hw.target == current)
		perf_inject_write(batch);
}

/* Writes @batch while no other CPU can be writing to its ring. */
static void perf_module_write(struct perf_inject_batch *batch)
{
	struct task_struct *task = batch->event->hw.target;
	int cpu = batch->event->cpu;

	if (cpu >= 0) {
		guard(cpus_read_lock)();
		/* The ring of an offline CPU has no other writer. */
		if (smp_call_function_single(cpu, perf_inject_write, batch, 1)) {
			guard(preempt)();
			perf_inject_write(batch);
		}
		return;
	}

	/* Goes round again only if the task was scheduled out between the two attempts. */
	batch->err = -EAGAIN;
	while (batch->err == -EAGAIN && task_call_func(task, perf_module_write_pinned, batch)) {
		smp_call_function_single(task_cpu(task), perf_module_write_running, batch, 1);
		cond_resched();
	}
}

static int perf_module_add_map(struct module *mod, const struct perf_module_layout *layout,
			       bool is_init)
{
	struct perf_code_range range = is_init ? layout->init_text : layout->text;
	struct perf_module_map *map;
	struct perf_event *event;
	unsigned long index;

	if (!range.size)
		return 0;

	map = kmalloc_obj(*map);
	if (!map)
		return -ENOMEM;

	map->mod = mod;
	map->is_init = is_init;
	perf_kernel_map_init(&map->record, mod->name, is_init ? ".init.text" : "", range,
			     layout->build_id);

	guard(mutex)(&perf_module_mutex);
	if (xa_insert(&perf_module_maps, ++perf_module_position, map, GFP_KERNEL)) {
		kfree(map);
		return -ENOMEM;
	}

	/* These hide addresses from everybody, so also from those who asked before. */
	if (xa_empty(&perf_module_subscribers) || READ_ONCE(kptr_restrict) >= 2 ||
	    security_locked_down(LOCKDOWN_PERF))
		return 0;

	xa_for_each(&perf_module_subscribers, index, event) {
		struct perf_inject_batch batch = {
			.event		= event,
			.records	= &map->record,
			.size		= map->record.head.header.size,
			.nr		= 1,
			.lossy		= true,
			.trailer.pid	= -1,
			.trailer.tid	= -1,
		};

		perf_module_write(&batch);
	}

	return 0;
}

/* On failure, the loader's GOING notification removes what has been added. */
int perf_module_add(struct module *mod, const struct perf_module_layout *layout)
{
	return perf_module_add_map(mod, layout, false) ?: perf_module_add_map(mod, layout, true);
}

/* Copies the first map after *@position, and moves that on. False at the end. */
bool perf_module_next_map(u64 *position, struct perf_kernel_map *record)
{
	unsigned long index = min_t(u64, *position, ULONG_MAX);
	struct perf_module_map *map;

	guard(mutex)(&perf_module_mutex);
	map = xa_find_after(&perf_module_maps, &index, ULONG_MAX, XA_PRESENT);
	if (map) {
		*position = index;
		*record = map->record;
	}

	return map;
}

static int perf_module_notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct perf_module_map *map;
	unsigned long index;

	guard(mutex)(&perf_module_mutex);
	xa_for_each(&perf_module_maps, index, map) {
		if (map->mod != mod)
			continue;

		if (state == MODULE_STATE_GOING || (state == MODULE_STATE_LIVE && map->is_init))
			kfree(xa_erase(&perf_module_maps, index));
	}

	return NOTIFY_OK;
}

static struct notifier_block perf_module_notifier = {
	.notifier_call = perf_module_notify,
};

static int __init perf_module_maps_init(void)
{
	return register_module_notifier(&perf_module_notifier);
}
early_initcall(perf_module_maps_init);
