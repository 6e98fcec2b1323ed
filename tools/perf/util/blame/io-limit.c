// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a cgroup's io.max from a slow disk. To a thread, both are a wait that a disk ends.
 * So compare the time that the limit asks for the I/O that was done with the time that it took.
 */
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "io-limit.h"
#include "util/periodic.h"
#include "util/proc-pid.h"

/* A request is counted when it is let through, so the last may be missing. */
#define NEARLY		0.7
/* The kernel holds the rate over stretches of up to this length. */
#define SLICE_NS	(100 * NSEC_PER_MSEC)

/* One number in io.max, and the count in io.stat that it limits. */
struct io_limit {
	const char *device, *counter;
	u64 per_second, first_count;
};

struct io_cgroup {
	const struct io_cgroup *parent;
	const char *path;
	struct waits_array limits;
	u64 first_time, first_stall;
};

/* The number after @key, on the line of a cgroup's file that starts with @label; or else 0. */
static u64 read_number(const struct io_cgroup *cgroup, const char *file, const char *label,
		       const char *key)
{
	char path[PATH_MAX], line[256];
	const char *at;

	scnprintf(path, sizeof(path), "%s/%s", cgroup->path, file);
	proc_field(path, label, line, sizeof(line));
	at = strstr(line, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/* For how long at least one of its threads has waited for I/O. */
static u64 stall_ns(const struct io_cgroup *cgroup)
{
	return read_number(cgroup, "io.pressure", "some ", "total=") * NSEC_PER_USEC;
}

static void add_limits(struct waits *waits, struct io_cgroup *cgroup, const char *device)
{
	static const char * const keys[][2] = {
		{ "rbps=", "rbytes=" }, { "wbps=", "wbytes=" },
		{ "riops=", "rios=" },  { "wiops=", "wios=" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		u64 per_second = read_number(cgroup, "io.max", device, keys[i][0]);
		struct io_limit *limit;

		if (!per_second)
			continue;

		limit = waits__zalloc(waits, sizeof(*limit));
		*limit = (struct io_limit){ device, keys[i][1], per_second,
					    read_number(cgroup, "io.stat", device, keys[i][1]) };
		waits__append(waits, &cgroup->limits, limit);
	}
}

static struct io_cgroup *watch_cgroup(struct io_limits *limits, const char *name)
{
	struct waits *waits = limits->waits;
	const char *path = waits__intern(waits, name);
	struct io_cgroup *cgroup = waits__lookup(limits->by_path, (long)path);
	char device[32];
	FILE *file;

	if (cgroup)
		return cgroup;

	cgroup = waits__zalloc(waits, sizeof(*cgroup));
	cgroup->path = path;
	waits__index(limits->by_path, (long)path, cgroup);

	file = fopen(waits__text(waits, "%s/io.max", path), "re");
	while (file && fscanf(file, "%31s%*[^\n]", device) == 1)
		add_limits(waits, cgroup, waits__text(waits, "%s ", device));
	if (file)
		fclose(file);

	cgroup->first_time = clock__ns(CLOCK_MONOTONIC);
	cgroup->first_stall = cgroup->limits.nr ? stall_ns(cgroup) : 0;
	if (strlen(path) > strlen(limits->mount)) {
		int length = strrchr(path, '/') - path;

		cgroup->parent = watch_cgroup(limits, waits__text(waits, "%.*s", length, path));
	}

	return cgroup;
}

void io_limits__init(struct io_limits *limits, struct waits *waits)
{
	*limits = (struct io_limits){ waits, waits__new_index(waits), waits__new_index(waits), "" };
	cgroupfs_find_mountpoint(limits->mount, sizeof(limits->mount), "io");
}

/* A cgroup is watched from the moment that the first of its processes is. */
void io_limits__watch(struct io_limits *limits, u32 pid)
{
	char name[PATH_MAX], path[2 * PATH_MAX];

	if (!limits->mount[0] || proc_cgroup(pid, "io", name, sizeof(name))[0] != '/')
		return;

	scnprintf(path, sizeof(path), "%s%s", limits->mount, name);
	waits__index(limits->by_pid, pid, watch_cgroup(limits, path));
}

static bool is_reached(const struct io_cgroup *cgroup, const struct io_limit *limit)
{
	u64 count = read_number(cgroup, "io.stat", limit->device, limit->counter);
	double asked = ((double)count - limit->first_count) * NSEC_PER_SEC / limit->per_second;
	double stalled = stall_ns(cgroup) - cgroup->first_stall;
	u64 elapsed = clock__ns(CLOCK_MONOTONIC) - cgroup->first_time;

	if (elapsed < SLICE_NS)
		return false;
	if (asked >= NEARLY * elapsed)
		return true;

	/* I/O in bursts. If it took much less time than the limit asks, it was let through. */
	return asked > 0 && asked >= NEARLY * stalled && stalled >= NEARLY * asked;
}

bool io_limits__held_back(struct io_limits *limits, u32 pid)
{
	const struct io_cgroup *cgroup = waits__lookup(limits->by_pid, pid);
	const struct io_limit *limit;

	for (; cgroup; cgroup = cgroup->parent) {
		waits_array__for_each(&cgroup->limits, limit) {
			if (is_reached(cgroup, limit))
				return true;
		}
	}

	return false;
}
