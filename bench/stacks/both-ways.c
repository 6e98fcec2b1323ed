// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD in perf record --call-graph dwarf: the samples get the kernel's walk too.
 */
#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <linux/perf_eh_frame.h>
#include <linux/perf_event.h>

long syscall(long nr, void *first, long b, long c, long d, long e, long f)
{
	typeof(syscall) *next = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr = first;
	long fd;

	if (nr != __NR_perf_event_open || !(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return next(nr, first, b, c, d, e, f);

	attr->exclude_callchain_user = 0;
	fd = next(nr, attr, b, c, d, e, f);
	ioctl(fd, PERF_EVENT_IOC_EH_FRAME, 0);
	return fd;
}
