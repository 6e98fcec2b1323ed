/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_KIND_H
#define __PERF_WAITS_KIND_H

#include <stdbool.h>
#include <linux/perf_waits.h>
#include <linux/types.h>

/* These numbers are in the samples of wall-clock profiles. */
enum wait_kind {
	WAIT_UNKNOWN,
	WAIT_MUTEX,
	WAIT_RWLOCK,
	WAIT_FUTEX,
	WAIT_JOIN,
	WAIT_FILE_LOCK,
	WAIT_PIPE,
	WAIT_SOCKET,
	WAIT_ACCEPT,
	WAIT_CHILD,
	WAIT_POLL,
	WAIT_EPOLL,
	WAIT_SLEEP,
	WAIT_SIGNAL,
	WAIT_STOPPED,
	WAIT_IO,
	WAIT_FILE,
	WAIT_FAULT,
	WAIT_IPC,
	WAIT_KERNEL,
	WAIT_KINDS
};

#define WAIT_KERNEL_LOCKS	(PERF_WAIT_KERNEL_MUTEX | PERF_WAIT_KERNEL_RWSEM)
#define WAIT_STATE_INTERRUPTIBLE	1
#define WAIT_STATE_UNINTERRUPTIBLE	2
#define WAIT_STATE_PARKED		7

/* What follows from one PERF_RECORD_WAIT alone. */
struct wait_facts {
	enum wait_kind kind;
	/* The name of the system call, or NULL. */
	const char *call;
	bool timed, reads, writes, connects;
	/* For a lock in memory: where it starts, and its owner's id in the owner's namespace. */
	u64 lock;
	u32 owner;
	bool shared;
	/* The kernel itself goes by this owner, so it is no matter of the C library's layout. */
	bool inherits_priority;
	/* A stripped C library has no frame that says so. */
	bool like_semaphore;
	/* The owner, if the stack shows this to be a mutex: the bytes alone do not. */
	u32 doubtful_owner;
	/* If this is the lock of a stream, the descriptor of the thread that has it. */
	u64 stream_owner;
};

void wait__classify(const struct perf_record_wait *wait, struct wait_facts *facts);
void wait__classify_futex(const struct perf_record_wait *wait, struct wait_facts *facts);
/* How many bytes the next one needs. */
#define WAIT_MUTEX_SIZE	40
u32 wait__pi_mutex_owner(const void *bytes);
const char *wait_kind__name(unsigned int kind);

static inline bool wait_kind__is_futex(enum wait_kind kind)
{
	return kind >= WAIT_MUTEX && kind <= WAIT_JOIN;
}

#endif /* __PERF_WAITS_KIND_H */
