// SPDX-License-Identifier: GPL-2.0
/*
 * Four threads queue on a lock that a fifth keeps while it computes. For musl.
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

static void *look_up(void *arg)
{
	prctl(PR_SET_NAME, "worker");
	do {
		pthread_mutex_lock(&index_lock);
		pthread_mutex_unlock(&index_lock);
	} while (!usleep(200));
	return arg;
}

static void *compact(void *arg)
{
	prctl(PR_SET_NAME, "compactor");
	do {
		pthread_mutex_lock(&index_lock);
		for (int i = 0; i < 30000000; i++)
			asm("");
		pthread_mutex_unlock(&index_lock);
	} while (!usleep(1000));
	return arg;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 5; i++)
		pthread_create(&thread, NULL, i ? look_up : compact, NULL);
	return pthread_join(thread, NULL);
}
