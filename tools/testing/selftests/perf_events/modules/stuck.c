// SPDX-License-Identifier: GPL-2.0
/*
 * A task that writes a word to /proc/perf-stuck takes a lock, and sleeps with it until
 * it is killed, as it might on a dead mount.
 *
 *   mmap            its mmap_lock, in the middle of changing its first mapping
 *   lock            its mmap_lock, before it has changed anything
 *   exec            its exec_update_lock
 *   mutex           a mutex that all tasks share
 *   spin            that mutex, and runs instead of sleeping
 *   write, read     an rwsem that all tasks share
 */
#include <linux/completion.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/uaccess.h>

static DECLARE_COMPLETION(never);
static DEFINE_MUTEX(shared_mutex);
static DECLARE_RWSEM(shared_rwsem);

static void hold_mm(struct mm_struct *mm, bool changing)
{
	mmap_write_lock(mm);
	if (changing)
		vma_start_write(find_vma(mm, 0));
	wait_for_completion_killable(&never);
	mmap_write_unlock(mm);
}

static void hold_for_writing(struct rw_semaphore *lock)
{
	if (down_write_killable(lock))
		return;

	wait_for_completion_killable(&never);
	up_write(lock);
}

static ssize_t stuck_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char word[8] = "";

	if (copy_from_user(word, text, min(size, sizeof(word) - 1)))
		return -EFAULT;

	if (sysfs_streq(word, "mmap") || sysfs_streq(word, "lock")) {
		hold_mm(current->mm, sysfs_streq(word, "mmap"));
	} else if (sysfs_streq(word, "exec")) {
		hold_for_writing(&current->signal->exec_update_lock);
	} else if (sysfs_streq(word, "write")) {
		hold_for_writing(&shared_rwsem);
	} else if (sysfs_streq(word, "read") && !down_read_killable(&shared_rwsem)) {
		wait_for_completion_killable(&never);
		up_read(&shared_rwsem);
	} else if (sysfs_streq(word, "mutex") && !mutex_lock_killable(&shared_mutex)) {
		wait_for_completion_killable(&never);
		mutex_unlock(&shared_mutex);
	} else if (sysfs_streq(word, "spin") && !mutex_lock_killable(&shared_mutex)) {
		while (!fatal_signal_pending(current)) {
			cpu_relax();
			cond_resched();
		}
		mutex_unlock(&shared_mutex);
	}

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
