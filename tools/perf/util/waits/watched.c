// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a thread watches in an epoll, a poll or a select.
 */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "proc.h"
#include "watched.h"

/* RLIMIT_NOFILE is rarely higher. */
#define MAX_POLLED	1048576

struct lister {
	struct waits_live *live;
	const struct perf_record_wait *wait;
	u32 task;
	struct waits_array *list;
};

/* An epoll knows each file's inode, which shows if its number has been reused. */
static void add(struct lister *lister, int fd, u32 events, u64 ino)
{
	struct waits_watched *file = waits__zalloc(lister->live->waits, sizeof(*file));
	char link[64], target[64] = "";

	scnprintf(link, sizeof(link), "/proc/%u/fd/%d", lister->task, fd);
	if (readlink(link, target, sizeof(target) - 1) > 0)
		file->mode = strstarts(target, "socket:[") ? S_IFSOCK :
			     strstarts(target, "pipe:[") ? S_IFIFO : 0;

	file->fd = fd;
	file->ino = file->mode ? strtoull(strchr(target, '[') + 1, NULL, 10) : 0;
	file->mode = ino && ino != file->ino ? 0 : file->mode;
	file->reads = events & POLLIN;
	file->writes = events & POLLOUT && !(events & EPOLLET);
	waits__append(lister->live->waits, lister->list, file);
}

static void list_epoll(struct lister *lister)
{
	FILE *info = waits_proc__fdinfo(lister->task, lister->wait->args[0]);
	unsigned int events;
	char line[256];
	u64 ino;
	int fd;

	while (info && fgets(line, sizeof(line), info)) {
		if (sscanf(line, "tfd: %d events: %x data: %*x pos:%*d ino:%" SCNx64, &fd, &events,
			   &ino) == 3)
			add(lister, fd, events, ino);
	}

	if (info)
		fclose(info);
}

static void list_poll(struct lister *lister)
{
	size_t size = min_t(u32, lister->wait->args[1], MAX_POLLED) * sizeof(struct pollfd);
	struct pollfd *fds = waits__zalloc(lister->live->waits, size);

	size = waits_proc__peek(lister->wait->tid, lister->wait->args[0], fds, size);
	for (size_t i = 0; i < size / sizeof(*fds); i++) {
		if (fds[i].fd >= 0)
			add(lister, fds[i].fd, (u16)fds[i].events, 0);
	}
}

static void list_select(struct lister *lister)
{
	int nr = min_t(u32, lister->wait->args[0], FD_SETSIZE);
	size_t size = DIV_ROUND_UP(nr, NFDBITS) * sizeof(long);
	fd_set sets[2] = {};

	for (int i = 0; i < 2; i++) {
		if (lister->wait->args[1 + i])
			waits_proc__peek(lister->wait->tid, lister->wait->args[1 + i], &sets[i],
					 size);
	}

	for (int fd = 0; fd < nr; fd++) {
		u32 events = (FD_ISSET(fd, &sets[0]) ? POLLIN : 0) |
			     (FD_ISSET(fd, &sets[1]) ? POLLOUT : 0);

		if (events)
			add(lister, fd, events, 0);
	}
}

/* Appends a struct waits_watched for each. */
void waits_live__list_watched(struct waits_live *live, const struct perf_record_wait *wait,
			      const struct wait_facts *facts, struct waits_array *list)
{
	struct lister lister = { live, wait, waits_proc__safe_task(wait->tid), list };

	if (facts->kind == WAIT_EPOLL)
		list_epoll(&lister);
	else if (strstr(facts->call, "poll"))
		list_poll(&lister);
	else
		list_select(&lister);
}

static void take_wait(struct waits_live *live, const struct perf_record_wait *wait, void *inodes)
{
	struct waits_array list = {};
	struct waits_watched *file;
	struct wait_facts facts;

	wait__classify(wait, &facts);
	if (wait->fd >= 0 && facts.reads)
		waits__index(inodes, wait->ino, wait);
	else if (wait->fd < 0 && (facts.kind == WAIT_EPOLL || facts.kind == WAIT_POLL))
		waits_live__list_watched(live, wait, &facts, &list);

	waits_array__for_each(&list, file) {
		if (file->reads)
			waits__index(inodes, file->ino, wait);
	}
}

/* Is some thread of @pid asleep until it can read this socket? It does not join the snapshot. */
bool waits_live__is_watching(struct waits_live *live, u32 pid, u64 ino)
{
	struct hashmap *inodes = waits__lookup(live->readers, pid);

	if (!inodes) {
		inodes = waits__new_index(live->waits);
		waits__index(live->readers, pid, inodes);
		waits_live__glance(live, pid, take_wait, inodes);
	}

	return waits__lookup(inodes, ino);
}
