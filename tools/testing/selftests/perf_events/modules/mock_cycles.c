// SPDX-License-Identifier: GPL-2.0
/*
 * PMUs that take the event "cycles" and count nothing. As s390's cpum_sf, "odd" can neither
 * keep a budget nor outlive a CPU. With "plain" beside it, it gets only the precise events,
 * as AMD's IBS does.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/perf_event.h>

static bool plain;
module_param(plain, bool, 0);
MODULE_PARM_DESC(plain, "Add a PMU that takes a budget, and the events that are not precise");

static unsigned int exit_ms;
module_param(exit_ms, uint, 0);
MODULE_PARM_DESC(exit_ms, "How long it takes to free an inherited event");

static struct pmu odd_pmu, plain_pmu;

/* An emulator with many CPUs calibrates mdelay() far too short. */
static void mock_destroy(struct perf_event *event)
{
	ktime_t end = ktime_add_ms(ktime_get(), event->parent ? exit_ms : 0);

	while (ktime_before(ktime_get(), end))
		cpu_relax();
}

static int mock_init_event(struct perf_event *event)
{
	bool cycles = event->attr.type == PERF_TYPE_HARDWARE &&
		      (u32)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
	struct pmu *taker = plain && !event->attr.precise_ip ? &plain_pmu : &odd_pmu;

	if (cycles ? event->pmu != taker : event->attr.type != event->pmu->type)
		return -ENOENT;

	event->destroy = mock_destroy;
	return 0;
}

static int mock_add(struct perf_event *event, int flags)
{
	return 0;
}

static void mock_keep(struct perf_event *event, int flags)
{
}

static void mock_read(struct perf_event *event)
{
}

static int __init mock_init(void)
{
	int err;

	odd_pmu = (struct pmu){
		.module		= THIS_MODULE,
		.task_ctx_nr	= perf_hw_context,
		.event_init	= mock_init_event,
		.add		= mock_add,
		.del		= mock_keep,
		.start		= mock_keep,
		.stop		= mock_keep,
		.read		= mock_read,
	};
	plain_pmu = odd_pmu;
#ifdef CONFIG_PERF_EVENTS_BUDGET
	plain_pmu.capabilities = PERF_PMU_CAP_BUDGET;
#endif

	err = perf_pmu_register(&odd_pmu, "odd_cycles", -1);
	if (err)
		return err;

	err = perf_pmu_register(&plain_pmu, "plain_cycles", -1);
	if (err)
		perf_pmu_unregister(&odd_pmu);
	return err;
}

static void __exit mock_exit(void)
{
	perf_pmu_unregister(&plain_pmu);
	perf_pmu_unregister(&odd_pmu);
}

module_init(mock_init);
module_exit(mock_exit);
MODULE_DESCRIPTION("PMUs that stand in for hardware that an emulator lacks");
MODULE_LICENSE("GPL");
