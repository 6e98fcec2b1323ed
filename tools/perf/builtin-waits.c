// SPDX-License-Identifier: GPL-2.0
/*
 * perf waits: what each thread waits for, and who holds it.
 */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/callchain.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/eh-frame/mode.h"
#include "util/printable.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/tool.h"
#include "util/waits/live.h"
#include "util/waits/records.h"

struct file_reader {
	struct perf_tool tool;
	struct waits_reader reader;
};

static int read_record(const struct perf_tool *tool __maybe_unused, struct perf_session *session,
		       union perf_event *event)
{
	return waits_reader__take(&container_of(session->tool, struct file_reader, tool)->reader,
				  event);
}

static int read_file(struct waits *waits, const char *path, bool force)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	struct file_reader file = { .reader.waits = waits };
	struct perf_session *session;
	int err;

	perf_tool__init(&file.tool, /*ordered_events=*/false);
	file.tool.attr = perf_event__process_attr;
	file.tool.waits = read_record;
	session = perf_session__new(&data, &file.tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	zstd_init(&session->zstd_data, 0);
	err = perf_session__process_events(session);
	perf_session__delete(session);
	if (err || file.reader.complete)
		return err;

	if (waits->stacks.nr)
		pr_err("The snapshot in %s is cut short\n", path);
	else
		pr_err("%s has no snapshot of perf waits -o. perf report reads the stacks of perf record.\n",
		       path);
	return -EINVAL;
}

static int add_pids(struct waits_live *live, const char *list)
{
	const char *text = list;
	char *end;

	do {
		long pid = strtol(text, &end, 10);
		int hidden;

		if (pid <= 0 || pid > INT_MAX || (*end && !strchr("\n, ", *end))) {
			pr_err("-p: '%s' is not a list of process ids\n", printable(list));
			return -EINVAL;
		}

		hidden = waits_live__add(live, pid, true);
		if (hidden == -EACCES)
			pr_err("Process %ld is another user's, or has changed its user. Looking at it needs CAP_SYS_PTRACE.\n",
			       pid);
		else if (hidden < 0)
			pr_err("Process %ld: %s\n", pid,
			       strerror(hidden == -EINVAL ? ESRCH : -hidden));
		if (hidden < 0)
			return hidden;

		live->hidden += hidden;
		text = end + 1;
	} while (*end);

	return 0;
}

/* nftw() passes nothing on to its callback. */
static struct waits_live *cgroup_live;

/* The first cgroups list threads in "tasks". A process is taken whole for any of its threads. */
static int add_cgroup_file(const char *path, const struct stat *info __maybe_unused, int type,
			   struct FTW *where)
{
	const char *name = path + where->base;
	struct waits_live *live = cgroup_live;
	unsigned int tid;
	FILE *file;

	if (type != FTW_F || (strcmp(name, "cgroup.threads") && strcmp(name, "tasks")))
		return 0;

	file = fopen(path, "re");
	while (file && fscanf(file, "%u", &tid) == 1) {
		if (tid && !waits__lookup(&live->comms, tid))
			live->hidden += waits_live__add(live, tid, false) == -EACCES;
	}

	if (file)
		fclose(file);
	return 0;
}

static int add_cgroups(struct waits_live *live, const char *list)
{
	char mount[PATH_MAX], *names = waits__text(live->waits, "%s", list), *name;

	if (cgroupfs_find_mountpoint(mount, sizeof(mount), "perf_event")) {
		pr_err("-G: no cgroup file system is mounted\n");
		return -ENOENT;
	}

	cgroup_live = live;
	while ((name = strsep(&names, ","))) {
		const char *path = waits__text(live->waits, "%s/%s/.", mount, name);

		if (nftw(path, add_cgroup_file, 16, FTW_PHYS)) {
			pr_err("-G: cannot read the cgroup %s/%s: %m\n", mount, printable(name));
			return -ENOENT;
		}
	}

	return 0;
}

static int add_all(struct waits_live *live)
{
	int hidden = waits_live__add(live, 0, true);

	if (hidden < 0) {
		pr_err("The kernel does not list the processes: %s\n", strerror(-hidden));
		return hidden;
	}

	live->hidden = hidden;
	return 0;
}

static int take_snapshot(struct waits *waits, const char *pids, const char *cgroups,
			 const char *output)
{
	struct waits_live live;
	int err = waits_live__open(&live, waits);

	if (!err)
		err = pids ? add_pids(&live, pids) :
		      cgroups ? add_cgroups(&live, cgroups) : add_all(&live);
	if (!err) {
		waits_live__resolve(&live);
		waits_live__find_deadlocks(&live);
		waits_live__note_gaps(&live);
		err = output ? waits_live__save(&live, output) : 0;
	}

	waits_live__close(&live);
	return err;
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

int cmd_waits(int argc, const char **argv)
{
	const char *input = NULL, *output = NULL, *mode = NULL;
	char *pids = NULL, *cgroups = NULL;
	bool all = false, json = false, force = false;
	const struct option options[] = {
		OPT_CALLBACK('p', "pid", &pids, "pid,...", "these processes and their descendants",
			     add_to_list),
		OPT_BOOLEAN('a', "all", &all, "all processes (the default)"),
		OPT_CALLBACK('G', "cgroup", &cgroups, "name,...", "the processes in these cgroups",
			     add_to_list),
		OPT_STRING('i', "input", &input, "file", "show a saved snapshot"),
		OPT_STRING('o', "output", &output, "file", "also save the snapshot as a recording"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_STRING(0, "call-graph", &mode, "eh_frame|fp", "how to find user frames"),
		OPT_BOOLEAN('f', "force", &force, "read a file that another user owns"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	const char * const usage[] = {
		"perf waits [-p <pid> | -a | -G <cgroup> | -i <file>] [<options>]",
		NULL
	};
	const char *note;
	struct waits waits;
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);
	if (!!pids + all + !!cgroups + !!input > 1)
		usage_with_options_msg(usage, options, "Give only one of -p, -a, -G and -i");
	if (output && (input || !strcmp(output, "-")))
		usage_with_options_msg(usage, options, "-o saves a new snapshot, to a file");

	symbol_conf.try_vmlinux_path = false;
	if (choose_call_graph(mode) || symbol__init(NULL))
		return EXIT_FAILURE;

	waits__init(&waits);
	if (input)
		err = read_file(&waits, input, force);
	else
		err = take_snapshot(&waits, pids, cgroups, output);

	/* A snapshot that could not be saved may not be there to take again. */
	if (!err || (!input && waits.stacks.nr)) {
		if (json)
			waits__print_json(&waits, stdout);
		else
			waits__print(&waits, stdout);

		fflush(stdout);
		waits_array__for_each(&waits.notes, note)
			pr_warning("%s\n", printable(note));
	}

	waits__exit(&waits);
	free(cgroups);
	free(pids);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
