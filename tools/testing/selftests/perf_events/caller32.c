// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit caller, built with nolibc. Standard input is a perf event, argv[1]
 * says what to do with it, and the exit code is the result.
 */
#include <linux/perf_inject.h>
#include <linux/perf_replay.h>

static int call(unsigned long command, void *arg)
{
	return -_sys_ioctl(0, command, (unsigned long)arg);
}

/* Returns how many threads the process has. */
static int count_threads(void)
{
	static char buf[PERF_REPLAY_BATCH_MAX];
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= PERF_REPLAY_TASKS | PERF_REPLAY_PROCESS,
		.buf		= (unsigned long)buf,
		.buf_size	= sizeof(buf),
	};
	struct perf_event_header *header;
	int threads = 0;

	call(PERF_EVENT_IOC_REPLAY, &arg);
	for (unsigned int at = 0; at < arg.used; at += header->size) {
		header = (void *)buf + at;
		threads += header->type == PERF_RECORD_COMM;
	}
	return threads;
}

static __attribute__((__noipa__)) int read_under(int frames)
{
	char byte;

	return (frames ? read_under(frames - 1) : _sys_read(0, &byte, 1)) / 2;
}

int main(int argc, char **argv)
{
	unsigned long facts = PERF_INJECT_HZ | PERF_INJECT_RELOCATE_OFFSET;

	if (!strcmp(argv[1], "inject"))
		return call(PERF_EVENT_IOC_INJECT, (void *)facts);
	if (!strcmp(argv[1], "replay"))
		return count_threads();
	if (!strcmp(argv[1], "read under 10 frames"))
		return read_under(10);

	return 255;
}
