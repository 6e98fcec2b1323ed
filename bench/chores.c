// SPDX-License-Identifier: GPL-2.0
/*
 * chores KIND ROUNDS: does so many rounds of one kind of work. Prints the CPU time that
 * it and its children took, and the time that passed, both in ns.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define __own_frame	__attribute__((__noipa__))
#define SECOND		1000000000LL
#define WAKERS		1000

static long long cpu, wall;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static long long cpu_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return now(CLOCK_PROCESS_CPUTIME_ID) +
	       (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

static void measure(void (*work)(long), long rounds)
{
	cpu -= cpu_time();
	wall -= now(CLOCK_MONOTONIC);
	work(rounds);
	wall += now(CLOCK_MONOTONIC);
	cpu += cpu_time();
}

/* A round is a million instructions or so. A DWARF sample copies only as much stack as there is. */
static void spin(long rounds)
{
	char filler[16384];

	for (size_t i = 0; i < sizeof(filler); i += 4)
		filler[i] = rand();
	for (long turn = 500000 * rounds; turn; turn--)
		asm volatile("" : : "r"(filler) : "memory");
}

static void call(long rounds)
{
	while (rounds--)
		getppid();
}

static void ping_pong(long rounds)
{
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	if (pipe(there) || pipe(back))
		err(1, "pipe");

	/* With one byte between them, the number of switches does not depend on the timing. */
	child = fork();
	while (rounds--) {
		if ((child && write(there[1], &byte, 1) != 1) ||
		    read(child ? back[0] : there[0], &byte, 1) != 1 ||
		    (!child && write(back[1], &byte, 1) != 1))
			err(1, "ping-pong");
	}
	if (!child)
		_exit(0);
	wait(NULL);
}

static void fork_and_exec(long rounds)
{
	while (rounds--) {
		if (!fork())
			_exit(execl("/proc/self/exe", "chores", NULL));
		wait(NULL);
	}
}

static void map_code(long rounds)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	while (rounds--)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1);
}

static void fault(long rounds)
{
	size_t page = getpagesize(), size = 100 * page;
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (; rounds > 0; rounds -= 100) {
		for (size_t at = 0; at < size; at += page)
			memory[at] = 1;
		madvise(memory, size, MADV_DONTNEED);
	}
}

/* For uprobes. This starts by saving a register, which x86 emulates; the next is stepped. */
static __own_frame long with_frame(long value)
{
	return getpagesize() + value;
}

static __own_frame __attribute__((__optimize__("omit-frame-pointer"))) long leaf(long value)
{
	return value + 1;
}

static void pass_probes(long rounds)
{
	while (rounds--)
		leaf(with_frame(rounds));
}

static void *wake_now_and_then(void *unused)
{
	for (;;)
		usleep(500000 + rand() % 1000000);
	return NULL;
}

static void among_wakers(long rounds)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 1 << 17);
	for (int i = 0; i < WAKERS; i++) {
		if (pthread_create(&thread, &attr, wake_now_and_then, NULL))
			errx(1, "cannot start a thread");
	}

	/* Starting them is not the work. */
	sleep(2);
	spin(1000);
	measure(spin, rounds);
}

/* Twice: idle, then busy for a second to settle in, and then measured. */
static void in_bursts(long rounds)
{
	for (int i = 0; i < 2; i++) {
		sleep(3);
		spin(1000);
		measure(spin, rounds / 2);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*work)(long rounds);
		int measures_itself;
	} kinds[] = {
		{ "spin", spin }, { "call", call }, { "ping-pong", ping_pong },
		{ "fork", fork_and_exec }, { "mmap", map_code }, { "fault", fault },
		{ "probes", pass_probes }, { "wakers", among_wakers, 1 }, { "bursts", in_bursts, 1 },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(argv[1], kinds[i].name))
			continue;

		if (kinds[i].measures_itself)
			kinds[i].work(atol(argv[2]));
		else
			measure(kinds[i].work, atol(argv[2]));
		printf("%lld %lld\n", cpu, wall);
		return 0;
	}

	return 2;
}
