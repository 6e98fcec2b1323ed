// SPDX-License-Identifier: GPL-2.0
/*
 * perf data convert: the files that have a whole profile in one, by its stacks.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "profile.h"
#include "util/debug.h"
#include "util/header.h"
#include "util/path.h"
#include "util/printable.h"

struct profile_exports profile_exports;

static bool is_recording(const char *path)
{
	int fd = is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	u64 magic;
	bool is = read(fd, &magic, sizeof(magic)) == sizeof(magic) && is_perf_magic(magic);

	close(fd);
	return is;
}

/* As for the other formats, only -f overwrites a file. A recording is never overwritten. */
static int check_output(const char *path, bool force)
{
	if (!path || !strcmp(path, "-") || !is_regular_file(path))
		return 0;

	if (is_recording(path))
		pr_err("%s is a recording, and not a place for the output\n", printable(path));
	else if (!force)
		pr_err("%s exists. Use -f to overwrite it.\n", printable(path));
	return force && !is_recording(path) ? 0 : -EEXIST;
}

/* It names what ran on the machine, so it is as private as perf.data is. */
static int write_file(struct profile *profile, const char *path,
		      int (*write_to)(struct profile *profile, FILE *out))
{
	int fd, err;
	FILE *out;

	if (!path)
		return 0;

	fd = strcmp(path, "-") ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) :
				 dup(STDOUT_FILENO);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	err = out ? write_to(profile, out) : -errno;
	if (out && (ferror(out) | fclose(out)))
		err = err ?: -(errno ?: EIO);
	if (err)
		pr_err("Cannot write %s: %s\n", printable(path), strerror(-err));
	return err;
}

int profile_exports__write(const char *path, bool force)
{
	const struct profile_exports *to = &profile_exports;
	struct profile profile = {
		.has_labels	= to->pprof,
		.has_slices	= to->flamegraph,
		.force		= force,
	};
	int err;

	if (!!to->flamegraph + !!to->pprof + !!to->folded > 1) {
		pr_err("Give only one of --to-flamegraph, --to-pprof and --to-folded\n");
		return -EINVAL;
	}

	err = check_output(to->flamegraph ?: to->pprof ?: to->folded, force);
	if (err)
		return err;

	folder_query.compares = to->flamegraph;
	err = profile__read(&profile, path) ?:
	      write_file(&profile, to->folded, profile__write_folded) ?:
	      write_file(&profile, to->pprof, profile__write_pprof) ?:
	      write_file(&profile, to->flamegraph, profile__write_flamegraph);
	profile__exit(&profile);
	return err;
}
