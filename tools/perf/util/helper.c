// SPDX-License-Identifier: GPL-2.0
/*
 * Children of perf record that are not its workload, so that their end is not perf's.
 */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "evlist.h"
#include "helper.h"
#include "session.h"

/* For the handler of SIGCHLD. They change only while it is blocked. */
static bool ever_forked;
static pid_t workload;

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

/* The child has all signals blocked, since what stops perf must not stop it. */
pid_t helper__fork(struct perf_session *session)
{
	sigset_t all, old;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = fork_at_rest(&session->header.env);
	if (!pid)
		return 0;

	ever_forked = true;
	workload = evlist__workload_pid(session->evlist);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return pid;
}

/* Two signals can arrive as one, so it is the workload that is looked at. */
bool helper__sent_sigchld(void)
{
	siginfo_t info = {};
	int saved = errno;

	if (workload > 0)
		waitid(P_PID, workload, &info, WEXITED | WNOHANG | WNOWAIT);
	errno = saved;
	return ever_forked && !info.si_pid;
}
