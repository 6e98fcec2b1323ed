/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What a thread is waiting in, and where its time has gone.
 * See Documentation/userspace-api/perf_waits.rst.
 */
#ifndef _UAPI_LINUX_PERF_WAITS_H
#define _UAPI_LINUX_PERF_WAITS_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define PERF_RECORD_WAIT		50

/* In the config1 of a software event. */
/* A PERF_RECORD_WAIT precedes each PERF_RECORD_EXIT in its ring. */
#define PERF_WAITS_AT_EXIT		0x4000000000000000ULL
/* The periods of a clock are exponentially distributed, with the mean that it asks for. */
#define PERF_WAITS_RANDOM_PERIODS	0x8000000000000000ULL

/* It is on a CPU, ran while it was looked at, or has only just made way for the caller. */
#define PERF_WAIT_ON_CPU		0x0001
/* It is runnable, but its cgroup has used up its CPU time. */
#define PERF_WAIT_THROTTLED		0x0002
#define PERF_WAIT_FROZEN		0x0004
#define PERF_WAIT_IO			0x0008
#define PERF_WAIT_KERNEL_THREAD		0x0010
/* Its parent waits in vfork() until it execs or exits. */
#define PERF_WAIT_VFORKED		0x0020
/* Its pid namespace lies below that of the event. */
#define PERF_WAIT_NESTED		0x0040
/* A timer is set, and its signal will end the process. */
#define PERF_WAIT_FATAL_ALARM		0x0080
/* The fields from @nr to @memory are valid. */
#define PERF_WAIT_CALL			0x0100
/* It is a 32-bit task on a 64-bit kernel; neither its file nor its memory is stated. */
#define PERF_WAIT_COMPAT		0x0200
/* A timer is set, and the process has a handler for its signal. */
#define PERF_WAIT_ALARM			0x0400
/* The file is a socket with a time-out for receiving, or for sending. */
#define PERF_WAIT_RCVTIMEO		0x0800
#define PERF_WAIT_SNDTIMEO		0x1000
/* It waits for a mutex, or for an rw_semaphore, inside the kernel. */
#define PERF_WAIT_KERNEL_MUTEX		0x2000
#define PERF_WAIT_KERNEL_RWSEM		0x4000
/* The file is a TCP socket that gives up if what it sends is not taken in time. */
#define PERF_WAIT_TCP_TIMEOUT		0x8000

/* Where a futex word is in @memory. A lock may start before its word. */
#define PERF_WAIT_FUTEX_OFFSET		16

/**
 * struct perf_record_wait - PERF_RECORD_WAIT, up to its sample_id
 * @header: as for any record
 * @pid: the process
 * @tid: the thread
 * @ppid: the parent process
 * @ptid: the thread in it whose child this process is
 * @own_tid: the thread's id in its own pid namespace, which is what its locks hold
 * @state: 0 to 8 for R, S, D, T, t, X, Z, P and I
 * @flags: PERF_WAIT_* bits
 * @time: when this was true, by the event's clock
 * @off_cpu: for how many nanoseconds it has not run
 * @running: how many it has spent on a CPU in all
 * @runnable: how many it has spent waiting for one in all
 * @switches: how often it has left a CPU
 * @clear_child_tid: the word that its exit clears; 0 without the right to attach
 * @nr: the system call that it sleeps in, or -1
 * @fd: the one descriptor that the call waits on, or -1
 * @args: the arguments of the call
 * @events: what a poll, a select or a splice waits for on @fd, as POLL* bits
 * @mode: the type of the file, as S_IF* bits
 * @dev_major: with @dev_minor, the device of its file system
 * @dev_minor: see @dev_major
 * @ino: its inode; or 0, if @fd is no longer known to be the file that the call has
 * @refused: in a futex call, the last PI futex that it was refused with EDEADLK or ESRCH
 * @memory_size: how many bytes of @memory could be read
 * @sleeps: how many of @switches were to sleep, modulo 2^32
 * @memory: what is around the word of a futex call, or the struct flock of an fcntl
 * @lock_owner: the thread that holds the kernel lock that it waits for, or 0 if unknown
 * @reserved: 0
 */
struct perf_record_wait {
	struct perf_event_header header;
	__u32 pid;
	__u32 tid;
	__u32 ppid;
	__u32 ptid;
	__u32 own_tid;
	__u16 state;
	__u16 flags;
	__aligned_u64 time;
	__aligned_u64 off_cpu;
	__aligned_u64 running;
	__aligned_u64 runnable;
	__aligned_u64 switches;
	__aligned_u64 clear_child_tid;
	__s32 nr;
	__s32 fd;
	__aligned_u64 args[6];
	__u32 events;
	__u32 mode;
	__u32 dev_major;
	__u32 dev_minor;
	union {
		__aligned_u64 ino;
		__aligned_u64 refused;
	};
	__u32 memory_size;
	__u32 sleeps;
	__u8 memory[64];
	__u32 lock_owner;
	__u32 reserved;
};

#endif /* _UAPI_LINUX_PERF_WAITS_H */
