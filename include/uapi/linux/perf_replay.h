/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What already exists, as the records that a perf event would have seen.
 * See Documentation/userspace-api/perf_replay.rst.
 */
#ifndef _UAPI_LINUX_PERF_REPLAY_H
#define _UAPI_LINUX_PERF_REPLAY_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

/* What to replay: any of these, or else SLEEPING. */
#define PERF_REPLAY_KERNEL		0x0001
#define PERF_REPLAY_MODULES		0x0002
#define PERF_REPLAY_TASKS		0x0004
#define PERF_REPLAY_MAPS		0x0008
#define PERF_REPLAY_BPF			0x0040
#define PERF_REPLAY_STUBS		0x8000
#define PERF_REPLAY_CGROUPS		0x10000
/* With TASKS: each thread's namespaces. */
#define PERF_REPLAY_NAMESPACES		0x20000

#define PERF_REPLAY_SLEEPING		0x0010
/* With SLEEPING: also kernel threads that are waiting for work. */
#define PERF_REPLAY_IDLE		0x0020
/* With SLEEPING: a PERF_RECORD_WAIT for every thread, and samples of runnable ones too. */
#define PERF_REPLAY_WAITS		0x0080
/* With WAITS: nothing at all for a thread that has slept ever since @since. */
#define PERF_REPLAY_CHANGED		0x2000
/* With WAITS: watch who ends each wait that is seen. Also on its own: say who has. */
#define PERF_REPLAY_WAKERS		0x40000

/*
 * On its own: a KSYMBOL record for the kernel function that has the address @addr.
 * With MODULES and nothing else: one for each function of the module that has it.
 */
#define PERF_REPLAY_SYMBOL		0x4000

/* For an event on a task, at most one of these widens the scope beyond that task. */
#define PERF_REPLAY_PROCESS		0x0100
#define PERF_REPLAY_RING		0x0200
/* For any event, the scope is instead the process @pid, or all processes if that is 0. */
#define PERF_REPLAY_BY_PID		0x0400
/* With BY_PID: and the descendants of @pid. */
#define PERF_REPLAY_DESCENDANTS		0x0800

/* Say what is left out, and why, in PERF_RECORD_SKIPPED records. */
#define PERF_REPLAY_EXPLAIN		0x1000

/* The one stage that a caller needs to know. */
#define PERF_REPLAY_STAGE_DONE		0xffffffffU

/* A buffer of this size has room for any record; one call fills no more. */
#define PERF_REPLAY_BATCH_MAX		65536

/**
 * struct perf_replay - argument of PERF_EVENT_IOC_REPLAY
 * @size: in: sizeof(struct perf_replay)
 * @flags: in: PERF_REPLAY_* bits, the same for every call of one replay
 * @buf: in: address of the buffer for the records
 * @buf_size: in: its size in bytes
 * @used: out: how many bytes now hold whole records; may be 0 before the end
 * @skipped: out: how many tasks this call left out, or left without their mappings
 * @stage: in, out: with @tgid, @tid and @addr, the cursor. All four are zero
 *	at first, and after that what the last call left in them. The replay is
 *	complete when this is %PERF_REPLAY_STAGE_DONE.
 * @tgid: in, out: part of the cursor
 * @tid: in, out: part of the cursor
 * @addr: in, out: part of the cursor
 * @pid: in: for %PERF_REPLAY_BY_PID, a process or any thread of it; or else 0
 * @reserved: in: 0
 * @since: in: for %PERF_REPLAY_WAITS, the @now of an earlier replay. A thread that
 *	has not run since then gets no sample and no call. 0 leaves nothing out.
 * @now: out: for %PERF_REPLAY_WAITS, the first call sets this if it is 0
 */
struct perf_replay {
	__u32 size;
	__u32 flags;
	__aligned_u64 buf;
	__u32 buf_size;
	__u32 used;
	__u32 skipped;
	__u32 stage;
	__u32 tgid;
	__u32 tid;
	__aligned_u64 addr;
	__u32 pid;
	__u32 reserved;
	__aligned_u64 since;
	__aligned_u64 now;
};

#define PERF_REPLAY_SIZE_VER0		48
#define PERF_REPLAY_SIZE_VER1		72	/* add: pid, since, now */

#define PERF_RECORD_SKIPPED		49

/**
 * enum perf_skipped_part - what is missing
 * @PERF_SKIPPED_PROCESS: all of a process, with its threads and mappings
 * @PERF_SKIPPED_THREAD: a thread's FORK and COMM, or its sample
 * @PERF_SKIPPED_MAPS: some or all of a process's mappings
 * @PERF_SKIPPED_USER_STACK: user frames of the sample that came just before
 */
enum perf_skipped_part {
	PERF_SKIPPED_PROCESS		= 1,
	PERF_SKIPPED_THREAD		= 2,
	PERF_SKIPPED_MAPS		= 3,
	PERF_SKIPPED_USER_STACK		= 4,
};

/**
 * enum perf_skipped_cause - why it is missing
 * @PERF_SKIPPED_DENIED: the caller lacks the permission
 * @PERF_SKIPPED_IN_EXEC: the task is in the middle of an exec
 * @PERF_SKIPPED_MM_LOCKED: somebody holds the process's mmap_lock
 */
enum perf_skipped_cause {
	PERF_SKIPPED_DENIED		= 1,
	PERF_SKIPPED_IN_EXEC		= 2,
	PERF_SKIPPED_MM_LOCKED		= 3,
};

/**
 * struct perf_record_skipped - PERF_RECORD_SKIPPED, up to its sample_id
 * @header: as for any record
 * @pid: the process
 * @tid: the thread, or else @pid again
 * @part: an enum perf_skipped_part
 * @cause: an enum perf_skipped_cause
 */
struct perf_record_skipped {
	struct perf_event_header header;
	__u32 pid;
	__u32 tid;
	__u32 part;
	__u32 cause;
};

/* The number stays the same as the structure grows. */
#define PERF_EVENT_IOC_REPLAY		_IOWR('$', 0x41, __u8[PERF_REPLAY_SIZE_VER0])

#endif /* _UAPI_LINUX_PERF_REPLAY_H */
