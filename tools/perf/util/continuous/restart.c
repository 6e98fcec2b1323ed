// SPDX-License-Identifier: GPL-2.0
/*
 * Starting perf record --continuous again when the machine gains a CPU. A recording's CPUs are
 * fixed once its events are open, and this one may go on for months.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/compiler.h>

#include "restart.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/hotplug.h"
#include "util/record.h"
#include "util/recorder/recorder.h"

/* The process that is to start again, or 0. Helpers inherit the handler for exit(). */
static sig_atomic_t restarting;

static void cancel(int number __maybe_unused)
{
	WRITE_ONCE(restarting, 0);
}

/* This comes before the base's handler, which would end perf by its SIGINT. */
static void restart(void)
{
	char *line, **argv;
	size_t size, nr = 0;

	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	if (READ_ONCE(restarting) != getpid())
		return;

	argv = procfs__read_str("self/cmdline", &line, &size) ? NULL :
								calloc(size + 1, sizeof(*argv));
	for (size_t at = 0; argv && at < size; at += strlen(line + at) + 1)
		argv[nr++] = line + at;
	if (nr)
		execvp(argv[0], argv);

	pr_err("Cannot start again: %m\n");
	_exit(EXIT_FAILURE);
}

/* A workload or the descriptors of --control would not outlast it. */
static bool end_for_restart(int cpu)
{
	if (evlist__workload_pid(recorder.evlist) > 0 || recorder.opts->ctl_fd >= 0 ||
	    atexit(restart))
		return false;

	pr_info("CPU %d has come online, so perf starts again.\n", cpu);
	restarting = getpid();
	raise(SIGINT);
	signal(SIGINT, cancel);
	signal(SIGTERM, cancel);
	return true;
}

void continuous__restart_for_new_cpus(void)
{
	hotplug__on_new_cpu = end_for_restart;
}
