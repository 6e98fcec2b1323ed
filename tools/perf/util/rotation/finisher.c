// SPDX-License-Identifier: GPL-2.0
/*
 * Finishing a switched file in a process of its own.
 *
 * Finding its build ids means reading it back. perf would not drain its rings
 * meanwhile, and would keep every thread and mapping that it met for good.
 * The file has a hidden name until it is whole.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "finisher.h"
#include "util/auxtrace.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/header.h"
#include "util/overhead/part.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "util/vdso.h"

/* SIGCHLD can come just before perf goes to sleep. */
#define LONGEST_SLEEP_MS	100

/* YYYYmmddHHMMSSff */
#define STAMP_DIGITS		16

/* The process that is at work, or 0, and the name that its file is to get. */
static struct {
	pid_t pid;
	char name[PATH_MAX];
} finisher;

/* A stamp is good for a hundredth of a second, and two files may end within one. */
static char *unused_name(const char *path)
{
	char stamp[STAMP_DIGITS + 1], *name;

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

/* Only a whole file gets the name that other programs wait for. */
static void give_name(const char *from, const char *name, bool whole)
{
	int stem = strlen(name) - STAMP_DIGITS;
	char other[PATH_MAX];

	snprintf(other, sizeof(other), "%.*sunfinished.%s", stem, name, name + stem);
	if (rename(from, whole ? name : other))
		pr_warning("Failed to rename %s to %s\n", from, whole ? name : other);
	else if (!whole)
		pr_warning("%s was not finished. Its samples can still be read.\n", other);
	else if (!quiet)
		fprintf(stderr, "[ perf record: Dump %s ]\n", name);
}

static int finish_and_rename(const char *from, const char *name)
{
	struct perf_session *session = recorder.session;
	int err, fd = perf_data__fd(session->data);
	off_t end = lseek(fd, 0, SEEK_CUR);
	struct perf_file_header header;
	ssize_t size = pread(fd, &header, sizeof(header), 0);

	/* A feature that cannot be written is no error to the base, which leaves it out. */
	err = recorder.ops->finish(recorder.tool) ? errno ?: EIO : 0;
	err = session->header.write_errno ?: err;

	/* Without half-written features, it reads like the file of a perf that was killed. */
	if (err) {
		pr_err("Cannot finish %s: %s\n", name, strerror(err));
		if (ftruncate(fd, end) || pwrite(fd, &header, size, 0) < 0)
			pr_debug("Cannot cut %s short: %m\n", name);
	}

	give_name(from, name, !err);
	return err;
}

/*
 * For a file that nobody is at work on any more. It gets @name, or one for the time now.
 * A file at @path that is whole or has no records is left to become perf.data.old.
 */
static void rescue(const char *path, const char *name)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	struct perf_file_header header;
	char *new_name = NULL;

	if (flock(fd, LOCK_EX | LOCK_NB) || read(fd, &header, sizeof(header)) != sizeof(header) ||
	    !is_perf_magic(header.magic) || header.size != sizeof(header))
		goto out;

	if (!name && !header.data.size && (u64)lseek(fd, 0, SEEK_END) > header.data.offset)
		new_name = unused_name(path);
	if (name || new_name)
		give_name(path, name ?: new_name, header.data.size);
out:
	free(new_name);
	close(fd);
}

/* Before the first file is opened: keeps what an earlier perf left when it was killed. */
static void rescue_all(const char *path)
{
	char *hidden = hidden_name(path), *slash = hidden ? strrchr(hidden, '/') : NULL;
	const char *start = slash ? slash + 1 : hidden;
	char folder[PATH_MAX], from[2 * PATH_MAX], name[2 * PATH_MAX];
	struct dirent *entry;
	DIR *files;

	if (!hidden)
		return;

	rescue(path, NULL);
	snprintf(folder, sizeof(folder), "%.*s.", (int)(start - hidden), hidden);
	files = opendir(folder);
	while (files && (entry = readdir(files))) {
		const char *stamp = entry->d_name + strlen(start) + 1;

		if (!strstarts(entry->d_name, start) || stamp[-1] != '.' ||
		    strspn(stamp, "0123456789") != STAMP_DIGITS || stamp[STAMP_DIGITS])
			continue;

		snprintf(from, sizeof(from), "%s.%s", hidden, stamp);
		snprintf(name, sizeof(name), "%s.%s", path, stamp);
		rescue(from, name);
	}

	if (files)
		closedir(files);
	free(hidden);
}

/* Does not return. A copy of the vdso that perf had before the fork is still perf's to delete. */
static void finish_aside(const char *from, const char *name)
{
	struct machine *host = &recorder.session->machines.host;
	bool inherited = host->vdso_info;
	int err = finish_and_rename(from, name);

	if (!inherited)
		machine__exit_vdso(host);
	_exit(!!err);
}

static void fork_finisher(const char *from, const char *name)
{
	pid_t pid;

	/* The lock lasts as long as the child does. */
	flock(perf_data__fd(recorder.session->data), LOCK_EX | LOCK_NB);
	pid = helper__fork(recorder.session);
	if (!pid)
		finish_aside(from, name);

	finisher.pid = max(pid, 0);
	recorder.busy = finisher.pid;
	snprintf(finisher.name, sizeof(finisher.name), "%s", name);
	if (pid < 0) {
		pr_warning("Cannot start a process to finish %s: %m\n", name);
		give_name(from, name, false);
	}
}

static int switch_file(bool at_exit, char **name)
{
	struct perf_data *data = recorder.session->data;
	char *hidden;

	*name = unused_name(data->path);
	if (!*name)
		return -ENOMEM;
	if (at_exit)
		return finish_and_rename(data->path, *name) ? -EIO : perf_data__fd(data);

	hidden = hidden_name(*name);
	if (!hidden)
		return -ENOMEM;

	/* Somebody may have taken the file away. The recording can still go on. */
	if (rename(data->path, hidden))
		pr_warning("Failed to rename %s to %s\n", data->path, hidden);
	fork_finisher(hidden, *name);
	free(hidden);

	perf_data__close(data);
	auxtrace_index__free(&recorder.session->auxtrace_index);
	return perf_data__open(data) ?: perf_data__fd(data);
}

/*
 * Ends the file and gives it its last name, which is left in @name. Opens the next unless
 * @at_exit. Returns the descriptor, or an error.
 */
int finisher__switch(bool at_exit, char **name)
{
	int fd = recorder__call(end_file);
	struct overhead_span span = overhead_meter__begin(&record_meter);

	fd = fd ?: switch_file(at_exit, name);
	overhead_meter__end(&record_meter, PERF_USER_OVERHEAD_ROTATE, span);
	return fd;
}

static void reap(bool wait)
{
	struct rusage usage = {};
	char *hidden;
	int status = 0;
	u64 ns;

	if (!finisher.pid ||
	    !TEMP_FAILURE_RETRY(wait4(finisher.pid, &status, wait ? 0 : WNOHANG, &usage)))
		return;

	hidden = WIFSIGNALED(status) ? hidden_name(finisher.name) : NULL;
	if (hidden)
		rescue(hidden, finisher.name);
	free(hidden);

	finisher.pid = 0;
	recorder.busy = false;
	ns = (u64)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NSEC_PER_SEC +
	     (u64)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NSEC_PER_USEC;
	overhead_meter__add_helper(&record_meter, PERF_USER_OVERHEAD_ROTATE, ns);
}

static int configure(void)
{
	if (recorder.timestamps && !perf_data__check_pipe(recorder.data))
		rescue_all(recorder.data->path ?: "perf.data");
	return 0;
}

static int before_drain(enum record_occasion occasion __maybe_unused)
{
	reap(false);
	return 0;
}

static int timeout(int ms)
{
	return finisher.pid && (ms < 0 || ms > LONGEST_SLEEP_MS) ? LONGEST_SLEEP_MS : ms;
}

/* Only the last file can end while the one before is not finished. */
static int end_file(void)
{
	reap(true);
	return 0;
}

static void wait_for_finisher(void)
{
	reap(true);
}

const struct record_part finisher_part = {
	.configure	= configure,
	.before_drain	= before_drain,
	.timeout	= timeout,
	.end_file	= end_file,
	.exit		= wait_for_finisher,
};
