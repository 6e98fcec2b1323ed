/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the kernel does so that perf can say what a thread waits for. */
#ifndef _LINUX_PERF_WAIT_HOOKS_H
#define _LINUX_PERF_WAIT_HOOKS_H

#include <linux/hash.h>
#include <linux/sched.h>

struct file;

/* A restart_syscall that goes on with this was a poll. */
long do_restart_poll(struct restart_block *restart_block);

#ifdef CONFIG_PERF_EVENTS_WAITS
/* Only compared, and never 0. While a call holds @file, no other file has its address. */
static inline u64 perf_wait_file_mark(unsigned int fd, const struct file *file)
{
	return (u64)(fd + 1) << 32 | hash32_ptr(file);
}

/* For a descriptor table that is shared, where @fd may be closed while the call sleeps. */
static inline void perf_wait_note_file(unsigned int fd, const struct file *file)
{
	current->perf_wait_files[1] = current->perf_wait_files[0];
	current->perf_wait_files[0] = perf_wait_file_mark(fd, file);
}

/* A C library may answer a PI futex that can never be had by sleeping on some other word. */
static inline int perf_wait_note_lock(u32 __user *word, int err)
{
	if (err == -EDEADLK || err == -ESRCH)
		current->perf_wait_refused = word;
	return err;
}

static inline void perf_wait_init_task(struct task_struct *child)
{
	child->perf_wait_refused = NULL;
	memset(child->perf_wait_files, 0, sizeof(child->perf_wait_files));
}
#else
static inline void perf_wait_note_file(unsigned int fd, const struct file *file) { }
static inline void perf_wait_init_task(struct task_struct *child) { }

static inline int perf_wait_note_lock(u32 __user *word, int err)
{
	return err;
}
#endif

#endif /* _LINUX_PERF_WAIT_HOOKS_H */
