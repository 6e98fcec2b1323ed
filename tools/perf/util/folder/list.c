// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the recordings that a command is to read as one profile.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "folder.h"
#include "util/bad-recordings/report.h"
#include "util/build-id.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/names/file-note.h"
#include "util/order.h"
#include "util/path.h"
#include "util/periodic.h"
#include "util/printable.h"
#include "util/session.h"
#include "util/util.h"

#define MAX_NAMED	10
/* A file's first samples may be a little older than its head, or reach back before it. */
#define SLACK_NS	(50 * NSEC_PER_MSEC)

struct lister {
	struct folder *folder;
	size_t room;
	bool force;
};

void folder__skip(const char *path, const char *why)
{
	static unsigned int nr;

	/* A second range meets the same files. */
	damage__note();
	if (folder_query.range)
		return;

	if (++nr <= MAX_NAMED || verbose > 0)
		pr_err("Skipping %s: %s.\n", printable(path), why);
	else if (nr == MAX_NAMED + 1)
		pr_err("Skipping more files, which -v lists.\n");
}

static bool is_trusted(const struct stat *info, bool force)
{
	return force || !info->st_uid || info->st_uid == geteuid();
}

static bool has_entry(const char *folder, const char *name, struct stat *info)
{
	char path[PATH_MAX];

	path__join(path, sizeof(path), folder, name);
	return !stat(path, info);
}

/* A file of perf record --continuous has its programs beside it, wherever that has been moved. */
void folder__find_programs(const char *path, bool force)
{
	static char usual[PATH_MAX];
	const char *slash = strrchr(path, '/');
	char folder[PATH_MAX], programs[PATH_MAX];
	struct stat info;

	if (buildid_dir_is_given)
		return;

	scnprintf(folder, sizeof(folder), "%.*s/.", slash ? (int)(slash - path) : 1,
		  slash ? path : ".");
	path__join(programs, sizeof(programs), folder, FOLDER_PROGRAMS);
	if (!has_entry(programs, ".build-id", &info) || !is_trusted(&info, force)) {
		if (usual[0])
			set_buildid_dir(usual);
		return;
	}

	if (!usual[0])
		scnprintf(usual, sizeof(usual), "%s", buildid_dir);
	set_buildid_dir(programs);
}

static int add_file(struct lister *lister, const char *path, bool open_ended, bool live)
{
	struct folder *folder = lister->folder;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct folder_member member = { .open_ended = open_ended, .live_fd = live ? fd : -1 };
	struct folder_member *members;
	struct stat info = {};

	if (fd < 0 || fstat(fd, &info))
		member.fault = strerror(errno);
	else if (!S_ISREG(info.st_mode))
		member.fault = "it is not a plain file";
	else if (!is_trusted(&info, lister->force))
		member.fault = "another user owns it, so it needs -f";
	else
		folder_member__peek(&member, fd);

	/* A flight recorder writes no record before it is asked to. */
	if (open_ended && member.empty) {
		close(fd);
		return 0;
	}

	if (!live || member.fault)
		close(fd);

	/* The recorder may have only just made it, or renamed it. */
	if (member.fault && !((live || (open_ended && fd >= 0)) &&
			      info.st_size < (off_t)sizeof(struct perf_file_header)))
		folder__skip(path, member.fault);
	if (member.fault)
		return 0;

	if (folder->nr == lister->room) {
		lister->room = 2 * lister->room + 1;
		members = reallocarray(folder->members, lister->room, sizeof(member));
		if (!members)
			return -ENOMEM;
		folder->members = members;
	}

	scnprintf(member.live_path, sizeof(member.live_path), "/proc/self/fd/%d", fd);
	member.path = strdup(path);
	folder->members[folder->nr++] = member;
	return member.path ? 0 : -ENOMEM;
}

static bool has_recorder(const char *folder)
{
	struct flock lock = { .l_type = F_RDLCK };
	char path[PATH_MAX];
	bool locked;
	int fd;

	path__join(path, sizeof(path), folder, FOLDER_MARK);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	locked = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
	close(fd);
	return locked;
}

static int add_folder(struct lister *lister, const char *name)
{
	struct stat info;
	bool marked = has_entry(name, FOLDER_MARK, &info), recording = has_recorder(name);
	DIR *folder = opendir(name);
	struct dirent *entry;
	char path[PATH_MAX];
	int err = 0;

	if (!folder)
		folder__skip(name, strerror(errno));

	while (folder && !err && (entry = readdir(folder))) {
		const char *file = entry->d_name;
		/* A file has a hidden name while it is being finished. */
		bool at_work = marked && (!strcmp(file, FOLDER_FILE) ||
					  strstarts(file, "." FOLDER_FILE "."));
		bool set_aside = marked && (strstarts(file, FOLDER_FILE "." FOLDER_UNFINISHED) ||
					    !strcmp(file, FOLDER_FILE ".old"));

		path__join(path, sizeof(path), name, file);
		if (at_work || (file[0] != '.' && strcmp(file, FOLDER_PROGRAMS) &&
				strcmp(file, "lost+found")))
			err = add_file(lister, path, at_work || set_aside, at_work && recording);
	}

	if (folder)
		closedir(folder);
	return err;
}

/* One that --threads or --kcore has made is a single recording. */
static bool is_folder(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISDIR(info.st_mode) &&
	       !(has_entry(path, "data", &info) && S_ISREG(info.st_mode));
}

static int compare_members(const void *a, const void *b)
{
	const struct folder_member *left = a, *right = b;

	return ORDER(left->from, right->from) ?:
	       (left->device == right->device && left->inode == right->inode ? 0 :
		strcmp(left->path, right->path));
}

static void drop(struct folder_member *member)
{
	close(member->live_fd);
	free(member->path);
}

/* Keeps those that @keeps, which may look at the last one that was kept. */
static void keep_members(struct folder *folder,
			 bool (*keeps)(struct folder *folder, const struct folder_member *member,
				       u64 arg),
			 u64 arg)
{
	size_t nr = folder->nr;

	folder->nr = 0;
	for (size_t i = 0; i < nr; i++) {
		if (keeps(folder, &folder->members[i], arg))
			folder->members[folder->nr++] = folder->members[i];
		else
			drop(&folder->members[i]);
	}
}

static u64 end_of(const struct folder_member *member)
{
	return member->to == ULLONG_MAX ? max(member->from, clock__ns(CLOCK_REALTIME)) : member->to;
}

/* A copy, or another name of the same file, would count its samples twice. */
static bool is_new(struct folder *folder, const struct folder_member *member,
		   u64 arg __maybe_unused)
{
	for (size_t i = folder->nr; i-- && folder->members[i].from == member->from;) {
		const struct folder_member *other = &folder->members[i];

		if ((member->boot && other->boot == member->boot && other->to == member->to) ||
		    (other->device == member->device && other->inode == member->inode))
			return false;
	}

	if (member->to) {
		folder->first = folder->first ?: member->from;
		folder->last = max(folder->last, end_of(member));
	}
	return true;
}

static bool is_in_range(struct folder *folder, const struct folder_member *member,
			u64 arg __maybe_unused)
{
	if (!member->to)
		folder__skip(member->path, "it does not have the time of day");

	return member->to && member->from - SLACK_NS < folder->range.until &&
	       end_of(member) + SLACK_NS > folder->range.since;
}

static bool has_events(struct folder *folder, const struct folder_member *member, u64 events)
{
	u64 from = max(member->from, folder->range.since);
	u64 to = end_of(member) < folder->range.until ? end_of(member) : folder->range.until;

	if (member->events != events)
		folder__skip(member->path,
			     "it has other events, or other fields, than most. Choose its time with --since and --until");
	else if (to > from && !member->flight)
		folder->covered_ns += to - from;
	return member->events == events;
}

/* Boyer and Moore's vote, from the newest on. It finds those of the majority, if there is one. */
static u64 usual_events(const struct folder *folder)
{
	u64 events = 0;
	long lead = -1;

	for (size_t i = folder->nr; i--;) {
		if (folder->members[i].events != events && --lead < 0) {
			events = folder->members[i].events;
			lead = 0;
		}
		lead += folder->members[i].events == events;
	}

	return events;
}

void folder__say_what_is_covered(const struct folder *folder)
{
	char from[TOD_TEXT_SIZE], to[TOD_TEXT_SIZE];

	if (!folder->last) {
		pr_err("--since and --until need a recording with the time of day. On a stock kernel, make it with -k mono.\n");
		return;
	}

	pr_err("There are no samples%s%s", folder->range.since ? " since " : "",
	       folder->range.since ? tod__format(folder->range.since, from) : "");
	if (folder->range.until != ULLONG_MAX)
		pr_err(" until %s", tod__format(folder->range.until, to));
	pr_err(". What was recorded is from %s to %s.\n", tod__format(folder->first, from),
	       tod__format(folder->last, to));
}

static void warn_of_gaps(const struct folder *folder)
{
	char end[TOD_TEXT_SIZE];
	size_t nr = 0;

	for (size_t i = 0; i < folder->nr; i++) {
		const struct folder_member *member = &folder->members[i];

		if (member->open_ended && member->unfinished && member->live_fd < 0 && member->to) {
			tod__format(member->to, end);
			nr++;
		}
	}

	if (nr == 1)
		pr_warning("The recorder was cut off at about %s, and lost its last samples.\n",
			   end);
	else if (nr)
		pr_warning("The recorder was cut off %zu times, last at about %s, and lost its last samples.\n",
			   nr, end);
}

static int choose_members(struct folder *folder, const char *name)
{
	if (!folder->nr) {
		pr_err("%s has no recording that can be read%s\n", printable(name),
		       has_recorder(name) && !damage__found() ?
			       " yet. With --overwrite, send its recorder SIGUSR2." : "");
		return -ENOENT;
	}

	qsort(folder->members, folder->nr, sizeof(*folder->members), compare_members);
	keep_members(folder, is_new, 0);
	if (folder_query__range(folder->first, folder->last, &folder->range))
		return -EINVAL;

	if (folder_query.nr_bounds && folder->last)
		keep_members(folder, is_in_range, 0);
	if (folder_query.nr_bounds && (!folder->last || !folder->nr)) {
		folder__say_what_is_covered(folder);
		return -ENODATA;
	}

	keep_members(folder, has_events, usual_events(folder));
	warn_of_gaps(folder);
	return 0;
}

/* Of a pipe, or of the folder of --threads, nothing is known beforehand. */
static bool can_peek(const char *path)
{
	struct folder_member member = { .live_fd = -1 };
	int fd = is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd >= 0)
		folder_member__peek(&member, fd);
	close(fd);
	return fd >= 0 && !member.fault;
}

/* Before @data is opened. If it stands for several recordings, it gets the path of the first. */
int folder__open(struct perf_session *session, struct perf_data *data)
{
	struct lister lister = { .force = data->force };
	/* perf diff opens each input twice. */
	const char *path = data->folder ?: data->path;
	bool several = folder_query.nr_inputs > 1 && path == input_name;
	int err = 0;

	if (!perf_data__is_read(data))
		return 0;

	if (!folder_query.on || (!several && !is_folder(path ?: "") && folder_query__is_plain())) {
		folder__find_programs(path ?: FOLDER_FILE, data->force);
		return 0;
	}

	session->folder = calloc(1, sizeof(*session->folder));
	lister.folder = session->folder;
	if (!lister.folder)
		return -ENOMEM;
	if (!several && (!path || (!is_folder(path) && !can_peek(path))))
		return 0;

	for (size_t i = 0; !err && i < (several ? folder_query.nr_inputs : 1); i++) {
		const char *input = several ? folder_query.inputs[i] : path;

		err = is_folder(input) ? add_folder(&lister, input) :
					 add_file(&lister, input, false, false);
	}

	err = err ?: choose_members(lister.folder, several ? "The list of inputs" : path);
	if (err)
		return err;

	/* Commands use it after the session has gone. */
	data->folder = path;
	data->path = strdup(folder_member__name(&lister.folder->members[0]));
	folder__find_programs(lister.folder->members[0].path, data->force);
	folder__join_boots(lister.folder);
	folder__hush(lister.folder, &lister.folder->members[0]);
	return 0;
}

/* After the header has been read. */
void folder__opened(struct perf_session *session)
{
	if (session->folder)
		folder__hush(session->folder, NULL);
}

void folder__delete(struct folder *folder)
{
	if (!folder)
		return;

	for (size_t i = 0; i < folder->nr; i++)
		drop(&folder->members[i]);
	file_histories__delete(&folder->retired);
	free(folder->members);
	free(folder);
}
