// SPDX-License-Identifier: GPL-2.0
/*
 * From the processes or the cgroups that the user names to a whole snapshot.
 */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "target.h"
#include "util/debug.h"
#include "util/printable.h"

static int add_pids(struct waits_live *live, const char *list, bool again)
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
		if (hidden < 0 && again)
			hidden = 0;
		else if (hidden == -EACCES)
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
static struct cgroup_walk {
	void (*take)(u32 tid, void *data);
	void *data;
} walk;

/* The first cgroups list threads in "tasks". */
static int read_cgroup_file(const char *path, const struct stat *info __maybe_unused, int type,
			    struct FTW *where)
{
	const char *name = path + where->base;
	unsigned int tid;
	FILE *file;

	if (type != FTW_F || (strcmp(name, "cgroup.threads") && strcmp(name, "tasks")))
		return 0;

	file = fopen(path, "re");
	while (file && fscanf(file, "%u", &tid) == 1) {
		if (tid)
			walk.take(tid, walk.data);
	}

	if (file)
		fclose(file);
	return 0;
}

/* Calls @take for each thread in the cgroups of @target, and in those below them. */
int waits_target__walk_cgroups(const struct waits_target *target,
			       void (*take)(u32 tid, void *data), void *data)
{
	char mount[PATH_MAX], path[2 * PATH_MAX];
	const char *name, *end;

	if (cgroupfs_find_mountpoint(mount, sizeof(mount), "perf_event")) {
		pr_err("-G: no cgroup file system is mounted\n");
		return -ENOENT;
	}

	walk = (struct cgroup_walk){ take, data };
	for (name = target->cgroups; name; name = *end ? end + 1 : NULL) {
		if (strstarts(name, mount) && strchr("/,", name[strlen(mount)]))
			name += strlen(mount);

		end = strchrnul(name, ',');
		scnprintf(path, sizeof(path), "%s/%.*s/.", mount, (int)(end - name), name);
		if (nftw(path, read_cgroup_file, 16, FTW_PHYS) && !target->again) {
			path[strlen(path) - strlen("/.")] = '\0';
			pr_err("-G: cannot read the cgroup %s: %m\n", printable(path));
			return -ENOENT;
		}
	}

	return 0;
}

/* A process is taken whole for any of its threads. */
static void add_member(u32 tid, void *data)
{
	struct waits_live *live = data;

	if (!waits__lookup(&live->comms, tid))
		live->hidden += waits_live__add(live, tid, false) == -EACCES;
}

static int add_cgroups(struct waits_live *live, const struct waits_target *target)
{
	int err = waits_target__walk_cgroups(target, add_member, live);

	if (err)
		return err;

	if (!live->waits->threads.nr && !live->hidden && !target->again) {
		pr_err("-G: there is no process in %s\n", printable(target->cgroups));
		return -ESRCH;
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

int waits_live__add_target(struct waits_live *live, const struct waits_target *target)
{
	if (target->pids)
		return add_pids(live, target->pids, target->again);

	return target->cgroups ? add_cgroups(live, target) : add_all(live);
}

/* Adds the holders, and works out all that a snapshot says. */
void waits_live__finish(struct waits_live *live)
{
	waits_live__resolve(live);
	waits_live__find_deadlocks(live);
	waits_live__note_gaps(live);
}
