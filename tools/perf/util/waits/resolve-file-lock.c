// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for flock, POSIX and OFD locks.
 *
 * The holders come from fdinfo, which shows a lock for every process that could release
 * it. /proc/locks names only the one that took it, which may be gone, and reading it
 * holds up all locking on the machine. So it is read only if no descriptor has the lock.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/kcmp.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "resolve.h"
#include "util/event.h"

/* perf's own list of x86's system calls hides the C library's. */
#if !defined(__NR_kcmp) && defined(__x86_64__)
#define __NR_kcmp	312
#elif !defined(__NR_kcmp) && defined(__i386__)
#define __NR_kcmp	349
#endif

enum lock_type { LOCK_FLOCK, LOCK_POSIX, LOCK_OFD, LOCK_TYPES };

struct file_lock {
	const struct waits_descriptor *through;
	enum lock_type type;
	bool writes;
	/* Who took it, as /proc numbers them; and whose mapping keeps it, or -1 if unknown. */
	int taker, mapper;
	u32 major, minor;
	u64 ino;
	s64 start, end;
};

static bool parse_lock(const char *line, struct file_lock *lock)
{
	static const char * const types[LOCK_TYPES] = { "FLOCK", "POSIX", "OFDLCK" };
	char type[16], access[16], end[32];

	if (sscanf(line, "%*d: %15s %*s %15s %d %x:%x:%" SCNu64 " %" SCNd64 " %31s", type, access,
		   &lock->taker, &lock->major, &lock->minor, &lock->ino, &lock->start, end) != 8)
		return false;

	lock->writes = !strcmp(access, "WRITE");
	lock->end = strcmp(end, "EOF") ? strtoll(end, NULL, 10) : LLONG_MAX;
	lock->type = 0;
	while (lock->type < LOCK_TYPES && strcmp(type, types[lock->type]))
		lock->type++;
	return lock->type < LOCK_TYPES;
}

/* Files the locks on those lines of @text that start with @key, and closes it. */
static void read_locks(struct waits *waits, FILE *text, const char *key,
		       const struct waits_descriptor *through, struct hashmap *locks)
{
	struct file_lock lock = { .through = through }, *copy;
	char line[256];

	while (text && fgets(line, sizeof(line), text)) {
		if (!strstarts(line, key) || !parse_lock(line + strlen(key), &lock))
			continue;

		copy = waits__zalloc(waits, sizeof(*copy));
		*copy = lock;
		waits__file(waits, locks, lock.ino, copy);
	}

	if (text)
		fclose(text);
}

static const struct waits_array *locks_of_descriptors(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_query__descriptors(query);
	struct waits *waits = query->live->waits;
	struct waits_descriptor *file;

	if (!descriptors->locks) {
		descriptors->locks = waits__new_index(waits);
		waits_array__for_each(&descriptors->files, file)
			read_locks(waits, waits_proc__fdinfo(file->task, file->fd), "lock:", file,
				   descriptors->locks);
	}

	return waits__filed(descriptors->locks, query->wait->ino);
}

/* What a range is counted from. */
static bool origin_of(struct waits_query *query, int whence, u64 *origin)
{
	u32 task = proc_pid(query->wait->tid);
	struct statx file;
	char path[64];

	*origin = 0;
	if (whence == SEEK_CUR)
		return waits_proc__field(task, query->wait->fd, "pos:", origin);
	if (whence != SEEK_END)
		return true;

	scnprintf(path, sizeof(path), "/proc/%u/fd/%d", task, query->wait->fd);
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_SIZE, &file))
		return false;

	*origin = file.stx_size;
	return true;
}

static bool requested_lock(struct waits_query *query, struct file_lock *lock)
{
	const struct perf_record_wait *wait = query->wait;
	struct flock range;
	u64 origin;

	*lock = (struct file_lock){ .end = LLONG_MAX };
	if (!strcmp(query->facts.call, "flock")) {
		lock->writes = wait->args[1] & LOCK_EX;
		return true;
	}

	lock->type = (int)wait->args[1] == F_OFD_SETLKW ? LOCK_OFD : LOCK_POSIX;
	memcpy(&range, wait->memory, sizeof(range));
	if (wait->memory_size < sizeof(range) || !origin_of(query, range.l_whence, &origin))
		return false;

	origin += range.l_start;
	lock->writes = range.l_type == F_WRLCK;
	lock->start = range.l_len < 0 ? origin + range.l_len : origin;
	if (range.l_len)
		lock->end = (range.l_len < 0 ? origin : origin + range.l_len) - 1;
	return true;
}

static bool conflict(const struct file_lock *a, const struct file_lock *b)
{
	return (a->type == LOCK_FLOCK) == (b->type == LOCK_FLOCK) && (a->writes || b->writes) &&
	       a->start <= b->end && b->start <= a->end;
}

static bool is_on_file(const struct file_lock *lock, const struct perf_record_wait *wait)
{
	return lock->ino == wait->ino && lock->major == wait->dev_major &&
	       lock->minor == wait->dev_minor;
}

/* A POSIX lock belongs to a process, and an OFD lock to an open file. */
static bool is_own(struct waits_query *query, const struct file_lock *held, enum lock_type type)
{
	const struct perf_record_wait *wait = query->wait;
	const struct file_lock *other;
	long same;

	if (held->type != type || type == LOCK_FLOCK)
		return false;
	if (type == LOCK_POSIX)
		return held->through->pid == wait->pid;

	waits_array__for_each(locks_of_descriptors(query), other) {
		if (other->type != LOCK_OFD || other->through->pid != wait->pid ||
		    other->through->fd != wait->fd)
			continue;

		same = syscall(__NR_kcmp, wait->tid, held->through->pid, KCMP_FILE, wait->fd,
			       held->through->fd);
		query->open_ended |= same < 0;
		return same <= 0;
	}

	return false;
}

static bool maps_file(struct waits_query *query, u32 pid)
{
	const struct perf_record_wait *wait = query->wait;
	const struct perf_record_mmap2 *map;

	waits_array__for_each(waits_live__maps_of(query->live, pid), map) {
		if (map->ino == wait->ino && map->maj == wait->dev_major &&
		    map->min == wait->dev_minor)
			return true;
	}

	return false;
}

/* Of the processes that map the file, the one that took @lock; or the only one; or -1. */
static int find_mapper(struct waits_query *query, const struct file_lock *lock)
{
	struct waits_listed *listed;
	u32 found = 0, nr = 0;

	waits_array__for_each(waits_live__everyone(query->live), listed) {
		if (proc_pid(listed->pid) == lock->taker &&
		    maps_file(query, listed->pid))
			return listed->pid;
	}

	waits_array__for_each(waits_live__everyone(query->live), listed) {
		if (!query->open_ended && maps_file(query, listed->pid)) {
			found = listed->pid;
			nr++;
		}
	}

	return nr == 1 ? (int)found : -1;
}

/* A mapping keeps a file open, and with it a lock that no descriptor shows. */
static void find_mappers(struct waits_query *query, const struct file_lock *wanted)
{
	struct waits_descriptors *descriptors = query->live->descriptors;
	struct file_lock *held;

	if (!descriptors->all_locks) {
		descriptors->all_locks = waits__new_index(query->live->waits);
		read_locks(query->live->waits, fopen("/proc/locks", "re"), "", NULL,
			   descriptors->all_locks);
	}

	waits_array__for_each(waits__filed(descriptors->all_locks, query->wait->ino), held) {
		if (held->type == LOCK_POSIX || !is_on_file(held, query->wait) ||
		    !conflict(held, wanted))
			continue;

		held->mapper = held->mapper ?: find_mapper(query, held);
		if (held->mapper > 0)
			waits_query__add_holder(query, held->mapper);
	}
}

void waits__resolve_file_lock(struct waits_query *query)
{
	static const char * const words[LOCK_TYPES] = { "flock", "POSIX lock", "OFD lock" };
	struct file_lock wanted, *held;
	bool known = requested_lock(query, &wanted), own = false;

	waits_query__say(query, "%s on %s", words[wanted.type], waits_query__path(query));
	waits_array__for_each(locks_of_descriptors(query), held) {
		if (!known || !is_on_file(held, query->wait) || !conflict(held, &wanted))
			continue;

		if (is_own(query, held, wanted.type))
			own = true;
		else
			waits_query__add_holder(query, held->through->pid);
	}

	if (known && !own && !query->holders.nr)
		find_mappers(query, &wanted);
	if (!query->holders.nr && !query->facts.timed)
		query->thread->flags |= WAITS_OWNER_UNKNOWN;
}
