// SPDX-License-Identifier: GPL-2.0
/*
 * The processes that look at files for perf record.
 *
 * A file system may never answer, and not even SIGKILL ends every such wait. A thread that
 * is caught in one would keep perf from exiting. Each worker serves one device at a time,
 * so a dead mount takes one of them, and holds up no other file.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store.h"
#include "util/helper.h"
#include "util/periodic.h"
#include "util/rlimit.h"
#include "util/stuck-task.h"
#include "util/util.h"
#include "workers.h"

/* For this long a worker may not run at all, with looks to do and without. */
#define STUCK_NS	(2 * NSEC_PER_SEC)
#define IDLE_NS		(10 * NSEC_PER_SEC)
/* All maps of JITs go to one worker, which has their folders open. */
#define JIT_DEVICE	UINT64_MAX
/* For a look without a path, which only asks whether the cache answers. */
#define CACHE_DEVICE	(UINT64_MAX - 1)

#define for_each_worker(workers, worker) \
	for (worker = (workers)->all; worker < (workers)->all + MAX_WORKERS; worker++)

static ssize_t send_look(int fd, const struct look *look, int flags)
{
	return send(fd, look, offsetof(struct look, path) + strlen(look->path) + 1,
		    flags | MSG_NOSIGNAL);
}

/* perf waits knows this by its name. */
static noinline void __noreturn names_worker__run(const struct look_setup *setup, int fd)
{
	enum rlimit_action action = NO_CHANGE;
	struct look look;

	/* Whoever reads perf's output waits until nobody has that open. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(fd, STDIN_FILENO);
	syscall(__NR_close_range, STDOUT_FILENO, ~0U, 0);
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);

	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	rlimit__increase_nofile(&action);
	umask(0077);
	store__sweep();
	if (chdir("/"))
		_exit(1);

	while (recv(STDIN_FILENO, &look, sizeof(look), 0) > 0) {
		if (!look.path[0])
			statvfs(buildid_dir, &(struct statvfs){});
		else if (look.jit)
			look__at_jit_map(setup, &look);
		else
			look__at_program(setup, &look);
		send_look(STDIN_FILENO, &look, 0);
		look__await(STDIN_FILENO);
	}

	_exit(0);
}

static bool start(struct workers *workers, struct worker *worker)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		workers->start_error = -errno;
		return false;
	}

	pid = helper__fork(workers->session);
	if (!pid)
		names_worker__run(&workers->setup, ends[1]);

	workers->start_error = pid < 0 ? -errno : 0;
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*worker = (struct worker){ .pid = pid, .fd = ends[0] };
	return pid > 0;
}

/* Time in which perf itself did not run says nothing, since the worker may not have either. */
static void check_progress(struct workers *workers, struct worker *worker)
{
	u64 now = clock__ns(CLOCK_MONOTONIC), cpu;
	clockid_t clock;

	cpu = clock_getcpuclockid(worker->pid, &clock) ? worker->cpu : clock__ns(clock);
	if (cpu != worker->cpu || stuck_task__is_runnable(worker->pid))
		worker->still = 0;
	else
		worker->still += min_t(u64, now - worker->checked_at, STUCK_NS / 10);

	workers->cpu += cpu - worker->cpu;
	worker->cpu = cpu;
	worker->checked_at = now;
	worker->fresh = false;
}

bool worker__is_stuck(const struct worker *worker)
{
	return worker->looks && worker->still > STUCK_NS;
}

bool workers__are_busy(const struct workers *workers)
{
	const struct worker *worker;

	for_each_worker(workers, worker) {
		if (worker->looks && !worker__is_stuck(worker))
			return true;
	}

	return false;
}

static void stop(struct worker *worker, bool wait)
{
	kill(worker->pid, SIGKILL);
	close(worker->fd);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, wait ? 0 : WNOHANG));
	*worker = (struct worker){};
}

/* A look does not queue behind a long copy, but it does behind a worker that may be stuck. */
static struct worker *choose(struct workers *workers, u64 device)
{
	struct worker *worker, *idle = NULL, *unused = NULL;

	for_each_worker(workers, worker) {
		if (!worker->pid)
			unused = worker;
		else if (worker->device == device && (device == JIT_DEVICE || worker->fresh ||
						      (worker->looks && worker->still)))
			return worker;
		else if (!worker->looks && worker->device != JIT_DEVICE)
			idle = worker;
	}

	return idle ?: unused && start(workers, unused) ? unused : NULL;
}

/* Returns NULL if no worker can take it now. */
struct worker *workers__give(struct workers *workers, const struct look *look)
{
	u64 device = !look->path[0] ? CACHE_DEVICE :
		     look->jit ? JIT_DEVICE : (u64)look->id.maj << 32 | look->id.min;
	struct worker *worker = choose(workers, device);

	if (!worker || send_look(worker->fd, look, MSG_DONTWAIT) < 0)
		return NULL;

	if (!worker->looks++) {
		worker->device = device;
		worker->fresh = true;
		worker->still = 0;
		worker->checked_at = clock__ns(CLOCK_MONOTONIC);
	}
	return worker;
}

/* Returns false if the worker has died. */
static bool take_answers(struct workers *workers, struct worker *worker, answer_fn answer)
{
	struct look look;
	ssize_t size;

	while ((size = recv(worker->fd, &look, sizeof(look), MSG_DONTWAIT)) > 0) {
		worker->looks--;
		if (look.path[0])
			answer(workers, worker, &look);
	}

	return size && errno == EAGAIN;
}

/* Waits for the first answer as poll() does for @timeout. */
void workers__collect(struct workers *workers, answer_fn answer, int timeout)
{
	struct pollfd fds[MAX_WORKERS];
	struct worker *worker;

	for (int i = 0; i < MAX_WORKERS; i++) {
		fds[i].fd = workers->all[i].pid ? workers->all[i].fd : -1;
		fds[i].events = POLLIN;
		fds[i].revents = 0;
	}
	poll(fds, MAX_WORKERS, timeout);

	for_each_worker(workers, worker) {
		bool ready = fds[worker - workers->all].revents;

		if (worker->looks && worker->fd >= 0)
			check_progress(workers, worker);
		if (ready && !take_answers(workers, worker, answer)) {
			answer(workers, worker, NULL);
			stop(worker, true);
		} else if (worker->pid && !worker->looks && worker->device != JIT_DEVICE &&
			   clock__ns(CLOCK_MONOTONIC) - worker->checked_at > IDLE_NS) {
			stop(worker, true);
		}
	}
}

/* Once none is busy. Whoever is stuck may be so in the cache, which perf must then keep out of. */
bool workers__cache_answers(struct workers *workers, answer_fn answer)
{
	static const struct look nothing;
	struct worker *worker;
	bool any_stuck = false;

	for_each_worker(workers, worker)
		any_stuck |= worker__is_stuck(worker);
	if (!any_stuck)
		return true;

	worker = workers__give(workers, &nothing);
	while (workers__are_busy(workers))
		workers__collect(workers, answer, STUCK_NS / 10 / NSEC_PER_MSEC);
	return worker && !worker->looks;
}

/* In a child of perf. Those that are stuck stay listed, so that no other joins them. */
void workers__disown(struct workers *workers, answer_fn answer)
{
	struct worker *worker;

	for_each_worker(workers, worker) {
		if (!worker->pid)
			continue;

		close(worker->fd);
		if (worker__is_stuck(worker)) {
			worker->fd = -1;
		} else {
			answer(workers, worker, NULL);
			*worker = (struct worker){};
		}
	}
}

void workers__exit(struct workers *workers)
{
	struct worker *worker;

	for_each_worker(workers, worker) {
		if (worker->pid && worker->fd >= 0)
			stop(worker, !worker->looks);
	}
}
