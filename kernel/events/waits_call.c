// SPDX-License-Identifier: GPL-2.0
/*
 * The system call that another task sleeps in, and the file or memory that it names.
 *
 * The task may wake at any time, so all of this is only believed if it turns out
 * not to have. What a lock looks like in memory is for user space to know.
 */
#include <linux/audit.h>
#include <linux/fcntl.h>
#include <linux/perf_wait_hooks.h>
#include <linux/perf_waits.h>
#include <linux/poll.h>
#include <linux/posix-timers.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "../time/posix-timers.h"
#include "sleeping_user.h"
#include "waits_call.h"

/* A longer array counts as several descriptors, and more timers as one that is set. */
#define MAX_POLL_FDS	8
#define MAX_TIMERS	32

/* What the arguments lead to. */
enum wait_object {
	WAIT_NOTHING,
	WAIT_FD,
	WAIT_SPLICE,
	WAIT_TEE,
	WAIT_SENDFILE,
	WAIT_VMSPLICE,
	WAIT_FCNTL,
	WAIT_FUTEX,
	WAIT_POLL,
	WAIT_SELECT,
	WAIT_SOCKETCALL,
};

static enum wait_object wait_object(int nr)
{
	switch (nr) {
#if BITS_PER_LONG == 64
	case __NR_read:
	case __NR_readv:
	case __NR_pread64:
	case __NR_preadv:
	case __NR_preadv2:
	case __NR_write:
	case __NR_writev:
	case __NR_pwrite64:
	case __NR_pwritev:
	case __NR_pwritev2:
	case __NR_recvfrom:
	case __NR_recvmsg:
	case __NR_recvmmsg:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
#ifdef __NR_accept
	case __NR_accept:
#endif
	case __NR_accept4:
	case __NR_connect:
	case __NR_flock:
	case __NR_fsync:
	case __NR_fdatasync:
	case __NR_getdents64:
	case __NR_ioctl:
		return WAIT_FD;
	case __NR_splice:
		return WAIT_SPLICE;
	case __NR_tee:
		return WAIT_TEE;
	case __NR_sendfile:
		return WAIT_SENDFILE;
	case __NR_vmsplice:
		return WAIT_VMSPLICE;
	case __NR_fcntl:
		return WAIT_FCNTL;
	case __NR_futex:
		return WAIT_FUTEX;
#ifdef __NR_poll
	case __NR_poll:
#endif
	case __NR_ppoll:
		return WAIT_POLL;
#ifdef __NR_select
	case __NR_select:
#endif
	case __NR_pselect6:
		return WAIT_SELECT;
#ifdef __NR_socketcall
	case __NR_socketcall:
		return WAIT_SOCKETCALL;
#endif
#endif
	default:
		return WAIT_NOTHING;
	}
}

/* Memory that is missing before the word reads as zeros. */
static void read_futex(struct perf_record_wait *wait, struct perf_user_stack *memory)
{
	const size_t before = PERF_WAIT_FUTEX_OFFSET;
	unsigned long word = wait->args[0];
	size_t size = perf_user_stack_copy(memory, word, wait->memory + before,
					   sizeof(wait->memory) - before);

	if (!size)
		return;

	wait->memory_size = before + size;
	for (size_t skip = 0; skip < before; skip += sizeof(u32)) {
		if (perf_user_stack_read(memory, word - before + skip, wait->memory + skip,
					 before - skip))
			break;
	}
}

static void find_polled(struct perf_record_wait *wait, struct perf_user_stack *memory)
{
	struct pollfd fds[MAX_POLL_FDS];
	unsigned int nr = wait->args[1], events = 0;
	int fd = -1;

	if (nr > MAX_POLL_FDS ||
	    !perf_user_stack_read(memory, wait->args[0], fds, nr * sizeof(*fds)))
		return;

	for (unsigned int i = 0; i < nr; i++) {
		if (fds[i].fd < 0)
			continue;
		if (fd >= 0 && fd != fds[i].fd)
			return;
		fd = fds[i].fd;
		events |= (u16)fds[i].events;
	}

	wait->fd = fd;
	wait->events = events;
}

static void find_selected(struct perf_record_wait *wait, struct perf_user_stack *memory)
{
	static const u16 events_of_set[] = { POLLIN, POLLOUT, POLLPRI };
	unsigned int nr = wait->args[0], events = 0, bit;
	DECLARE_BITMAP(set, __FD_SETSIZE);
	int fd = -1;

	if (nr > __FD_SETSIZE)
		return;

	for (unsigned int i = 0; i < ARRAY_SIZE(events_of_set); i++) {
		if (!wait->args[1 + i])
			continue;
		if (!perf_user_stack_read(memory, wait->args[1 + i], set, bitmap_size(nr)))
			return;

		for_each_set_bit(bit, set, nr) {
			if (fd >= 0 && fd != bit)
				return;
			fd = bit;
			events |= events_of_set[i];
		}
	}

	wait->fd = fd;
	wait->events = events;
}

static int read_object(struct perf_record_wait *wait, struct perf_replay_call *call,
		       struct task_struct *task, enum wait_object object)
{
	struct perf_user_stack memory;
	long fd;

	if (perf_user_stack_open(&memory, call, task, NULL))
		return -EAGAIN;

	if (object == WAIT_FUTEX)
		read_futex(wait, &memory);
	else if (object == WAIT_POLL)
		find_polled(wait, &memory);
	else if (object == WAIT_SELECT)
		find_selected(wait, &memory);
	else if (object == WAIT_SOCKETCALL && perf_user_stack_read(&memory, wait->args[1], &fd,
								   sizeof(fd)))
		wait->fd = max((int)fd, -1);
	else if (object == WAIT_FCNTL)
		wait->memory_size = perf_user_stack_copy(&memory, wait->args[2], wait->memory,
							 sizeof(struct flock));
	perf_user_stack_close(&memory);
	return 0;
}

/* A call that was stopped goes on as restart_syscall, with its arguments still in place. */
static int resumed_call(struct task_struct *task)
{
	long (*fn)(struct restart_block *restart) = READ_ONCE(task->restart_block.fn);

#ifdef __NR_poll
	if (fn == do_restart_poll)
		return __NR_poll;
#endif
#ifdef __NR_futex
	/* Only a futex wait forgets how to restart before it sleeps again. */
	if (fn == do_no_restart_syscall)
		return __NR_futex;
#endif
	return __NR_restart_syscall;
}

static int find_object(struct perf_record_wait *wait, struct perf_replay_call *call,
		       struct task_struct *task)
{
	enum wait_object object = wait_object(wait->nr);
	int first = max((int)wait->args[0], -1), second = wait->args[1], out_fd = -1, err = 0;

	switch (object) {
	case WAIT_NOTHING:
		return 0;
	case WAIT_FD:
		wait->fd = first;
		break;
	case WAIT_VMSPLICE:
		wait->fd = first;
		out_fd = PERF_WAIT_BY_MODE;
		break;
	case WAIT_SPLICE:
	case WAIT_TEE:
		wait->fd = first;
		out_fd = max((int)wait->args[object == WAIT_TEE ? 1 : 2], -1);
		break;
	case WAIT_SENDFILE:
		wait->fd = max(second, -1);
		out_fd = first;
		break;
	case WAIT_FUTEX:
		wait->refused = (unsigned long)READ_ONCE(task->perf_wait_refused);
		err = read_object(wait, call, task, object);
		break;
	case WAIT_FCNTL:
		wait->fd = first;
		if (second != F_SETLKW && second != F_OFD_SETLKW)
			break;
		fallthrough;
	default:
		err = read_object(wait, call, task, object);
	}

	if (wait->fd >= 0)
		perf_wait_describe_file(wait, task, out_fd);
	return err;
}

#ifdef CONFIG_POSIX_TIMERS
/* What a timer's signal would do, as a flag. */
static u16 effect_of(struct task_struct *task, int sig)
{
	struct sighand_struct *sighand = rcu_dereference_protected(task->sighand, true);
	__sighandler_t handler = sighand->action[sig - 1].sa.sa_handler;

	lockdep_assert_held(&sighand->siglock);

	if (handler != SIG_DFL)
		return handler == SIG_IGN ? 0 : PERF_WAIT_ALARM;
	if (sig_kernel_ignore(sig) || sig_kernel_stop(sig) || sigismember(&task->blocked, sig))
		return 0;

	return PERF_WAIT_FATAL_ALARM;
}

/* A call that takes no time-out is often given one by a signal. */
static u16 alarm_flags(struct task_struct *task)
{
	unsigned int left = MAX_TIMERS;
	struct k_itimer *timer;
	unsigned long flags;
	u16 found = 0;

	if (!lock_task_sighand(task, &flags))
		return 0;

	if (hrtimer_active(&task->signal->real_timer))
		found = effect_of(task, SIGALRM);
	hlist_for_each_entry(timer, &task->signal->posix_timers, list) {
		if (!--left) {
			found |= PERF_WAIT_ALARM;
			break;
		}

		if (READ_ONCE(timer->it_status) != POSIX_TIMER_DISARMED &&
		    timer->it_sigev_notify != SIGEV_NONE)
			found |= effect_of(task, timer->sigq.info.si_signo);
	}

	unlock_task_sighand(task, &flags);
	return found;
}
#else
static u16 alarm_flags(struct task_struct *task)
{
	return 0;
}
#endif

/* The caller has checked that it may trace @task. Returns -EAGAIN for a signal. */
int perf_wait_describe_call(struct perf_record_wait *wait, struct perf_replay_call *call,
			    struct task_struct *task)
{
	unsigned long args[ARRAY_SIZE(wait->args)] = {};

	lockdep_assert_held(&task->signal->exec_update_lock);

	if (!try_get_task_stack(task))
		return 0;

	wait->flags |= PERF_WAIT_CALL;
	wait->nr = syscall_get_nr(task, task_pt_regs(task));
	if (wait->nr >= 0)
		syscall_get_arguments(task, task_pt_regs(task), args);
	else
		wait->nr = -1;
	if (IS_ENABLED(CONFIG_COMPAT) && !(syscall_get_arch(task) & __AUDIT_ARCH_64BIT))
		wait->flags |= PERF_WAIT_COMPAT;
	put_task_stack(task);

	for (unsigned int i = 0; i < ARRAY_SIZE(args); i++)
		wait->args[i] = args[i];

	wait->flags |= alarm_flags(task);
	if (wait->flags & PERF_WAIT_COMPAT)
		return 0;

	if (wait->nr == __NR_restart_syscall)
		wait->nr = resumed_call(task);
	return find_object(wait, call, task);
}
