// SPDX-License-Identifier: GPL-2.0
/*
 * The raw data of a wall-clock sample. Every reader passes over that, and none swaps it,
 * so it is always little-endian.
 */
#include <endian.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/perf_wakers.h>

#include "detail.h"

#define MAX_CGROUP	1024

/* The callchain follows after @size bytes, and then the cgroup. What is missing here is 0. */
struct head {
	u16 size;
	u8 cause, flags;
	u32 first_look, last_look;
	u64 object, began, ended;
	u32 waker_pid, waker_tid, nr;
	char waker_comm[16];
} __packed;

/* Writes it with its size in front, as in a sample. Returns how many bytes that takes. */
size_t wall_detail__encode(const struct wall_detail *detail, void *raw)
{
	size_t size = detail->cause ? sizeof(struct head) :
		      detail->began ? offsetof(struct head, ended) : offsetof(struct head, object);
	struct head head = {
		.size		= htole16(size),
		.cause		= detail->cause,
		.flags		= detail->flags,
		.first_look	= htole32(detail->first_look),
		.last_look	= htole32(detail->last_look),
		.object		= htole64(detail->object),
		.began		= htole64(detail->began),
		.ended		= htole64(detail->ended),
		.waker_pid	= htole32(detail->waker_pid),
		.waker_tid	= htole32(detail->waker_tid),
		.nr		= htole32(detail->nr),
	};
	char *at = raw + sizeof(u32);

	memcpy(head.waker_comm, detail->waker_comm, sizeof(head.waker_comm));
	at = mempcpy(at, &head, size);
	for (u32 i = 0; i < detail->nr; i++)
		at = mempcpy(at, &(u64){ htole64(((const u64 *)detail->ips)[i]) }, sizeof(u64));
	if (detail->cgroup)
		at += scnprintf(at, MAX_CGROUP, "%s", detail->cgroup) + 1;

	while ((at - (char *)raw) % sizeof(u64))
		*at++ = '\0';
	*(u32 *)raw = at - (char *)raw - sizeof(u32);
	return at - (char *)raw;
}

/* What is missing or damaged reads as 0. */
void wall_detail__decode(struct wall_detail *detail, const void *data, size_t size)
{
	struct head head = {};
	size_t used;

	*detail = (struct wall_detail){};
	if (!data || size < sizeof(head.size))
		return;

	memcpy(&head, data, sizeof(head.size));
	used = min_t(size_t, le16toh(head.size), size);
	memcpy(&head, data, min(used, sizeof(head)));
	*detail = (struct wall_detail){
		.first_look	= le32toh(head.first_look),
		.last_look	= le32toh(head.last_look),
		.cause		= head.cause,
		.flags		= head.flags,
		.waker_pid	= le32toh(head.waker_pid),
		.waker_tid	= le32toh(head.waker_tid),
		.object		= le64toh(head.object),
		.began		= le64toh(head.began),
		.ended		= le64toh(head.ended),
		.ips		= data + used,
		.nr		= min_t(size_t, le32toh(head.nr), (size - used) / sizeof(u64)),
	};
	memcpy(detail->waker_comm, head.waker_comm, sizeof(detail->waker_comm) - 1);

	used += detail->nr * sizeof(u64);
	if (used < size && ((const char *)data)[used] && memchr(data + used, '\0', size - used))
		detail->cgroup = data + used;
}

u64 wall_detail__ip(const struct wall_detail *detail, u32 index)
{
	u64 ip;

	memcpy(&ip, detail->ips + index * sizeof(ip), sizeof(ip));
	return le64toh(ip);
}

/* "-" if no end was seen. */
const char *wall_detail__cause(unsigned int cause)
{
	static const char * const names[] = {
		"-",
		[PERF_WAKER_TASK]		= "thread",
		[PERF_WAKER_KERNEL_THREAD]	= "kernel-thread",
		[PERF_WAKER_TIMER]		= "timer",
		[PERF_WAKER_DISK]		= "disk",
		[PERF_WAKER_NETWORK]		= "network",
		[PERF_WAKER_INTERRUPT]		= "interrupt",
	};

	return cause < ARRAY_SIZE(names) ? names[cause] : "?";
}
