// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD: the ioctls of the series fail, as they do on a kernel without it.
 */
#include <errno.h>
#include <linux/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* That of PERF_EVENT_IOC_INJECT. The others follow. */
#define FIRST_NUMBER	0x40

int ioctl(int fd, unsigned long request, void *arg)
{
	if (_IOC_TYPE(request) != '$' || _IOC_NR(request) < FIRST_NUMBER)
		return syscall(SYS_ioctl, fd, request, arg);

	errno = ENOTTY;
	return -1;
}
