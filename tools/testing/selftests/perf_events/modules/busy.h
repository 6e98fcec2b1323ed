/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module that burns CPU time in functions named after it:
 *
 *   insmod busy_a.ko init_ms=200                        in busy_a_init()
 *   echo 200 >/sys/module/busy_a/parameters/spin_ms     in busy_a_spin()
 */
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sched.h>

#define BUSY_MAX_MS	5000U
#define BUSY(suffix)	__PASTE(BUSY_NAME, suffix)

static unsigned int init_ms;
module_param(init_ms, uint, 0);
MODULE_PARM_DESC(init_ms, "Milliseconds to spin for while loading");

static __always_inline void busy_wait(unsigned int ms)
{
	unsigned long end = jiffies + msecs_to_jiffies(min(ms, BUSY_MAX_MS));

	while (time_before(jiffies, end))
		barrier();
}

static int BUSY(_spin)(const char *value, const struct kernel_param *param)
{
	unsigned int ms;
	int err = kstrtouint(value, 0, &ms);

	if (!err)
		busy_wait(ms);
	return err;
}

module_param_call(spin_ms, BUSY(_spin), NULL, NULL, 0200);
MODULE_PARM_DESC(spin_ms, "Write a number of milliseconds to spin for");

static int __init BUSY(_init)(void)
{
	busy_wait(init_ms);
	return 0;
}

static void __exit BUSY(_exit)(void)
{
}

/* These make strings of the names, so the names have to be expanded first. */
#define busy_init(function)	module_init(function)
#define busy_exit(function)	module_exit(function)
busy_init(BUSY(_init));
busy_exit(BUSY(_exit));
MODULE_DESCRIPTION("Burns CPU time, to test how perf names module samples");
MODULE_LICENSE("GPL");
