// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that wait for locks in memory, for the tests of perf waits.
 *
 *   lock_waiters owners     each kind of lock, with an owner that is idle or gone
 *   lock_waiters ownerless  waits that have no owner, some made to look as if they had
 *   lock_waiters cycles     deadlocks, and cycles that are none
 *   lock_waiters containers locks that processes in several pid namespaces share
 *   lock_waiters refused    deadlocks on PI mutexes, which the kernel refuses to complete
 *   lock_waiters jailed     a waiter in a mount namespace and a chroot
 *   lock_waiters ring N     one deadlock of N threads
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "waiters.h"

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, abandoned = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* Its name would demangle as "unsigned long". */
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static pthread_rwlock_t only_read = PTHREAD_RWLOCK_INITIALIZER;
/* Its lock is so far into .bss that it is not in the mapping of the file. */
static struct { char before[0x20000]; pthread_mutex_t lock; } far;

static pthread_mutex_t *new_mutex(int (*set)(pthread_mutexattr_t *, int), int value)
{
	pthread_mutex_t *mutex = shared_memory(sizeof(*mutex));
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	check(!set(&attr, value) && !pthread_mutex_init(mutex, &attr));
	return mutex;
}

static struct timespec *tomorrow(void)
{
	static struct timespec when;

	when.tv_sec = time(NULL) + 86400;
	return &when;
}

static void lock(void *mutex)
{
	check(!pthread_mutex_lock(mutex));
}

static void lock_twice(void *mutex)
{
	lock(mutex);
	lock(mutex);
}

static void lock_for_a_day(void *mutex)
{
	check(!pthread_mutex_timedlock(mutex, tomorrow()));
}

static void *lock_and_end(void *mutex)
{
	lock(mutex);
	return NULL;
}

static void read_lock(void *rwlock)
{
	check(!pthread_rwlock_rdlock(rwlock));
}

static void write_lock(void *rwlock)
{
	check(!pthread_rwlock_wrlock(rwlock));
}

static void join(void *waiter)
{
	check(!pthread_join(((struct waiter *)waiter)->thread, NULL));
}

static void lock_stream(void *stream)
{
	flockfile(stream);
}

static void lock_with_priority(void *mutex)
{
	check(!pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }));
	lock(mutex);
}

static void owners(void)
{
	pthread_mutex_t *ceiling = new_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_PROTECT);
	pthread_mutex_t *robust = new_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_t *pi = new_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
	pthread_mutex_t *shared = new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	pthread_t ended;

	if (in_process("has-shared")) {
		lock(shared);
		stay();
	}
	if (in_process("shared")) {
		lock(shared);
		stay();
	}

	thread("join", join, thread("has-plain", lock, &plain));
	thread("plain", lock, &plain);
	thread("timed", lock_for_a_day, &plain);
	thread("has-far", lock, &far.lock);
	thread("far", lock, &far.lock);
	thread("has-recursive", lock_twice, &recursive);
	thread("recursive", lock, &recursive);
	thread("has-robust", lock, robust);
	thread("robust", lock, robust);
	thread("has-pi", lock, pi);
	thread("pi", lock, pi);
	thread("has-ceiling", lock_with_priority, ceiling);
	thread("ceiling", lock_with_priority, ceiling);
	thread("has-stream", lock_stream, stdin);
	thread("stream", lock_stream, stdin);
	lock(&m);
	pthread_mutex_unlock(&m);
	pthread_mutex_unlock(&m);
	thread("has-misused", lock, &m);
	thread("misused", lock, &m);
	thread("has-written", write_lock, &written);
	thread("reader", read_lock, &written);
	thread("writer", write_lock, &written);
	thread("has-read", read_lock, &only_read);
	thread("after-readers", write_lock, &only_read);

	check(!pthread_create(&ended, NULL, lock_and_end, &abandoned));
	check(!pthread_join(ended, NULL));
	thread("abandoned", lock, &abandoned);
	if (in_process("forked")) {
		lock(&plain);
		stay();
	}
}

static void wait_for_condition(void *unused)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	lock(&mutex);
	for (;;)
		pthread_cond_wait(&never, &mutex);
}

static void wait_for_semaphore(void *semaphore)
{
	check(!sem_wait(semaphore));
}

static void wait_as_mutex_does(void *word)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static void wait_as_rust_does(void *word)
{
	syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, 2, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void nap(void *unused)
{
	sleep(86400);
}

static void ownerless(void)
{
	/* All that a mutex of this thread's would have in it. */
	static _Alignas(8) int likeness[10] = { 2, 0, 0, 1 };
	static sem_t empty, other;

	likeness[2] = getpid();
	sem_init(&empty, 0, 0);
	sem_init(&other, 0, 0);
	for (int i = 0; i < 20; i++)
		thread("condition", wait_for_condition, NULL);
	thread("semaphore", wait_for_semaphore, &empty);
	thread("likeness", wait_as_mutex_does, likeness);
	thread("rust", wait_as_rust_does, likeness);
	thread("other", wait_for_semaphore, &other);
	thread("other", wait_for_semaphore, &other);
	thread("nap", nap, NULL);
}

struct step {
	pthread_mutex_t own;
	struct step *next;
	void (*take)(void *mutex);
	sem_t go, went;
};

static void hold_and_take(void *arg)
{
	struct step *step = arg;

	lock(&step->own);
	sem_wait(&step->go);
	sem_post(&step->went);
	step->take(&step->next->own);
}

/* Each holds its own lock and wants the next one's, the last of them by @last_take. */
static struct step *ring(const char *name, int nr, void (*last_take)(void *mutex),
			 const pthread_mutex_t *like)
{
	struct step *steps = calloc(nr, sizeof(*steps));
	struct waiter **waiters = calloc(nr, sizeof(*waiters));

	for (int i = 0; i < nr; i++) {
		steps[i].own = *like;
		steps[i].next = &steps[(i + 1) % nr];
		steps[i].take = i == nr - 1 ? last_take : lock;
		sem_init(&steps[i].go, 0, 0);
		sem_init(&steps[i].went, 0, 0);
		waiters[i] = thread(name, hold_and_take, &steps[i]);
	}

	for (int i = 0; i < nr; i++) {
		sem_post(&steps[i].go);
		sem_wait(&steps[i].went);
		await_waiter(waiters[i]);
	}

	return steps;
}

static void cycles(void)
{
	struct step *three = ring("three", 3, lock, &m);

	thread("second-behind", join, thread("behind", lock, &three->own));
	thread("self", lock_twice, &plain);
	ring("timed-cycle", 2, lock_for_a_day, &m);
}

static void refused(void)
{
	pthread_mutex_t *pi = new_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);

	ring("three", 3, lock, pi);
	thread("self", lock_twice, pi);
}

/* The first two have the id 1, and the third's threads 2 and 3. */
static void containers(void)
{
	pthread_mutex_t *first = new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_t *third = new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	struct waiter *last = shared_memory(sizeof(*last));

	if (in_process_of(fork_into_namespace, "has-first")) {
		lock(first);
		stay();
	}
	if (in_process_of(fork_into_namespace, "same-id"))
		lock(first);
	if (in_process_of(fork_into_namespace, "threads")) {
		thread("bystander", nap, NULL);
		thread("has-third", lock, third);
		last->name = "threads";
		announce(last);
		stay();
	}

	await_waiter(last);
	if (in_process_of(fork_into_namespace, "no-such-id"))
		lock(third);
}

/* As a daemon does, once its libraries are loaded. */
static void jailed(void)
{
	int here = open(".", O_PATH);

	mkdir("jail", 0755);
	check(!unshare(CLONE_NEWNS) && !chroot("jail") && !fchdir(here));
	lock(&plain);
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "jailed");
		lock(&plain);
	}
	usleep(100000);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "ring"))
		ring("ring", atoi(argv[2]), lock, &m);
	else if (argc == 2 && !strcmp(argv[1], "owners"))
		owners();
	else if (argc == 2 && !strcmp(argv[1], "ownerless"))
		ownerless();
	else if (argc == 2 && !strcmp(argv[1], "cycles"))
		cycles();
	else if (argc == 2 && !strcmp(argv[1], "refused"))
		refused();
	else if (argc == 2 && !strcmp(argv[1], "containers"))
		containers();
	else if (argc == 2 && !strcmp(argv[1], "jailed"))
		jailed();
	else
		errx(2, "usage: lock_waiters SCENE, as the top of its source lists them");
	ready();
}
