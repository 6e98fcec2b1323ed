// SPDX-License-Identifier: GPL-2.0
/*
 * Finishing a switched file in a process of its own.
 *
 * Finding its build ids means reading it back. perf would not drain its rings
 * meanwhile, and would keep every thread and mapping that it met for good.
 * The file has a hidden name until it is whole.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/time64.h>

#include "finisher.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "util/vdso.h"

/* SIGCHLD can come just before perf goes to sleep. */
#define LONGEST_SLEEP_MS	100

/* For the handler of SIGCHLD. They change only while it is blocked. */
static bool ever_forked;
static pid_t workload;

/* A stamp is good for a hundredth of a second, and two files may end within one. */
static char *unused_name(const char *path)
{
	char stamp[] = "YYYYmmddHHMMSSff", *name;

	while (!fetch_current_timestamp(stamp, sizeof(stamp)) &&
	       asprintf(&name, "%s.%s", path, stamp) >= 0) {
		if (access(name, F_OK))
			return name;

		free(name);
		usleep(USEC_PER_MSEC);
	}

	return NULL;
}

static char *hidden_name(const char *name)
{
	const char *slash = strrchr(name, '/');
	int folder = slash ? slash + 1 - name : 0;
	char *hidden;

	return asprintf(&hidden, "%.*s.%s", folder, name, name + folder) < 0 ? NULL : hidden;
}

static int finish_and_rename(struct finisher *finisher, const char *from, const char *name)
{
	int fd = perf_data__fd(finisher->session->data);
	off_t end = lseek(fd, 0, SEEK_CUR);
	int err = finisher->finish(finisher);

	/* Without half-written features, it reads like the file of a perf that was killed. */
	if (err) {
		pr_err("Cannot finish %s: %m. Its samples can still be read.\n", name);
		if (ftruncate(fd, end))
			pr_debug("Cannot cut %s short: %m\n", name);
	}

	if (rename(from, name))
		pr_warning("Failed to rename %s to %s\n", from, name);
	if (!quiet)
		fprintf(stderr, "[ perf record: Dump %s ]\n", name);
	return err;
}

/* The side-band thread must not be in the middle of adding a BPF program. */
static pid_t fork_at_rest(struct perf_env *env __maybe_unused)
{
	pid_t pid;

#ifdef HAVE_LIBBPF_SUPPORT
	down_read(&env->bpf_progs.lock);
	pid = fork();
	up_read(&env->bpf_progs.lock);
#else
	pid = fork();
#endif
	return pid;
}

/* Does not return. A copy of the vdso that perf had before the fork is still perf's to delete. */
static void finish_aside(struct finisher *finisher, const char *from, const char *name)
{
	struct machine *host = &finisher->session->machines.host;
	bool inherited = host->vdso_info;
	int err = finish_and_rename(finisher, from, name);

	if (!inherited)
		machine__exit_vdso(host);
	_exit(!!err);
}

static int fork_finisher(struct finisher *finisher, const char *from, const char *name)
{
	sigset_t all, old;
	pid_t pid;

	/* What stops perf must not stop this. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = fork_at_rest(&finisher->session->header.env);
	if (!pid)
		finish_aside(finisher, from, name);

	ever_forked = true;
	workload = evlist__workload_pid(finisher->session->evlist);
	finisher->pid = max(pid, 0);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (pid > 0)
		return 0;

	pr_warning("Cannot start a process to finish %s: %m. Its samples can still be read.\n",
		   name);
	return rename(from, name);
}

/*
 * Gives the file its last name, which is left in @name, and opens the next unless
 * @at_exit. The file before has to be finished. Returns the descriptor, or an error.
 */
int finisher__switch(struct finisher *finisher, bool at_exit, char **name)
{
	struct perf_data *data = finisher->session->data;
	char *hidden;
	int err;

	*name = unused_name(data->path);
	if (!*name)
		return -ENOMEM;
	if (at_exit)
		return finish_and_rename(finisher, data->path, *name) ? -EIO : perf_data__fd(data);

	hidden = hidden_name(*name);
	if (!hidden)
		return -ENOMEM;

	/* Somebody may have taken the file away. The recording can still go on. */
	if (rename(data->path, hidden))
		pr_warning("Failed to rename %s to %s\n", data->path, hidden);
	err = fork_finisher(finisher, hidden, *name);
	free(hidden);
	if (err)
		return -errno;

	perf_data__close(data);
	return perf_data__open(data) ?: perf_data__fd(data);
}

/* Returns the CPU time of a process that has ended, or else 0. */
u64 finisher__reap(struct finisher *finisher, bool wait)
{
	struct rusage usage = {};

	if (!finisher->pid ||
	    !TEMP_FAILURE_RETRY(wait4(finisher->pid, NULL, wait ? 0 : WNOHANG, &usage)))
		return 0;

	finisher->pid = 0;
	return (u64)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NSEC_PER_SEC +
	       (u64)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NSEC_PER_USEC;
}

int finisher__timeout(const struct finisher *finisher, int timeout)
{
	return finisher->pid && (timeout < 0 || timeout > LONGEST_SLEEP_MS) ? LONGEST_SLEEP_MS :
									      timeout;
}

/* Two signals can arrive as one, so it is the workload that is looked at. */
bool finisher__sent_sigchld(void)
{
	siginfo_t info = {};
	int saved = errno;

	if (workload > 0)
		waitid(P_PID, workload, &info, WEXITED | WNOHANG | WNOWAIT);
	errno = saved;
	return ever_forked && !info.si_pid;
}
