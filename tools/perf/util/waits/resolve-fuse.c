// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a FUSE daemon. The fdinfo of its /dev/fuse lists the threads that it owes an answer.
 */
#include <stdlib.h>
#include <string.h>

#include "resolve.h"
#include "util/event.h"

struct fuse_debt {
	u32 daemon, device;
	/* As /proc numbers it. */
	u32 task;
	/* The thread has only started a readahead, and may be waiting for anything. */
	bool readahead;
};

static void read_debts(struct waits *waits, struct waits_descriptors *descriptors,
		       const struct waits_descriptor *file)
{
	FILE *info = waits_proc__fdinfo(file->task, file->fd);
	struct fuse_debt debt = { .daemon = file->pid }, *copy;
	char line[256];

	while (info && fgets(line, sizeof(line), info)) {
		if (sscanf(line, "fuse_connection: %u", &debt.device) == 1)
			continue;

		debt.readahead = sscanf(line, "fuse_reader: %u", &debt.task) == 1;
		if (!debt.readahead && sscanf(line, "fuse_waiter: %u", &debt.task) != 1)
			continue;

		copy = waits__zalloc(waits, sizeof(*copy));
		*copy = debt;
		waits__append(waits, &descriptors->daemons, copy);
	}

	if (info)
		fclose(info);
}

static bool is_device(u32 device, u32 major, u32 minor)
{
	return device == (major << 20 | minor);
}

/* It waits for a page, in a call on one of the daemon's files or in a fault on one. */
static bool waits_for_page(struct waits_query *query, u32 device)
{
	const struct perf_record_wait *wait = query->wait;
	const struct perf_record_mmap2 *map;
	const struct waits_array *maps;

	if (!(wait->flags & PERF_WAIT_IO))
		return false;
	if (wait->nr >= 0 || !(wait->flags & PERF_WAIT_CALL))
		return wait->fd >= 0 && is_device(device, wait->dev_major, wait->dev_minor);

	maps = waits_live__data_maps(query->live, query->thread->process);
	waits_array__for_each(maps, map) {
		if (is_device(device, map->maj, map->min))
			return true;
	}

	return false;
}

bool waits__resolve_fuse(struct waits_query *query)
{
	struct waits_descriptors *descriptors = waits_query__descriptors(query);
	u32 task = proc_pid(query->wait->tid);
	struct waits_descriptor *file;
	struct fuse_debt *debt;

	waits_array__for_each(&descriptors->files, file) {
		if (descriptors->has_daemons)
			break;
		if (file->is_fuse)
			read_debts(query->live->waits, descriptors, file);
	}
	descriptors->has_daemons = true;

	waits_array__for_each(&descriptors->daemons, debt) {
		if (debt->task == task && (!debt->readahead || waits_for_page(query, debt->device)))
			waits_query__add_holder(query, debt->daemon);
	}

	if (query->holders.nr && query->wait->fd >= 0)
		waits_query__say(query, "a FUSE request on %s", waits_query__path(query));
	else if (query->holders.nr)
		query->thread->waits_for = "a FUSE request";
	return query->holders.nr;
}
