/* SPDX-License-Identifier: GPL-2.0 */
/* For programs that set up named threads and processes, each in a known wait. */
#ifndef SELFTESTS_PERF_EVENTS_WAITERS_H
#define SELFTESTS_PERF_EVENTS_WAITERS_H

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define check(condition)					\
	do {							\
		if (!(condition))				\
			err(1, "line %d", __LINE__);		\
	} while (0)

struct waiter {
	const char *name;
	void (*wait)(void *arg);
	void *arg;
	pthread_t thread;
	/* Its folder in /proc, which may have other ids than it has. */
	char folder[64];
	bool started;
};

static inline void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED);
	return memory;
}

static inline void _Noreturn stay(void)
{
	for (;;)
		pause();
}

static inline void announce(struct waiter *waiter)
{
	prctl(PR_SET_NAME, waiter->name);
	check(readlink("/proc/thread-self", waiter->folder, sizeof(waiter->folder) - 1) > 0);
	__atomic_store_n(&waiter->started, true, __ATOMIC_RELEASE);
}

/* Until it has been asleep for a few looks in a row, as it may sleep briefly on its way. */
static inline void await_waiter(struct waiter *waiter)
{
	char path[128], text[512];

	while (!__atomic_load_n(&waiter->started, __ATOMIC_ACQUIRE))
		usleep(1000);

	snprintf(path, sizeof(path), "/proc/%s/stat", waiter->folder);
	for (int asleep = 0; asleep < 3; usleep(2000)) {
		int fd = open(path, O_RDONLY);

		memset(text, 0, sizeof(text));
		check(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
		asleep = strrchr(text, ')')[2] == 'R' ? 0 : asleep + 1;
	}
}

static inline void *run_waiter(void *arg)
{
	struct waiter *waiter = arg;

	announce(waiter);
	waiter->wait(waiter->arg);
	stay();
}

static inline struct waiter *thread(const char *name, void (*wait)(void *arg), void *arg)
{
	struct waiter *waiter = shared_memory(sizeof(*waiter));

	*waiter = (struct waiter){ name, wait, arg };
	check(!pthread_create(&waiter->thread, NULL, run_waiter, waiter));
	await_waiter(waiter);
	return waiter;
}

/* The child is the first process of a pid namespace, and the parent's later children are not. */
static inline pid_t fork_into_namespace(void)
{
	int own = open("/proc/self/ns/pid", O_RDONLY);
	pid_t pid;

	check(!unshare(CLONE_NEWPID));
	pid = fork();
	check(!pid || !setns(own, CLONE_NEWPID));
	close(own);
	return pid;
}

/* True in a new process, which dies with this one. False here, once that is asleep. */
static inline bool in_process_of(pid_t (*start)(void), const char *name)
{
	struct waiter *waiter = shared_memory(sizeof(*waiter));

	waiter->name = name;
	if (start()) {
		await_waiter(waiter);
		return false;
	}

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	announce(waiter);
	return true;
}

static inline bool in_process(const char *name)
{
	return in_process_of(fork, name);
}

/* Makes the file "ready", and keeps the scene as it is. */
static inline void _Noreturn ready(void)
{
	close(creat("ready", 0644));
	stay();
}

#endif /* SELFTESTS_PERF_EVENTS_WAITERS_H */
