// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU that accepts any period and then ignores it, as one with a rate of its own would.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

static bool opts_in;
module_param(opts_in, bool, 0);
MODULE_PARM_DESC(opts_in, "Claim that a budget can lower the rate");

static bool revocable;
module_param(revocable, bool, 0);
MODULE_PARM_DESC(revocable, "Let the module be unloaded while it has events");

static int fixed_rate_init_event(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static int fixed_rate_add(struct perf_event *event, int flags)
{
	return 0;
}

static void fixed_rate_keep(struct perf_event *event, int flags)
{
}

static void fixed_rate_read(struct perf_event *event)
{
}

static struct pmu fixed_rate = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_invalid_context,
	.event_init	= fixed_rate_init_event,
	.add		= fixed_rate_add,
	.del		= fixed_rate_keep,
	.start		= fixed_rate_keep,
	.stop		= fixed_rate_keep,
	.read		= fixed_rate_read,
};

static int __init fixed_rate_init(void)
{
	fixed_rate.capabilities = opts_in ? PERF_PMU_CAP_BUDGET : 0;
	fixed_rate.module = revocable ? NULL : THIS_MODULE;
	return perf_pmu_register(&fixed_rate, "fixed_rate", -1);
}

static void __exit fixed_rate_exit(void)
{
	perf_pmu_unregister(&fixed_rate);
}

module_init(fixed_rate_init);
module_exit(fixed_rate_exit);
MODULE_DESCRIPTION("A PMU whose rate cannot be lowered, to test that budgets refuse it");
MODULE_LICENSE("GPL");
