// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit caller, built with nolibc. Standard input is a perf event, argv[1]
 * says what to do with it, and the exit code is 0 or an errno.
 */
#include <linux/perf_inject.h>

static int call(unsigned long command, void *arg)
{
	return -sys_ioctl(0, command, arg);
}

int main(int argc, char **argv)
{
	unsigned long facts = PERF_INJECT_HZ | PERF_INJECT_RELOCATE_OFFSET;

	if (!strcmp(argv[1], "inject"))
		return call(PERF_EVENT_IOC_INJECT, (void *)facts);

	return ENOEXEC;
}
