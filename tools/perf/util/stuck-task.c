// SPDX-License-Identifier: GPL-2.0
/*
 * Not getting caught by a task that is stuck with one of its locks held.
 *
 * Much of /proc/<pid> waits for exec_update_lock or mmap_lock, and only SIGKILL
 * ends that wait. So a thread tries first, and is left behind if it hangs.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

#include "../perf-sys.h"
#include "debug.h"
#include "printable.h"
#include "proc-pid.h"
#include "stuck-task.h"

/* Long enough for a huge fork. Each stuck task halves it, so that many cost little. */
#define PATIENCE_MS	512
#define SLICE_MS	4
#define MAX_WARNINGS	10

struct scout {
	struct list_head node;
	pthread_t thread;
	pid_t pid, tid;
	bool maps;
};

/* The scouts that were left behind. */
static LIST_HEAD(caught);
static int patience_ms = PATIENCE_MS;
static pthread_mutex_t caught_lock = PTHREAD_MUTEX_INITIALIZER;

/* Reads the start of a file in /proc/@pid; @text is empty if that fails. */
static void read_proc(pid_t pid, const char *file, char *text, size_t size)
{
	char path[64];
	ssize_t len;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", proc_pid(pid), file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	len = fd < 0 ? 0 : read(fd, text, size - 1);
	text[len > 0 ? len : 0] = '\0';
	close(fd);
}

static void *scout__run(void *arg)
{
	struct scout *scout = arg;
	char path[64], target[64];

	/* A process whose threads share a working directory cannot enter a mount namespace. */
	unshare(CLONE_FS);
	__atomic_store_n(&scout->tid, syscall(__NR_gettid), __ATOMIC_RELAXED);

	snprintf(path, sizeof(path), "/proc/%d/root", proc_pid(scout->pid));
	if (scout->maps)
		read_proc(scout->pid, "maps", target, sizeof(target));
	else if (readlink(path, target, sizeof(target)) < 0)
		pr_debug4("%s: %m\n", path);
	return NULL;
}

bool stuck_task__is_runnable(pid_t tid)
{
	char state[2];

	proc_status(tid, "State:", state, sizeof(state));
	return state[0] == 'R';
}

/* On a busy machine, a scout may be late only because it has not been run. */
static bool scout__is_runnable(struct scout *scout)
{
	pid_t tid = __atomic_load_n(&scout->tid, __ATOMIC_RELAXED);

	return !tid || stuck_task__is_runnable(tid);
}

static bool scout__comes_back(struct scout *scout, int ms)
{
	struct timespec until;

	while (ms > 0) {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += SLICE_MS * NSEC_PER_MSEC;
		until.tv_sec += until.tv_nsec / NSEC_PER_SEC;
		until.tv_nsec %= NSEC_PER_SEC;
		if (!pthread_timedjoin_np(scout->thread, NULL, &until))
			return true;
		if (!scout__is_runnable(scout))
			ms -= SLICE_MS;
	}

	return false;
}

/* Returns how long a new scout may take, or 0 if the last one has still not come back. */
static int patience_for(pid_t pid, bool maps)
{
	struct scout *scout, *next;
	int ms;

	pthread_mutex_lock(&caught_lock);
	ms = patience_ms;
	list_for_each_entry_safe(scout, next, &caught, node) {
		if (scout->pid != pid || (scout->maps && !maps))
			continue;

		if (pthread_tryjoin_np(scout->thread, NULL)) {
			ms = 0;
		} else {
			list_del(&scout->node);
			free(scout);
		}
	}
	pthread_mutex_unlock(&caught_lock);

	return ms;
}

/* A child has none of its parent's threads. */
static void forget_scouts(void)
{
	INIT_LIST_HEAD(&caught);
	pthread_mutex_init(&caught_lock, NULL);
}

static bool blocks(pid_t pid, bool maps)
{
	int err, ms = patience_for(pid, maps);
	struct scout *scout;
	sigset_t all, old;

	if (!ms)
		return true;

	scout = pid > 0 && pid != getpid() ? calloc(1, sizeof(*scout)) : NULL;
	if (!scout)
		return false;

	scout->pid = pid;
	scout->maps = maps;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&scout->thread, NULL, scout__run, scout);
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	if (err || scout__comes_back(scout, ms)) {
		free(scout);
		return false;
	}

	pthread_mutex_lock(&caught_lock);
	if (patience_ms == PATIENCE_MS)
		pthread_atfork(NULL, NULL, forget_scouts);
	list_add(&scout->node, &caught);
	patience_ms = max(patience_ms / 2, 2 * SLICE_MS);
	pthread_mutex_unlock(&caught_lock);
	return true;
}

bool stuck_task__blocks_links(pid_t pid)
{
	/* Each thread of a process asks in turn, so an answer serves until the next tick. */
	static __thread struct timespec when;
	static __thread pid_t fine;
	struct timespec now;
	char path[64];

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	if (pid == fine && !memcmp(&now, &when, sizeof(now)))
		return false;

	/* Most processes in a recording are long gone. */
	snprintf(path, sizeof(path), "/proc/%d", proc_pid(pid));
	if (!access(path, F_OK) && blocks(pid, false))
		return true;

	fine = pid;
	when = now;
	return false;
}

bool stuck_task__blocks_maps(pid_t pid)
{
	return blocks(pid, true);
}

void stuck_task__warn_no_maps(pid_t pid, const char *why)
{
	static unsigned int warnings;
	unsigned int nr = __atomic_add_fetch(&warnings, 1, __ATOMIC_RELAXED);
	char comm[64];

	read_proc(pid, "comm", comm, sizeof(comm));
	if (comm[0])
		comm[strlen(comm) - 1] = '\0';

	if (nr <= MAX_WARNINGS || verbose > 0)
		pr_warning("The maps of process %d (%s) are missing, so its user code has no names: %s.\n",
			   pid, printable_comm(comm), why);
	else if (nr == MAX_WARNINGS + 1)
		pr_warning("The maps of more processes are missing, which -v lists.\n");
}

static void interrupt(int signal __maybe_unused)
{
}

/* Interrupts this thread's system call after @ms; never, if that is 0. */
static void set_alarm(long ms)
{
	static __thread timer_t timer;
	static __thread pid_t owner;
	struct itimerspec when = { .it_value.tv_nsec = ms * NSEC_PER_MSEC };

	/* A fork inherits the variables, but not the timer. */
	if (ms && owner != getpid()) {
		struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };
		struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID };

		event.sigev_signo = SIGRTMAX;
		event._sigev_un._tid = syscall(__NR_gettid);
		sigaction(SIGRTMAX, &action, NULL);
		owner = timer_create(CLOCK_MONOTONIC, &event, &timer) ? 0 : getpid();
	}

	if (owner)
		timer_settime(timer, 0, &when, NULL);
}

/* perf_event_open() waits for exec_update_lock too. A task that keeps it counts as gone. */
int stuck_task__open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			   unsigned long flags)
{
	int fd = -1, err = EINTR;

	if (pid <= 0 || flags & PERF_FLAG_PID_CGROUP)
		return sys_perf_event_open(attr, pid, cpu, group_fd, flags);

	/* The first interruption may be by some other signal. */
	for (int tries = 0; fd < 0 && err == EINTR && tries < 2; tries++) {
		set_alarm(PATIENCE_MS);
		fd = sys_perf_event_open(attr, pid, cpu, group_fd, flags);
		err = errno;
		set_alarm(0);
	}

	if (fd < 0 && err == EINTR) {
		pr_warning("Task %d is stuck in the middle of an exec, so no event can be opened on it.\n",
			   pid);
		err = ESRCH;
	}

	errno = err;
	return fd;
}
