// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --continuous: the options that it stands for, and its folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "keep.h"
#include "restart.h"
#include "util/budget/part.h"
#include "util/build-id.h"
#include "util/callchain.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/folder/member.h"
#include "util/path.h"
#include "util/printable.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/replay/abilities.h"
#include "util/time-of-day/parse.h"
#include "util/util.h"

#define DEFAULT_KEEP	SZ_1G
/* Saving the programs, at the start or after a deploy, is no reason to raise the budget. */
#define SAVING_SECONDS	8

static struct keep keep;
static char folder[PATH_MAX], programs[PATH_MAX];
static const char *given_folder;
static bool is_ours;
/* When the last file ended, and the one before it. */
static time_t ended, ended_before;

/* As for --switch-output, M is megabytes and m is minutes. */
static bool parse_size(const char *text, u64 *size)
{
	static const char units[] = "KMGT";
	const char *unit;
	double amount;
	char *end;

	amount = strtod(text, &end);
	end = skip_spaces(end);
	unit = *end ? strchr(units, *end == 'k' || *end == 'g' ? *end - 'a' + 'A' : *end) : NULL;
	if (!unit || (end[1] && strcmp(end + 1, "B") && strcmp(end + 1, "iB")))
		return false;

	amount *= 1ULL << 10 * (1 + unit - units);
	*size = amount >= 1 && amount < (double)LLONG_MAX ? amount : 0;
	return *size;
}

static int parse_keep(const struct option *opt __maybe_unused, const char *text, int unset)
{
	char copy[64], *rest = copy, *one;
	bool ok = !unset && snprintf(copy, sizeof(copy), "%s", text) < (int)sizeof(copy);

	while (ok && (one = strsep(&rest, ",")))
		ok = parse_size(strim(one), &keep.size) ||
		     tod__parse_duration(strim(one), &keep.age);
	if (!ok)
		pr_err("--keep: '%s' is not a size such as 500M or 2G, nor a time such as 90m, 12h or 7d\n",
		       printable(text ?: ""));
	return ok ? 0 : -1;
}

static int refuse(const char *why)
{
	pr_err("--continuous %s: %s\n", printable(given_folder), why);
	return -EINVAL;
}

/* What is in the user's own build-id cache is never deleted. */
static bool is_in_usual_cache(void)
{
	char usual[PATH_MAX], real[PATH_MAX];

	path__join(usual, sizeof(usual), getenv("HOME") ?: "", ".debug");
	return realpath(usual, real) && strstarts(folder, real) &&
	       strchr("/", folder[strlen(real)]);
}

/* The lock is of the kind that no helper inherits, so it ends with this process. */
static int claim_folder(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	char mark[PATH_MAX];
	struct stat info;
	int fd;

	/* mkdir_p() takes no relative path. */
	path__join(mark, sizeof(mark), given_folder[0] == '/' ? "" : "/proc/self/cwd",
		   given_folder);
	if (mkdir_p(mark, 0700) || !realpath(given_folder, folder))
		return refuse(strerror(errno));
	if (is_in_usual_cache())
		return refuse("choose a folder outside the build-id cache");

	path__join(mark, sizeof(mark), folder, FOLDER_MARK);
	path__join(programs, sizeof(programs), folder, FOLDER_PROGRAMS);
	if (!lstat(programs, &info) && (!S_ISDIR(info.st_mode) || access(mark, F_OK)))
		return refuse("it has a \"" FOLDER_PROGRAMS "\" that perf did not make");

	fd = open(mark, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0)
		return refuse(strerror(errno));
	if (fcntl(fd, F_SETLK, &lock))
		return refuse(errno == EAGAIN || errno == EACCES ?
				      "another perf is recording there" :
				      strerror(errno));

	if (!buildid_dir_is_given) {
		mkdir(programs, 0700);
		set_buildid_dir(programs);
		keep.programs = programs;
	}

	keep.folder = folder;
	return 0;
}

static int add_defaults(const char **argv)
{
	static char output[PATH_MAX + 16];
	struct record_opts *opts = recorder.opts;
	bool all = !target__has_task(&opts->target) && !target__has_cpu(&opts->target);
	int argc = 0;

	if (!given_folder && (keep.size || keep.age)) {
		pr_err("--keep needs --continuous\n");
		return -EINVAL;
	}
	if (!given_folder)
		return 0;
	if (recorder__was_given("output") || opts->threads_spec || opts->kcore)
		return refuse("it cannot go with -o, --threads or --kcore");
	/* The check of --all-cgroups would otherwise come first, and blame the kernel. */
	if (!recorder__was_given("dry-run") && (kernel__check_paranoia() || claim_folder()))
		return -EINVAL;

	scnprintf(output, sizeof(output), "--output=%s/" FOLDER_FILE, folder);
	argv[argc++] = output;
	if (all)
		argv[argc++] = "--all-cpus";
	/* Its periods are time, however a budget or the CPU's clock changes the rate. */
	if (!evlist__nr_entries(recorder.evlist))
		argv[argc++] = "--event=cpu-clock";
	if (!recorder__was_given("call-graph") && !callchain_param.enabled)
		argv[argc++] = "-g";
	if (opts->user_freq == UINT_MAX && opts->user_interval == ULLONG_MAX)
		argv[argc++] = "--freq=99";
#ifdef HAVE_ZSTD_SUPPORT
	if (!recorder__was_given("compression-level"))
		argv[argc++] = "-z";
#endif
	if (!recorder__was_given("max-overhead"))
		argv[argc++] = "--max-overhead=1%";
	if (!recorder__was_given("switch-output"))
		argv[argc++] = opts->overwrite ? "--switch-output=signal" : "--switch-output=1m";
	if (!recorder__was_given("all-cgroups") && perf_event_paranoid_check(-1))
		argv[argc++] = "--all-cgroups";

	record_budget.patience = SAVING_SECONDS;
	keep.size = keep.size ?: keep.age ? 0 : DEFAULT_KEEP;
	return argc;
}

/* By now, what a killed perf has left has been given its last name. */
static int ready(void)
{
	if (!keep.folder)
		return 0;

	is_ours = true;
	continuous__restart_for_new_cpus();
	keep__init(&keep);
	keep__prune(&keep, true);
	return 0;
}

static int end_file(void)
{
	ended_before = ended;
	ended = time(NULL);
	if (is_ours)
		keep__prune(&keep, true);
	return 0;
}

/* The minutes before a crash of the machine are those that somebody will ask about. */
static int finish_file(enum record_stage stage)
{
	if (!is_ours || stage != RECORD_WHOLE)
		return 0;

	keep__sync_programs(&keep, ended_before);
	return fsync(perf_data__fd(recorder.data)) ? -errno : 0;
}

static void prune_at_exit(void)
{
	if (!is_ours)
		return;

	keep__prune(&keep, false);
	keep__exit(&keep);
}

static const struct option options[] = {
	OPT_STRING(0, "continuous", &given_folder, "folder",
		   "profile the whole machine at little cost, to a file a minute in this folder"),
	OPT_CALLBACK(0, "keep", NULL, "size|time",
		     "with --continuous, how much the folder may hold (default: 1G)", parse_keep),
	OPT_END()
};

const struct record_part continuous_part = {
	.options	= options,
	.add_defaults	= add_defaults,
	.ready		= ready,
	.end_file	= end_file,
	.finish_file	= finish_file,
	.exit		= prune_at_exit,
};
