// SPDX-License-Identifier: GPL-2.0
/*
 * The open files of all processes, from one pass over /proc.
 */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "descriptors.h"
#include "live.h"
#include "proc.h"
#include "util/stuck-task.h"

static void add_descriptor(struct waits_live *live, struct waits_descriptor descriptor,
			   const char *target)
{
	struct waits_descriptors *all = live->descriptors;
	struct hashmap *lists = strstarts(target, "pipe:[") ? all->pipes :
				strstarts(target, "socket:[") ? all->sockets : NULL;
	struct waits_descriptor *copy;

	if (!lists && target[0] != '/')
		return;

	copy = waits__zalloc(live->waits, sizeof(*copy));
	*copy = descriptor;
	copy->is_fuse = !strcmp(strrchr(target, '/') ?: "", "/fuse");
	if (lists)
		waits__file(live->waits, lists, strtoull(strchr(target, '[') + 1, NULL, 10), copy);
	else
		waits__append(live->waits, &all->files, copy);
}

/* Returns whether @tid has any descriptor. */
static bool add_descriptors(struct waits_live *live, u32 pid, u32 tid)
{
	struct waits_descriptor descriptor = { .pid = pid, .task = proc_pid(tid) };
	char path[PATH_MAX];
	struct dirent *entry;
	bool any = false;
	ssize_t size;
	DIR *dir;

	scnprintf(path, sizeof(path), "/proc/%u/fd", descriptor.task);
	dir = opendir(path);
	live->descriptors->incomplete |= !dir && errno != ENOENT;
	while (dir && (entry = readdir(dir))) {
		if (entry->d_name[0] == '.')
			continue;

		/* Asked only now, since kernel threads, which are many, have no descriptors. */
		if (!any && stuck_task__blocks_links(tid)) {
			live->descriptors->incomplete = true;
			break;
		}

		any = true;
		descriptor.fd = atoi(entry->d_name);
		size = readlinkat(dirfd(dir), entry->d_name, path, sizeof(path) - 1);
		live->descriptors->incomplete |= size < 0 && errno != ENOENT;
		path[size > 0 ? size : 0] = '\0';
		add_descriptor(live, descriptor, path);
	}

	if (dir)
		closedir(dir);
	return any;
}

/* The first wait that needs them makes the pass. */
struct waits_descriptors *waits_live__descriptors(struct waits_live *live)
{
	struct waits_descriptors *all = live->descriptors;
	struct waits_listed *listed;

	if (all)
		return all;

	all = waits__zalloc(live->waits, sizeof(*all));
	all->pipes = waits__new_index(live->waits);
	all->sockets = waits__new_index(live->waits);
	live->descriptors = all;
	waits_array__for_each(waits_live__everyone(live), listed) {
		if (!add_descriptors(live, listed->pid, listed->pid) && listed->tid)
			add_descriptors(live, listed->pid, listed->tid);
	}

	all->incomplete |= live->holders_hidden || live->holders_outside;
	return all;
}

/* Is a file on its way through a unix socket? It could be any, and no process shows it. */
bool waits_descriptors__any_in_flight(struct waits_descriptors *all)
{
	const struct waits_descriptor *socket;
	struct hashmap_entry *entry;
	size_t bucket;
	u64 nr;

	hashmap__for_each_entry(all->sockets, entry, bucket) {
		socket = ((struct waits_array *)entry->pvalue)->items[0];
		if (waits_proc__field(socket->task, socket->fd, "scm_fds:", &nr) && nr)
			return true;
	}

	return false;
}

/* Those with a path whose inode has this number, on any file system. */
const struct waits_array *waits_live__files_of(struct waits_live *live, u64 ino)
{
	struct waits_descriptors *all = waits_live__descriptors(live);
	struct waits_descriptor *file;
	u64 found;

	if (!all->files_by_inode) {
		all->files_by_inode = waits__new_index(live->waits);
		waits_array__for_each(&all->files, file) {
			if (waits_proc__field(file->task, file->fd, "ino:", &found))
				waits__file(live->waits, all->files_by_inode, found, file);
		}
	}

	return waits__filed(all->files_by_inode, ino);
}
