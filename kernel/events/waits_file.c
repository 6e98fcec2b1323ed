// SPDX-License-Identifier: GPL-2.0
/*
 * The file that another task's system call waits on.
 *
 * This takes no reference. It could turn out to be the last, and closing a file may wait.
 */
#include <linux/cleanup.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/perf_wait_hooks.h>
#include <linux/perf_waits.h>
#include <linux/pipe_fs_i.h>
#include <linux/poll.h>
#include <net/inet_connection_sock.h>
#include <net/sock.h>

#include "waits_call.h"

/* NULL unless @fd is still the file that the call took: another thread may have reused it. */
static struct file *held_file(struct task_struct *task, int fd)
{
	struct file *file = files_lookup_fd_locked(task->files, fd);
	u64 mark = perf_wait_file_mark(fd, file);

	for (unsigned int i = 0; i < ARRAY_SIZE(task->perf_wait_files); i++) {
		u64 noted = READ_ONCE(task->perf_wait_files[i]);

		if (upper_32_bits(noted) == upper_32_bits(mark))
			return noted == mark ? file : NULL;
	}

	return file;
}

/* Only what is in the inode already: its file system may be why the task is stuck. */
static void describe_file(struct perf_record_wait *wait, struct file *file)
{
	struct inode *inode = file_inode(file);
	struct socket *socket = NULL;

	wait->mode = inode->i_mode & S_IFMT;
	wait->dev_major = MAJOR(inode->i_sb->s_dev);
	wait->dev_minor = MINOR(inode->i_sb->s_dev);
	wait->ino = inode->i_ino;

	if (IS_ENABLED(CONFIG_NET))
		socket = sock_from_file(file);
	if (!socket || !socket->sk)
		return;

	if (READ_ONCE(socket->sk->sk_rcvtimeo) != MAX_SCHEDULE_TIMEOUT)
		wait->flags |= PERF_WAIT_RCVTIMEO;
	if (READ_ONCE(socket->sk->sk_sndtimeo) != MAX_SCHEDULE_TIMEOUT)
		wait->flags |= PERF_WAIT_SNDTIMEO;
	if (sk_is_tcp(socket->sk) && READ_ONCE(inet_csk(socket->sk)->icsk_user_timeout))
		wait->flags |= PERF_WAIT_TCP_TIMEOUT;
}

/* A splice waits for a pipe before it turns to any other file, and for its input first. */
static bool waits_for_input(const struct perf_record_wait *wait, struct file *in, struct file *out)
{
	struct pipe_inode_info *from = get_pipe_info(in, true), *to = get_pipe_info(out, true);

	if (from)
		return pipe_empty(READ_ONCE(from->head), READ_ONCE(from->tail));
	if (to)
		return !pipe_full(READ_ONCE(to->head), READ_ONCE(to->tail),
				  READ_ONCE(to->max_usage));

	return wait->flags & PERF_WAIT_IO;
}

static struct file *choose_side(struct perf_record_wait *wait, struct task_struct *task, int out_fd)
{
	struct file *in = held_file(task, wait->fd), *out = held_file(task, out_fd);

	if (!in || (out && waits_for_input(wait, in, out))) {
		wait->events = POLLIN;
		return in;
	}

	wait->fd = out_fd;
	wait->events = POLLOUT;
	return out;
}

/* Describes @wait->fd or, if the call moves data from there to @out_fd, the one that blocks. */
void perf_wait_describe_file(struct perf_record_wait *wait, struct task_struct *task, int out_fd)
{
	struct file *file;

	task_lock(task);
	if (task->files) {
		spin_lock(&task->files->file_lock);
		file = out_fd < 0 ? held_file(task, wait->fd) : choose_side(wait, task, out_fd);
		if (file)
			describe_file(wait, file);
		if (file && out_fd == PERF_WAIT_BY_MODE)
			wait->events = file->f_mode & FMODE_WRITE ? POLLOUT : POLLIN;
		spin_unlock(&task->files->file_lock);
	}
	task_unlock(task);
}
