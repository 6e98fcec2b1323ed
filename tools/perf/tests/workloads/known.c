// SPDX-License-Identifier: GPL-2.0
/*
 * perf test -w known faults|seeks|naps COUNT
 *
 * An exact amount of work, done under known_outer, known_middle and known_inner.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/futex.h>

#include "../tests.h"

static void known_faults(int count)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, count * page, MADV_NOHUGEPAGE);
	for (int i = 0; i < count; i++)
		memory[i * page] = 1;
}

/* @count each to the offsets 4242 and 4243. */
static void known_seeks(int count)
{
	for (int i = 0; i < 2 * count; i++)
		lseek(-1, 4242 + i % 2, SEEK_SET);
}

static void known_naps(int count)
{
	struct timespec time = { .tv_nsec = 20000000 };
	int word = 0;

	/* Not through a libc function with a frame of its own, where s390's chain would end. */
	while (count--)
		syscall(__NR_futex, &word, FUTEX_WAIT, 0, &time);
}

static void known_inner(void (*work)(int), int count)
{
	work(count);
}

static void known_middle(void (*work)(int), int count)
{
	known_inner(work, count);
}

static void known_outer(void (*work)(int), int count)
{
	known_middle(work, count);
}

static int known(int argc, const char **argv)
{
	if (argc != 2)
		return -1;

	if (!strcmp(argv[0], "faults"))
		known_outer(known_faults, atoi(argv[1]));
	else if (!strcmp(argv[0], "seeks"))
		known_outer(known_seeks, atoi(argv[1]));
	else if (!strcmp(argv[0], "naps"))
		known_outer(known_naps, atoi(argv[1]));
	else
		return -1;

	return 0;
}

DEFINE_WORKLOAD(known);
