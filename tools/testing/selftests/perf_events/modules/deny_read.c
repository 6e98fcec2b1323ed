// SPDX-License-Identifier: GPL-2.0
/*
 * Refuses every read of a perf event, as the policy of a security module can.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static int deny(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	regs_set_return_value(regs, -EACCES);
	return 0;
}

static struct kretprobe probe = {
	.kp.symbol_name	= "security_perf_event_read",
	.handler	= deny,
};

static int __init deny_read_init(void)
{
	return register_kretprobe(&probe);
}

static void __exit deny_read_exit(void)
{
	unregister_kretprobe(&probe);
}

module_init(deny_read_init);
module_exit(deny_read_exit);
MODULE_DESCRIPTION("Stands in for a security module that lets nobody read a perf event");
MODULE_LICENSE("GPL");
