/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALL_CLOCK_DETAIL_H
#define __PERF_WALL_CLOCK_DETAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* These numbers are in recordings. */
enum wall_detail_flag {
	WALL_UNINTERRUPTIBLE	= 1 << 0,
	WALL_TIMED		= 1 << 1,
	WALL_WRITES		= 1 << 2,
	WALL_KERNEL_THREAD	= 1 << 3,
};

/* Which wait a sample belongs to, and who ended it. That is in the sample's raw data. */
struct wall_detail {
	/* The looks at the threads count from 1. These found it in this wait. */
	u32 first_look, last_look;
	/* An enum perf_waker_cause, or 0 if the end was not seen. */
	u8 cause, flags;
	u32 waker_pid, waker_tid;
	/* The address of a futex's lock, or the inode of a file. */
	u64 object;
	u64 began, ended;
	char waker_comm[16];
	/* That of a throttled thread, or NULL. */
	const char *cgroup;
	/* The waker's callchain. After decoding, wall_detail__ip() reads it. */
	const void *ips;
	u32 nr;
};

/* The most that the next one writes. */
#define WALL_DETAIL_MAX		8192

size_t wall_detail__encode(const struct wall_detail *detail, void *raw);
void wall_detail__decode(struct wall_detail *detail, const void *data, size_t size);
u64 wall_detail__ip(const struct wall_detail *detail, u32 index);
const char *wall_detail__cause(unsigned int cause);

#endif /* __PERF_WALL_CLOCK_DETAIL_H */
