// SPDX-License-Identifier: GPL-2.0
/*
 * perf-replay PID: lists the threads and the code of a process, and of the
 * kernel if that is allowed, as a profiler learns them at its start.
 */
#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/perf_event.h>
#include <linux/perf_replay.h>

struct comm {
	struct perf_event_header header;
	__u32 pid, tid;
	char name[];
};

struct mmap2 {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, len, pgoff;
	__u8 file_id[24];
	__u32 prot, flags;
	char name[];
};

/* A name may hold any byte. */
static void print_name(const char *name)
{
	for (const unsigned char *c = (const void *)name; *c; c++)
		printf(*c < ' ' || *c == '\\' ? "\\%03o" : "%c", *c);
	putchar('\n');
}

static void print_record(const struct perf_event_header *header)
{
	const struct mmap2 *map = (const void *)header;
	const struct comm *comm = (const void *)header;

	if (header->type == PERF_RECORD_COMM) {
		printf("thread %u ", comm->tid);
		print_name(comm->name);
	} else if (header->type == PERF_RECORD_MMAP2) {
		printf("code %llx-%llx ", map->start, map->start + map->len);
		print_name(map->name);
	}
}

static int replay(int fd, __u32 flags)
{
	static __u64 buf[PERF_REPLAY_BATCH_MAX / sizeof(__u64)];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= flags,
		.buf		= (uintptr_t)buf,
		.buf_size	= sizeof(buf),
	};

	/* Each call leaves the cursor for the next in arg. */
	while (arg.stage != PERF_REPLAY_STAGE_DONE) {
		const struct perf_event_header *header;

		if (ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg))
			return -1;

		for (__u32 at = 0; at < arg.used; at += header->size) {
			header = (const void *)buf + at;
			print_record(header);
		}
		if (arg.skipped)
			warnx("not allowed to see %u tasks", arg.skipped);
	}

	return 0;
}

int main(int argc, char **argv)
{
	/* The attr says which records there are, as it does for live ones. */
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.exclude_kernel	= 1,
		.comm		= 1,
		.mmap		= 1,
		.mmap2		= 1,
	};
	int fd;

	if (argc != 2 || atoi(argv[1]) <= 0)
		errx(2, "usage: perf-replay PID");

	/* A profiler would also map the ring now, so as to miss nothing from here on. */
	fd = syscall(__NR_perf_event_open, &attr, atoi(argv[1]), -1, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");

	if (replay(fd, PERF_REPLAY_KERNEL | PERF_REPLAY_MODULES) && errno != EACCES)
		err(1, "replay of the kernel");
	if (replay(fd, PERF_REPLAY_TASKS | PERF_REPLAY_MAPS | PERF_REPLAY_PROCESS))
		err(1, "replay of the process");

	return 0;
}
