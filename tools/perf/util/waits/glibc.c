// SPDX-License-Identifier: GPL-2.0
/*
 * Recognising a lock, and reading its owner, in the bytes around a futex.
 *
 * Any program can wait on any word. So the bytes count as one of glibc's locks
 * only if every field, and the way that the thread waits, is as glibc leaves it.
 * The layouts are those of its 64-bit ports since version 2.25.
 */
#include <endian.h>
#include <stddef.h>
#include <string.h>
#include <linux/futex.h>

#include "kind.h"

/* PID_MAX_LIMIT, which also bounds how many threads can use a lock. */
#define MAX_TID			(4 << 20)

#define MUTEX_CONTENDED		2
#define MUTEX_TYPE		0x03
#define MUTEX_RECURSIVE		1
#define MUTEX_ROBUST		0x10
#define MUTEX_INHERITS		0x20
#define MUTEX_PROTECTS		0x40
#define MUTEX_SHARED		0x80
#define MUTEX_ELISION		0x300
#define MUTEX_INCONSISTENT	0x7fffffff
/* In the word of one that protects a priority. */
#define MUTEX_CEILING		0xfff80000
#define MAX_STREAM_DEPTH	0x10000

/* In @readers: the lock is in a phase of writing, and a writer has it. */
#define RWLOCK_WRITTEN		3
/* In either futex: its low bit is set, and somebody waits on it. */
#define RWLOCK_TAKEN		1
#define RWLOCK_WAITED_ON	2

struct glibc_mutex {
	u32 word, count, owner, users, kind, spins;
	u64 robust_list[2];
};

struct glibc_rwlock {
	u32 readers, writers, phase_futex, writers_futex, zeros[2], writer, shared;
};

struct futex_call {
	u64 address;
	unsigned int op;
	u32 expected;
	bool shared, timed;
};

static bool is_tid(u32 id)
{
	return id && id < MAX_TID;
}

/* Copies what starts @before bytes ahead of the word. Locks are aligned as their pointers are. */
static bool read_lock(const struct perf_record_wait *wait, size_t before, void *lock, size_t size)
{
	size_t start = PERF_WAIT_FUTEX_OFFSET - before;

	if ((wait->args[0] - before) % sizeof(u64) || start + size > wait->memory_size)
		return false;

	memcpy(lock, wait->memory + start, size);
	return true;
}

/* A robust mutex has its owner in the word, and always waits as if it were shared. */
static u32 robust_owner(const struct glibc_mutex *mutex, const struct futex_call *call)
{
	u32 owner = mutex->word & FUTEX_TID_MASK;

	if (!call->shared || !(call->expected & FUTEX_WAITERS) || !(mutex->word & FUTEX_WAITERS) ||
	    (mutex->owner != owner && mutex->owner != MUTEX_INCONSISTENT))
		return 0;

	return owner;
}

static u32 plain_owner(const struct glibc_mutex *mutex, const struct futex_call *call)
{
	bool protects = mutex->kind & MUTEX_PROTECTS;
	bool counts = protects || (mutex->kind & MUTEX_TYPE) == MUTEX_RECURSIVE;
	u32 ceiling = protects ? mutex->word & MUTEX_CEILING : 0, word = mutex->word - ceiling;

	/* An owner that took the lock back before a woken waiter could leaves the word at 1. */
	if (call->expected != (ceiling | MUTEX_CONTENDED) || !word || word > MUTEX_CONTENDED ||
	    call->shared != !!(mutex->kind & MUTEX_SHARED) || counts != !!mutex->count ||
	    mutex->robust_list[0] || mutex->robust_list[1])
		return 0;

	return mutex->owner;
}

static bool is_mutex(const struct perf_record_wait *wait, const struct futex_call *call,
		     struct wait_facts *facts)
{
	struct glibc_mutex mutex;
	u32 owner;

	/* Condition variables and semaphores always use the second operation, and so does Rust. */
	if (call->op != (call->timed ? FUTEX_WAIT_BITSET : FUTEX_WAIT) ||
	    !read_lock(wait, 0, &mutex, sizeof(mutex)) ||
	    mutex.kind & ~(MUTEX_TYPE | MUTEX_ROBUST | MUTEX_PROTECTS | MUTEX_SHARED |
			   MUTEX_ELISION))
		return false;

	owner = mutex.kind & MUTEX_ROBUST ? robust_owner(&mutex, call) : plain_owner(&mutex, call);
	if (!is_tid(owner))
		return false;

	/* Each unlock too many leaves one user less. But malloc's arenas have such bytes too. */
	if (!is_tid(mutex.users)) {
		facts->doubtful_owner = owner;
		return false;
	}

	facts->kind = WAIT_MUTEX;
	facts->owner = owner;
	return true;
}

/* Returns 0 unless @bytes are a mutex that inherits priority, and is locked. */
u32 wait__pi_mutex_owner(const void *bytes)
{
	struct glibc_mutex mutex;

	memcpy(&mutex, bytes, WAIT_MUTEX_SIZE);
	if ((mutex.kind & ~(MUTEX_TYPE | MUTEX_ROBUST | MUTEX_SHARED | MUTEX_ELISION)) !=
	    MUTEX_INHERITS ||
	    (mutex.word & FUTEX_TID_MASK) != mutex.owner || !mutex.count)
		return 0;

	return is_tid(mutex.owner) ? mutex.owner : 0;
}

static u64 stream_owner(const struct perf_record_wait *wait, const struct futex_call *call)
{
	struct { u32 word, depth; u64 owner; } lock;

	if (call->op != FUTEX_WAIT || call->shared || call->timed ||
	    call->expected != MUTEX_CONTENDED || !read_lock(wait, 0, &lock, sizeof(lock)) ||
	    !lock.word || lock.word > MUTEX_CONTENDED || lock.depth > MAX_STREAM_DEPTH)
		return 0;

	return lock.owner;
}

static bool is_rwlock(const struct perf_record_wait *wait, const struct futex_call *call,
		      struct wait_facts *facts)
{
	bool behind_writer = call->address % sizeof(u64);
	size_t before = behind_writer ? offsetof(struct glibc_rwlock, writers_futex) :
					offsetof(struct glibc_rwlock, phase_futex);
	struct glibc_rwlock lock;

	if (call->op != FUTEX_WAIT_BITSET || !read_lock(wait, before, &lock, sizeof(lock)) ||
	    (call->expected | RWLOCK_TAKEN) != (RWLOCK_TAKEN | RWLOCK_WAITED_ON) ||
	    call->expected != (behind_writer ? lock.writers_futex : lock.phase_futex) ||
	    (lock.writers_futex | RWLOCK_WAITED_ON) != (RWLOCK_TAKEN | RWLOCK_WAITED_ON) ||
	    lock.phase_futex > (RWLOCK_TAKEN | RWLOCK_WAITED_ON) || !(lock.readers & 2) ||
	    (lock.readers & 1) != (lock.phase_futex & RWLOCK_TAKEN) ||
	    lock.zeros[0] || lock.zeros[1] || !!lock.shared != call->shared)
		return false;

	/* Readers are only counted, so then there is no owner to name. */
	if ((lock.readers & RWLOCK_WRITTEN) == RWLOCK_WRITTEN ? !is_tid(lock.writer) : lock.writer)
		return false;

	facts->kind = WAIT_RWLOCK;
	facts->lock -= before;
	facts->owner = lock.writer;
	return true;
}

/* Its value is the low half of a word, and its number of waiters the high one. */
static bool is_semaphore(const struct perf_record_wait *wait, const struct futex_call *call)
{
	struct { u64 value; u32 shared; } semaphore;

	return call->op == FUTEX_WAIT_BITSET && !call->expected &&
	       read_lock(wait, __BYTE_ORDER == __BIG_ENDIAN ? sizeof(u32) : 0, &semaphore,
			 sizeof(semaphore)) &&
	       !(u32)semaphore.value && is_tid(semaphore.value >> 32) &&
	       semaphore.shared == (call->shared ? FUTEX_PRIVATE_FLAG : 0);
}

void wait__classify_futex(const struct perf_record_wait *wait, struct wait_facts *facts)
{
	struct futex_call call = {
		.address	= wait->args[0],
		.op		= wait->args[1] & FUTEX_CMD_MASK,
		.expected	= wait->args[2],
		.shared		= !(wait->args[1] & FUTEX_PRIVATE_FLAG),
		.timed		= wait->args[3],
	};
	u32 word;

	facts->lock = call.address;
	facts->shared = call.shared;
	if (wait->memory_size < PERF_WAIT_FUTEX_OFFSET + sizeof(word))
		return;

	memcpy(&word, wait->memory + PERF_WAIT_FUTEX_OFFSET, sizeof(word));
	if (call.op == FUTEX_LOCK_PI || call.op == FUTEX_LOCK_PI2) {
		facts->kind = WAIT_MUTEX;
		facts->owner = word & FUTEX_TID_MASK;
		facts->inherits_priority = true;
	} else if (sizeof(long) == sizeof(u64) && !is_mutex(wait, &call, facts) &&
		   !is_rwlock(wait, &call, facts)) {
		facts->like_semaphore = is_semaphore(wait, &call);
		facts->stream_owner = stream_owner(wait, &call);
	}
}
