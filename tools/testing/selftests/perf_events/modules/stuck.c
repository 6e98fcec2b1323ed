// SPDX-License-Identifier: GPL-2.0
/*
 * A task that writes "mmap" or "exec" to /proc/perf-stuck sleeps until it is killed,
 * holding its mmap_lock or its exec_update_lock, as it might on a dead mount.
 */
#include <linux/completion.h>
#include <linux/mm_types.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

static DECLARE_COMPLETION(never);

static ssize_t stuck_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	struct rw_semaphore *lock;
	char which;

	if (get_user(which, text))
		return -EFAULT;

	lock = which == 'm' ? &current->mm->mmap_lock : &current->signal->exec_update_lock;
	down_write(lock);
	wait_for_completion_killable(&never);
	up_write(lock);
	return -EINTR;
}

static const struct proc_ops stuck_ops = { .proc_write = stuck_write };

static int __init stuck_init(void)
{
	return proc_create("perf-stuck", 0200, NULL, &stuck_ops) ? 0 : -ENOMEM;
}

static void __exit stuck_exit(void)
{
	remove_proc_entry("perf-stuck", NULL);
}

module_init(stuck_init);
module_exit(stuck_exit);
MODULE_DESCRIPTION("Sleeps with a lock held, to test that perf does not wait for it");
MODULE_LICENSE("GPL");
