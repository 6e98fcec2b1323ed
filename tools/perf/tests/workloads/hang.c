// SPDX-License-Identifier: GPL-2.0
/*
 * perf test -w hang [convoy]
 *
 * A service that is hung for good: two threads each hold the lock that the other
 * wants, a third reads a pipe that nobody writes to, and the first waits for them.
 * With "convoy" it is slow instead: one thread sleeps with a lock that four others want.
 */
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/compiler.h>

#include "../tests.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;
static int requests[2];

static void *hang_debit(void *arg)
{
	prctl(PR_SET_NAME, "debit");
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&journal);
	return arg;
}

static void *hang_audit(void *arg)
{
	prctl(PR_SET_NAME, "audit");
	pthread_mutex_lock(&journal);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&accounts);
	return arg;
}

static long hang_read_byte(void)
{
	char byte;

#ifdef __s390x__
	/* The back chain ends in a C library function that has a frame, as read() does. */
	return syscall(__NR_read, requests[0], &byte, 1);
#else
	return read(requests[0], &byte, 1);
#endif
}

static void hang_next_request(void)
{
	hang_read_byte();
}

static void *hang_serve(void *arg)
{
	prctl(PR_SET_NAME, "reader");
	hang_next_request();
	return arg;
}

static void *hang_compact(void *arg)
{
	prctl(PR_SET_NAME, "compactor");
	do {
		pthread_mutex_lock(&journal);
		usleep(50000);
		pthread_mutex_unlock(&journal);
	} while (!usleep(1000));
	return arg;
}

static void *hang_look_up(void *arg)
{
	prctl(PR_SET_NAME, "worker");
	do {
		pthread_mutex_lock(&journal);
		pthread_mutex_unlock(&journal);
	} while (!usleep(200));
	return arg;
}

static int hang_convoy(void)
{
	pthread_t thread;

	for (int i = 0; i < 5; i++) {
		if (pthread_create(&thread, NULL, i ? hang_look_up : hang_compact, NULL))
			return 1;
	}

	return pthread_join(thread, NULL);
}

static int hang(int argc, const char **argv)
{
	pthread_t debit, audit, reader;

	if (argc && !strcmp(argv[0], "convoy"))
		return hang_convoy();

	return pipe(requests) || pthread_barrier_init(&both_hold_one, NULL, 2) ||
	       pthread_create(&debit, NULL, hang_debit, NULL) ||
	       pthread_create(&audit, NULL, hang_audit, NULL) ||
	       pthread_create(&reader, NULL, hang_serve, NULL) || pthread_join(debit, NULL);
}

DEFINE_WORKLOAD(hang);
