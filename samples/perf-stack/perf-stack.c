// SPDX-License-Identifier: GPL-2.0
/*
 * Prints its own stack, which the kernel finds without frame pointers.
 */
#include <err.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/perf_eh_frame.h>
#include <linux/perf_event.h>

struct sample {
	struct perf_event_header header;
	__u64 nr, ips[];
};

int main(void)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= 10000000,
		.sample_type	= PERF_SAMPLE_CALLCHAIN,
		.exclude_kernel	= 1,
	};
	int fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0), end;
	struct perf_event_mmap_page *ring;
	const struct sample *sample;

	/* Before there is a ring, so that no sample goes by frame pointers. */
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_EH_FRAME, 0))
		err(1, "an event that walks by .eh_frame");

	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");

	while (!__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
		;

	sample = (void *)ring + ring->data_offset;
	for (__u64 i = 0; i < sample->nr; i++) {
		if (sample->ips[i] < PERF_CONTEXT_MAX)
			printf("%llx\n", sample->ips[i]);
	}

	end = (sample->header.misc & PERF_RECORD_MISC_STACK_END_MASK) >>
	      PERF_RECORD_MISC_STACK_END_SHIFT;
	puts(end == PERF_STACK_WHOLE ? "whole" : "cut short");
	return 0;
}
