// SPDX-License-Identifier: GPL-2.0
/*
 * perf waits: what each thread waits for, and who holds it.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/blame/blame.h"
#include "util/blame/record.h"
#include "util/build-id.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/eh-frame/mode.h"
#include "util/event.h"
#include "util/printable.h"
#include "util/replay/abilities.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/util.h"

#define MAX_SECONDS	86400
/* Of threads times CPUs. Each pair takes two descriptors, and 7 KB in the kernel. */
#define MAX_PAIRS	4096

/* Sets @nr_asked to how many of its processes are the target itself. */
static int take_snapshot(struct waits *waits, const struct waits_target *target, const char *output,
			 size_t *nr_asked)
{
	struct waits_live live;
	int err = waits_live__open(&live, waits) ?: waits_live__add_target(&live, target);

	*nr_asked = waits->processes.nr;
	if (!err) {
		waits_live__finish(&live);
		err = output ? waits_live__save(&live, output) : 0;
	}

	waits_live__close(&live);
	return err;
}

/* Unless an option of perf record names the target, it starts from nothing and follows that. */
static void __noreturn record_profile(const char *path, const char *call_graph)
{
	struct blame_request *request = &blame_request;
	const char *argv[8] = { "record", "--wall-clock", "-o", path };
	bool narrow = (request->target.pids || request->target.cgroups) &&
		      request->before->threads.nr * sysconf(_SC_NPROCESSORS_ONLN) <= MAX_PAIRS;
	const char *next = request->target.pids;
	struct waits_process *process;
	struct strbuf pids = STRBUF_INIT;
	int argc = 4;

	request->has_all = !narrow && perf_event_paranoid_check(0);
	request->has_target = request->has_all || request->target.pids;
	if (request->has_all)
		strbuf_addstr(&pids, "--all-cpus");
	else if (!request->has_target)
		strbuf_addf(&pids, "--pid=%d", getppid());

	/* As perf record wants them: with commas alone, and processes only. */
	for (; !request->has_all && next && *next; next += strspn(next, "\n, ")) {
		long id = strtol(next, (char **)&next, 10);
		struct waits_thread *thread = waits__lookup(&request->before->by_tid, id);

		/* Its first thread may have exited. */
		process = thread ? thread->process : waits__lookup(&request->before->by_pid, id);
		if (process)
			strbuf_addf(&pids, "%s%u", pids.len ? "," : "--pid=", process->pid);
	}

	prctl(PR_SET_PDEATHSIG, SIGINT);
	signal(SIGHUP, SIG_IGN);
	argv[argc++] = pids.len ? pids.buf : "--pid=";
	if (call_graph)
		argv[argc++] = call_graph;
	_exit(!!cmd_record(argc, argv));
}

static pid_t recorder_pid;

static void stop_recorder(int number __maybe_unused)
{
	kill(recorder_pid, SIGINT);
}

static void on_stop_signals(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
	signal(SIGHUP, handler);
}

/* In a child, since perf record takes a process for its own. A signal ends only the recording. */
static int watch(const struct waits_target *target, u64 ns, const char *path)
{
	bool by_fp = callchain_param.record_mode == CALLCHAIN_FP;
	int status = 0, err = 0;
	struct waits before;

	if (kernel__refuses(KERNEL_WAKERS) == -EOPNOTSUPP) {
		pr_err("--for needs a kernel with CONFIG_PERF_EVENTS_WAKERS\n");
		return -EOPNOTSUPP;
	}

	waits__init(&before);
	blame_request = (struct blame_request){ .ns = ns, .target = *target, .before = &before };
	err = take_snapshot(&before, target, NULL, &blame_request.nr_asked);
	recorder_pid = err ? -1 : fork();
	if (!recorder_pid)
		record_profile(path, by_fp ? "--call-graph=fp" : NULL);

	waits__exit(&before);
	if (recorder_pid < 0 && !err)
		pr_err("Cannot start to record: %m\n");
	if (recorder_pid < 0)
		return -1;

	on_stop_signals(stop_recorder);
	waitpid(recorder_pid, &status, 0);
	on_stop_signals(SIG_IGN);
	return status ? -1 : 0;
}

/* Without -o, nothing stays behind: neither the recording nor the programs that it has saved. */
static int watch_and_read(struct blame *blame, struct waits *waits,
			  const struct waits_target *target, u64 ns, const char *output)
{
	char *folder = waits__text(waits, "%s/perf-waits-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	const char *path = output;
	int err;

	if (!output) {
		if (!mkdtemp(folder)) {
			pr_err("Cannot make %s: %m. Set TMPDIR, or give -o.\n", printable(folder));
			return -errno;
		}

		path = waits__text(waits, "%s/perf.data", folder);
		set_buildid_dir(folder);
	}

	err = watch(target, ns, path) ?: blame__read(blame, waits, path, false);
	if (!output)
		rm_rf(folder);
	on_stop_signals(SIG_DFL);
	return err;
}

static int parse_seconds(const struct option *opt, const char *text, int unset)
{
	char *unit = NULL;
	double seconds = unset ? 0 : strtod(text, &unit);

	if (unit && !strcmp(unit, "ms"))
		seconds /= MSEC_PER_SEC;
	else if (unit && (!strcmp(unit, "m") || !strcmp(unit, "min")))
		seconds *= 60;
	else if (unit && *unit && strcmp(unit, "s"))
		seconds = 0;

	if (!(seconds >= 0.1 && seconds <= MAX_SECONDS)) {
		pr_err("--for: '%s' is not a time from 0.1 to %d seconds, such as 10, 2.5s or 1m\n",
		       printable(text ?: ""), MAX_SECONDS);
		return -1;
	}

	*(u64 *)opt->value = seconds * NSEC_PER_SEC;
	return 0;
}

static int choose_call_graph(const char *mode)
{
	if (mode && parse_callchain_record(mode, &callchain_param))
		return -EINVAL;

	if (mode && callchain_param.record_mode == CALLCHAIN_LBR) {
		pr_err("--call-graph: perf waits has eh_frame and fp\n");
		return -EINVAL;
	}

	/* The kernel follows the same rules as dwarf would, without a copy of the stack. */
	if (!mode || callchain_param.record_mode == CALLCHAIN_DWARF)
		callchain_param.record_mode = eh_frame__available() ? CALLCHAIN_EH_FRAME :
								      CALLCHAIN_FP;
	return 0;
}

/* An option that is given again adds to its list. */
static int add_to_list(const struct option *opt, const char *text, int unset)
{
	char **list = opt->value, *old = *list;

	if (unset || asprintf(list, "%s%s%s", old ?: "", old ? "," : "", text) < 0)
		return -1;

	free(old);
	return 0;
}

static void print(struct waits *waits, struct blame *blame, bool json, bool full)
{
	const char *note;

	if (blame->last_time)
		blame__explain(blame);

	if (blame->last_time && json)
		blame__print_json(blame, stdout);
	else if (blame->last_time)
		blame__print(blame, full, stdout);
	else if (json)
		waits__print_json(waits, stdout);
	else
		waits__print(waits, full, stdout);

	fflush(stdout);
	waits_array__for_each(&waits->notes, note)
		pr_warning("%s\n", printable(note));
}

int cmd_waits(int argc, const char **argv)
{
	const char *input = NULL, *output = NULL, *mode = NULL;
	char *pids = NULL, *cgroups = NULL;
	bool all = false, json = false, force = false, full = false;
	u64 ns = 0;
	const struct option options[] = {
		OPT_CALLBACK('p', "pid", &pids, "pid,...", "these processes and their descendants",
			     add_to_list),
		OPT_BOOLEAN('a', "all", &all, "all processes (the default)"),
		OPT_CALLBACK('G', "cgroup", &cgroups, "name,...", "the processes in these cgroups",
			     add_to_list),
		OPT_CALLBACK(0, "for", &ns, "seconds",
			     "watch for this long, and say who ends the waits", parse_seconds),
		OPT_STRING('i', "input", &input, "file",
			   "show a saved snapshot or wall-clock profile"),
		OPT_STRING('o', "output", &output, "file",
			   "also save what is shown, as a recording"),
		OPT_BOOLEAN(0, "full", &full, "also show idle threads, and all frames"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_STRING(0, "call-graph", &mode, "eh_frame|fp", "how to find user frames"),
		OPT_BOOLEAN('f', "force", &force, "read a file that another user owns"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	const char * const usage[] = {
		"perf waits [[-p] <pid> | -a | -G <cgroup> | -i <file>] [--for <seconds>] [<options>]",
		NULL
	};
	struct waits_target target = {};
	struct blame blame = {};
	struct waits waits;
	size_t nr_asked;
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	for (int i = 0; i < argc; i++) {
		if (add_to_list(&options[0], argv[i], 0))
			return EXIT_FAILURE;
	}

	if (!!pids + all + !!cgroups + !!input > 1)
		usage_with_options_msg(usage, options, "Give only one of -p, -a, -G and -i");
	if (output && (input || !strcmp(output, "-")))
		usage_with_options_msg(usage, options, "-o saves a new snapshot, to a file");
	if (ns && input)
		usage_with_options_msg(usage, options, "--for makes a new recording, unlike -i");

	symbol_conf.try_vmlinux_path = false;
	if (choose_call_graph(mode) || symbol__init(NULL))
		return EXIT_FAILURE;

	waits__init(&waits);
	target.pids = pids;
	target.cgroups = cgroups;
	if (input)
		err = blame__read(&blame, &waits, input, force);
	else if (ns)
		err = watch_and_read(&blame, &waits, &target, ns, output);
	else
		err = take_snapshot(&waits, &target, output, &nr_asked);

	/* A snapshot that could not be saved may not be there to take again. */
	if (!err || (!input && !ns && waits.stacks.nr))
		print(&waits, &blame, json, full);

	waits__exit(&waits);
	free(cgroups);
	free(pids);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
