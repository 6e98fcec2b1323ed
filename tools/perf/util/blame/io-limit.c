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
#include "util/proc-pid.h"

/* The kernel holds the rate over such stretches of time. */
#define SLICES_PER_SEC	10
#define SLICE_NS	(NSEC_PER_SEC / SLICES_PER_SEC)

/* A cgroup's figures at one moment. */
struct io_reading {
	/* The text of io.stat, or NULL if the cgroup has none. */
	const char *stat;
	/* The time, and for how long at least one of its threads has waited for I/O. */
	u64 ns, stall_ns;
};

struct io_cgroup {
	struct io_cgroup *parent;
	const char *path, *max;
	/* Whether it or one above it has a limit. Only then is it read. */
	bool limited;
	struct io_reading first, last;
	bool judged, held_back;
};

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return *line ? line + 1 : line;
}

/* A line of io.max or io.stat starts with the number of its disk and a space. */
#define for_each_disk(line, text) \
	for ((line) = (text) ?: ""; *(line); (line) = next_line(line))

static bool is_same_disk(const char *a, const char *b)
{
	return !strncmp(a, b, strcspn(a, " ") + 1);
}

/* The number after @key on the first line of @text; or else 0. */
static u64 number(const char *text, const char *key)
{
	const char *at = text ? memmem(text, strcspn(text, "\n"), key, strlen(key)) : NULL;

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static const char *read_file(struct waits *waits, const struct io_cgroup *cgroup, const char *file)
{
	const char *kept;
	size_t size;
	char *text;

	if (filename__read_str(waits__text(waits, "%s/%s", cgroup->path, file), &text, &size))
		return NULL;

	kept = waits__text(waits, "%.*s", (int)size, text ?: "");
	free(text);
	return kept;
}

static struct io_reading take_reading(struct waits *waits, const struct io_cgroup *cgroup)
{
	return (struct io_reading){
		read_file(waits, cgroup, "io.stat"), clock__ns(CLOCK_MONOTONIC),
		number(read_file(waits, cgroup, "io.pressure"), "total=") * NSEC_PER_USEC
	};
}

static struct io_cgroup *watch_cgroup(struct io_limits *limits, const char *name)
{
	struct waits *waits = limits->waits;
	const char *path = waits__intern(waits, name);
	struct io_cgroup *cgroup = waits__lookup(limits->by_path, (long)path);

	if (cgroup)
		return cgroup;

	cgroup = waits__zalloc(waits, sizeof(*cgroup));
	cgroup->path = path;
	waits__index(limits->by_path, (long)path, cgroup);
	if (strlen(path) > strlen(limits->mount)) {
		int length = strrchr(path, '/') - path;

		cgroup->parent = watch_cgroup(limits, waits__text(waits, "%.*s", length, path));
	}

	cgroup->max = read_file(waits, cgroup, "io.max");
	cgroup->limited = (cgroup->max && *cgroup->max) ||
			  (cgroup->parent && cgroup->parent->limited);
	if (cgroup->limited) {
		cgroup->first = take_reading(waits, cgroup);
		waits__append(waits, &limits->limited, cgroup);
	}

	return cgroup;
}

void io_limits__init(struct io_limits *limits, struct waits *waits)
{
	*limits = (struct io_limits){
		.waits			= waits,
		.by_path		= waits__new_index(waits),
		.by_pid			= waits__new_index(waits),
		.slices.interval_ms	= MSEC_PER_SEC / SLICES_PER_SEC,
	};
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

/*
 * The kernel averages a cgroup's stalls over the CPUs that it has used since they were last
 * read. Two waits that follow each other on two CPUs would count as one, so read them often.
 */
void io_limits__poll(struct io_limits *limits)
{
	const struct io_cgroup *cgroup;
	char path[2 * PATH_MAX], text[8];

	if (!periodic__due(&limits->slices))
		return;

	waits_array__for_each(&limits->limited, cgroup) {
		scnprintf(path, sizeof(path), "%s/io.pressure", cgroup->path);
		proc_field(path, "some", text, sizeof(text));
	}
}

static double growth(const struct io_cgroup *cgroup, const char *disk, const char *key)
{
	const char *line;
	double count = 0;

	for_each_disk(line, cgroup->last.stat)
		count += is_same_disk(line, disk) ? number(line, key) : 0;
	for_each_disk(line, cgroup->first.stat)
		count -= is_same_disk(line, disk) ? number(line, key) : 0;

	return count;
}

static double requests(const struct io_cgroup *cgroup, const char *disk)
{
	return growth(cgroup, disk, "rios=") + growth(cgroup, disk, "wios=");
}

/*
 * A request is counted when it is let through, so the last request and the last slice may be
 * missing from what was @asked. They must not make up for much of it.
 */
static bool accounts_for(double asked, double nr_requests, double took)
{
	return asked > 0 && asked >= 0.7 * took &&
	       asked + asked / nr_requests + SLICE_NS >= 0.95 * took;
}

/* The kernel lets whole requests through in each slice, so a limit of 15 a second gives 10. */
static double requests_allowed(u64 per_second)
{
	u64 slices = DIV_ROUND_UP(SLICES_PER_SEC, per_second);
	u64 whole = per_second * slices / SLICES_PER_SEC;

	return (double)whole * SLICES_PER_SEC / slices;
}

/* Whether a limit on @disk, which is a line of io.max, has set the pace. */
static bool is_reached(const struct io_cgroup *cgroup, const char *disk)
{
	static const char * const keys[][2] = {
		{ "rbps=", "rbytes=" }, { "wbps=", "wbytes=" },
		{ "riops=", "rios=" },  { "wiops=", "wios=" },
	};
	double stalled = cgroup->last.stall_ns - cgroup->first.stall_ns;
	double elapsed = cgroup->last.ns - cgroup->first.ns;
	double nr = requests(cgroup, disk);

	for (size_t i = 0; elapsed >= SLICE_NS && i < ARRAY_SIZE(keys); i++) {
		u64 per_second = number(disk, keys[i][0]);
		double asked = growth(cgroup, disk, keys[i][1]) * NSEC_PER_SEC;

		if (!per_second)
			continue;

		asked /= strstr(keys[i][0], "iops") ? requests_allowed(per_second) : per_second;
		/* Or in bursts. One that took much less time than is asked was let through. */
		if (accounts_for(asked, nr, elapsed) ||
		    (accounts_for(asked, nr, stalled) && stalled >= 0.7 * asked))
			return true;
	}

	return false;
}

/* Nothing says for which disk a thread has waited, unless nearly all I/O went to one. */
static bool uses_only(const struct io_cgroup *cgroup, const char *disk)
{
	double others = 0;
	const char *line;

	for_each_disk(line, cgroup->last.stat)
		others += is_same_disk(line, disk) ? 0 : requests(cgroup, line);

	return others * 10 <= requests(cgroup, disk);
}

static void judge(struct io_limits *limits, struct io_cgroup *cgroup, struct waits *answer)
{
	const char *name = cgroup->path + strlen(limits->mount), *shared = NULL, *disk;

	for (struct io_cgroup *above = cgroup; above && above->limited; above = above->parent) {
		if (!above->last.ns)
			above->last = take_reading(limits->waits, above);

		for_each_disk(disk, above->max) {
			if (!is_reached(above, disk))
				continue;

			if (uses_only(cgroup, disk))
				cgroup->held_back = true;
			else if (requests(cgroup, disk))
				shared = disk;
		}
	}

	cgroup->judged = true;
	if (shared && !cgroup->held_back)
		waits__append(answer, &answer->notes,
			      waits__text(answer,
					  "The cgroup %s is at its limit in io.max for disk %.*s. It uses other disks too, so perf cannot tell which waits are for that limit.",
					  name, (int)strcspn(shared, " "), shared));
}

/* Adds a note to @answer if a limit was reached but cannot be tied to a wait. */
bool io_limits__held_back(struct io_limits *limits, u32 pid, struct waits *answer)
{
	struct io_cgroup *cgroup = waits__lookup(limits->by_pid, pid);

	/* Without the io controller, its I/O is counted further up. */
	while (cgroup && cgroup->limited && !cgroup->first.stat)
		cgroup = cgroup->parent;
	if (!cgroup)
		return false;

	if (!cgroup->judged)
		judge(limits, cgroup, answer);

	return cgroup->held_back;
}
