// SPDX-License-Identifier: GPL-2.0
/*
 * Threads whose time is known, for the tests of wall-clock profiles.
 *
 *   duty cycle PERIOD BUSY   works for BUSY microseconds of each PERIOD, in step with the clock
 *   duty phases MS           one thread spends MS each in three sleeps and a spin, and ends
 *   duty pool RESTING BUSY   so many threads rest, and so many spin
 *   duty requests US COUNT   a thread for each request, which spends US in each of four phases
 *   duty calls LOAD COUNT    bursts of system calls that fill LOAD% of a CPU; prints their time
 *   duty depths MS           spins for MS under a shallow stack, and as long under a deep one
 */
#define _GNU_SOURCE
#include <poll.h>
#include <time.h>

#include "waiters.h"

#define PHASE	__attribute__((__noipa__))
#define BILLION	1000000000LL

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * BILLION + time.tv_nsec;
}

static PHASE void spin_until(long long end)
{
	while (now() < end) {
		for (int i = 0; i < 2000; i++)
			asm volatile("");
	}
}

static void cycle(long long period, long long busy)
{
	close(creat("ready", 0644));
	for (long long next = now();;) {
		spin_until(next + busy);
		next += period;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ next / BILLION, next % BILLION }, NULL);
	}
}

static PHASE void sleep_on_pipe(int ms)
{
	int ends[2];

	check(!pipe(ends) && !poll(&(struct pollfd){ ends[0], POLLIN }, 1, ms));
}

static PHASE void sleep_on_mutex(int ms)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	long long end = now() + ms * 1000000LL;

	pthread_mutex_lock(&mutex);
	check(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC,
				      &(struct timespec){ end / BILLION, end % BILLION }));
}

struct life {
	int phase_ms, tid;
	long long length;
};

static void *phases(void *arg)
{
	long long start = now();
	struct life *life = arg;
	int ms = life->phase_ms;

	life->tid = gettid();
	prctl(PR_SET_NAME, "phases");
	usleep(ms * 1000);
	sleep_on_pipe(ms);
	spin_until(now() + ms * 1000000LL);
	sleep_on_mutex(ms);
	life->length = now() - start;
	return NULL;
}

/* The thread does not print, because that would take time that it has not counted. */
static int live(int phase_ms)
{
	struct life life = { .phase_ms = phase_ms };
	pthread_t thread;

	check(!pthread_create(&thread, NULL, phases, &life) && !pthread_join(thread, NULL));
	printf("%d %lld\n", life.tid, life.length);
	return 0;
}

static void *rest(void *unused)
{
	prctl(PR_SET_NAME, "resting");
	stay();
}

static void *spin(void *unused)
{
	prctl(PR_SET_NAME, "busy");
	for (;;)
		spin_until(now() + BILLION);
	return NULL;
}

static void pool(int resting, int busy)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 2 * PTHREAD_STACK_MIN);
	for (int i = 0; i < resting + busy; i++)
		check(!pthread_create(&thread, &attr, i < resting ? rest : spin, NULL));
	ready();
}

static PHASE void first_wait(long us)
{
	usleep(us);
	asm volatile("");
}

static PHASE void first_work(long us)
{
	spin_until(now() + us * 1000);
	asm volatile("");
}

static PHASE void second_work(long us)
{
	spin_until(now() + us * 1000);
	asm volatile("");
}

static PHASE void second_wait(long us)
{
	usleep(us);
	asm volatile("");
}

static void *request(void *us)
{
	prctl(PR_SET_NAME, "request");
	first_wait((long)us);
	first_work((long)us);
	second_work((long)us);
	second_wait((long)us);
	return NULL;
}

static int requests(long us, int count)
{
	pthread_t thread;

	while (count--)
		check(!pthread_create(&thread, NULL, request, (void *)us) &&
		      !pthread_join(thread, NULL));
	return 0;
}

/* Prints the time that passed in the bursts, which includes whatever interrupted them. */
static int calls(int load, int bursts)
{
	long long sum = 0;

	for (int i = 0; i < bursts; i++) {
		long long start = now(), took;

		for (int call = 0; call < 80; call++) {
			getppid();
			for (int turn = 0; turn < 6000; turn++)
				asm volatile("");
		}

		took = now() - start;
		sum += took;
		if (load < 100)
			usleep(took * (100 - load) / load / 1000);
	}

	printf("%lld\n", sum);
	return 0;
}

static PHASE void descend(int levels, long us)
{
	if (levels)
		descend(levels - 1, us);
	else
		second_work(us);
	asm volatile("");
}

static int depths(long us)
{
	first_work(us);
	descend(100, us);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "cycle"))
		cycle(atol(argv[2]) * 1000LL, atol(argv[3]) * 1000LL);
	else if (argc == 4 && !strcmp(argv[1], "pool"))
		pool(atoi(argv[2]), atoi(argv[3]));
	else if (argc == 3 && !strcmp(argv[1], "phases"))
		return live(atoi(argv[2]));
	else if (argc == 4 && !strcmp(argv[1], "requests"))
		return requests(atol(argv[2]), atoi(argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "calls"))
		return calls(atoi(argv[2]), atoi(argv[3]));
	else if (argc == 3 && !strcmp(argv[1], "depths"))
		return depths(atol(argv[2]) * 1000);

	errx(2, "usage: duty cycle|phases|pool|requests|calls|depths NUMBER...");
}
