// SPDX-License-Identifier: GPL-2.0
/*
 * The kind of thing that a thread waits for, from its system call and the type of its file.
 */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/net.h>

#include "kind.h"
#include "trace/beauty/syscalltbl.h"
#include "util/include/dwarf-regs.h"

/* Above the highest system call of any architecture that perf has a table for. */
#define MAX_CALLS	8192
/* The places of T and t in "RSDTt". */
#define IS_STOPPED(state)	((state) == 3 || (state) == 4)

/* Which argument is a time-out: a number of milliseconds, or a pointer. None is the first. */
#define MS_IN(n)	.timeout = (n), .in_ms = true
#define POINTER_IN(n)	.timeout = (n)

/* WAIT_FILE is for calls on a descriptor, whose type then says more. */
static const struct call {
	const char *names;
	enum wait_kind kind;
	bool reads, writes, in_ms;
	u8 timeout;
} calls[] = {
	{ " read readv pread64 preadv preadv2 recvfrom recvmsg ", WAIT_FILE, .reads = true },
	{ " recvmmsg ", WAIT_FILE, .reads = true, POINTER_IN(4) },
	{ " write writev pwrite64 pwritev pwritev2 ", WAIT_FILE, .writes = true },
	{ " sendto sendmsg sendmmsg ", WAIT_FILE, .writes = true },
	{ " splice tee sendfile vmsplice connect socketcall ", .kind = WAIT_FILE },
	{ " fsync fdatasync getdents64 ioctl fcntl ", .kind = WAIT_FILE },
	{ " open openat openat2 creat ", .kind = WAIT_FILE },
	{ " accept accept4 ", .kind = WAIT_ACCEPT },
	{ " flock ", .kind = WAIT_FILE_LOCK },
	{ " futex futex_waitv ", WAIT_FUTEX, POINTER_IN(3) },
	{ " futex_wait ", WAIT_FUTEX, POINTER_IN(4) },
	{ " poll ", WAIT_POLL, MS_IN(2) },
	{ " ppoll ", WAIT_POLL, POINTER_IN(2) },
	{ " select pselect6 ", WAIT_POLL, POINTER_IN(4) },
	{ " epoll_wait epoll_pwait ", WAIT_EPOLL, MS_IN(3) },
	{ " epoll_pwait2 ", WAIT_EPOLL, POINTER_IN(3) },
	{ " wait4 waitid vfork clone clone3 ", .kind = WAIT_CHILD },
	/* Of the calls that can be resumed, the kernel names all but the sleeps. */
	{ " nanosleep clock_nanosleep restart_syscall ", .kind = WAIT_SLEEP },
	{ " pause rt_sigsuspend sigsuspend ", .kind = WAIT_SIGNAL },
	{ " rt_sigtimedwait ", WAIT_SIGNAL, POINTER_IN(2) },
	{ " io_getevents io_pgetevents ", WAIT_IO, POINTER_IN(4) },
	{ " io_uring_enter ", .kind = WAIT_IO },
	{ " ipc semop msgrcv msgsnd ", .kind = WAIT_IPC },
	{ " semtimedop ", WAIT_IPC, POINTER_IN(3) },
	{ " mq_timedreceive mq_timedsend ", WAIT_IPC, POINTER_IN(4) },
	{ "", .kind = WAIT_KERNEL },
};

const char *wait_kind__name(unsigned int kind)
{
	static const char * const names[WAIT_KINDS] = {
		[WAIT_UNKNOWN]	= "-",		[WAIT_MUTEX]	 = "mutex",
		[WAIT_RWLOCK]	= "rwlock",	[WAIT_FUTEX]	 = "futex",
		[WAIT_JOIN]	= "join",	[WAIT_FILE_LOCK] = "file-lock",
		[WAIT_PIPE]	= "pipe",	[WAIT_SOCKET]	 = "socket",
		[WAIT_ACCEPT]	= "accept",	[WAIT_CHILD]	 = "child",
		[WAIT_POLL]	= "poll",	[WAIT_EPOLL]	 = "epoll",
		[WAIT_SLEEP]	= "sleep",	[WAIT_SIGNAL]	 = "signal",
		[WAIT_STOPPED]	= "stopped",	[WAIT_IO]	 = "io",
		[WAIT_FILE]	= "file",	[WAIT_FAULT]	 = "page-fault",
		[WAIT_IPC]	= "ipc",	[WAIT_KERNEL]	 = "kernel",
	};

	return kind < WAIT_KINDS ? names[kind] : "?";
}

static const char *call_name(int nr)
{
	return nr < MAX_CALLS ? syscalltbl__name(EM_HOST, nr) : NULL;
}

/* Calls go by name, as their numbers differ between architectures. */
static const struct call *find_call(int nr, const char *name)
{
	static u8 found[MAX_CALLS];
	char word[64];
	size_t i = 0;

	if (!found[nr]) {
		scnprintf(word, sizeof(word), " %s ", name);
		while (calls[i].names[0] && !strstr(calls[i].names, word))
			i++;
		found[nr] = i + 1;
	}

	return &calls[found[nr] - 1];
}

static bool has_timeout(const struct perf_record_wait *wait, const struct call *call)
{
	u64 timeout = wait->args[call->timeout];

	return call->timeout && (call->in_ms ? (int)timeout >= 0 : timeout != 0);
}

/* The C library of s390 makes all its calls on sockets through this one. */
static void classify_socketcall(u64 call, struct wait_facts *facts)
{
	facts->reads = call == SYS_RECV || call == SYS_RECVFROM || call == SYS_RECVMSG;
	facts->writes = call == SYS_SEND || call == SYS_SENDTO || call == SYS_SENDMSG ||
			call == SYS_SENDMMSG;
	facts->connects = call == SYS_CONNECT;
	if (call == SYS_ACCEPT || call == SYS_ACCEPT4)
		facts->kind = WAIT_ACCEPT;
}

/* Polling nothing is a way to sleep. On arm64, it is also how pause() is done. */
static unsigned int nr_polled(const struct perf_record_wait *wait, const char *call)
{
	return wait->args[strstr(call, "poll") ? 1 : 0];
}

static void classify_file(const struct perf_record_wait *wait, struct wait_facts *facts)
{
	bool polls = facts->kind == WAIT_POLL;

	facts->reads |= wait->events & (POLLIN | POLLRDNORM);
	facts->writes |= wait->events & (POLLOUT | POLLWRNORM);
	facts->timed |= facts->writes && wait->flags & PERF_WAIT_TCP_TIMEOUT;
	if (!polls && ((facts->reads && wait->flags & PERF_WAIT_RCVTIMEO) ||
		       ((facts->writes || facts->connects) && wait->flags & PERF_WAIT_SNDTIMEO)))
		facts->timed = true;

	if (!polls && !strcmp(facts->call, "fcntl"))
		facts->kind = wait->memory_size ? WAIT_FILE_LOCK : WAIT_FILE;
	else if (S_ISFIFO(wait->mode))
		facts->kind = WAIT_PIPE;
	else if (S_ISSOCK(wait->mode))
		facts->kind = WAIT_SOCKET;
	else if (polls && !nr_polled(wait, facts->call))
		facts->kind = facts->timed ? WAIT_SLEEP : WAIT_SIGNAL;
}

static void classify_call(const struct perf_record_wait *wait, struct wait_facts *facts)
{
	const struct call *call = find_call(wait->nr, facts->call);
	bool forks = call->kind == WAIT_CHILD && strncmp(facts->call, "wait", 4);

	/* All of these sleep interruptibly but vfork. Anything else is a detour in the kernel. */
	if (wait->state == WAIT_STATE_UNINTERRUPTIBLE ? !forks : forks) {
		facts->kind = wait->fd >= 0 && call->kind == WAIT_FILE ? WAIT_FILE : WAIT_KERNEL;
		return;
	}

	facts->kind = call->kind;
	facts->reads = call->reads;
	facts->writes = call->writes;
	facts->connects = !strcmp(facts->call, "connect");
	facts->timed = has_timeout(wait, call);
	if (!strcmp(facts->call, "socketcall"))
		classify_socketcall(wait->args[0], facts);

	if (facts->kind == WAIT_FILE || facts->kind == WAIT_POLL)
		classify_file(wait, facts);
	else if (!strcmp(facts->call, "futex"))
		wait__classify_futex(wait, facts);
	else if (facts->kind == WAIT_ACCEPT && wait->flags & PERF_WAIT_RCVTIMEO)
		facts->timed = true;

	/* A signal's handler ends any call here, but a futex is waited on again after it. */
	if (call->kind != WAIT_FUTEX && !forks && wait->flags & PERF_WAIT_ALARM)
		facts->timed = true;
}

void wait__classify(const struct perf_record_wait *wait, struct wait_facts *facts)
{
	*facts = (struct wait_facts){};
	if (!wait->state || wait->flags & PERF_WAIT_FROZEN)
		return;

	if (wait->flags & PERF_WAIT_CALL && !(wait->flags & PERF_WAIT_COMPAT) && wait->nr >= 0)
		facts->call = call_name(wait->nr);

	if (IS_STOPPED(wait->state))
		facts->kind = WAIT_STOPPED;
	else if (wait->flags & PERF_WAIT_IO)
		facts->kind = WAIT_IO;
	else if (wait->flags & (PERF_WAIT_KERNEL_THREAD | WAIT_KERNEL_LOCKS))
		facts->kind = WAIT_KERNEL;
	else if (wait->flags & PERF_WAIT_CALL && wait->nr < 0)
		facts->kind = WAIT_FAULT;
	else if (facts->call)
		classify_call(wait, facts);

	facts->timed |= wait->flags & PERF_WAIT_FATAL_ALARM && facts->kind != WAIT_UNKNOWN;
}
