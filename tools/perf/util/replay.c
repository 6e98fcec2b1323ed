// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY: calling it, and the maps of the kernel and its modules.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/perf_inject.h>
#include <linux/perf_replay.h>

#include "build-id.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "kernel-query.h"
#include "machine.h"
#include "module-files.h"
#include "module-maps.h"
#include "replay.h"
#include "symbol.h"

bool replay_kernel_maps;

/* A replay that is already complete does nothing but the checks. */
bool replay__possible(int fd, u32 flags)
{
	struct perf_replay arg = {
		.size	= sizeof(arg),
		.flags	= flags,
		.stage	= PERF_REPLAY_STAGE_DONE,
	};

	if (!ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg))
		return true;

	pr_debug("The kernel does not replay %#x: %m\n", flags);
	return false;
}

/* @fn may change the records. Adds the number of tasks left out to *@skipped. */
int replay__run(int fd, u32 flags, replay_batch_fn fn, void *data, u64 *skipped)
{
	void *records = malloc(PERF_REPLAY_BATCH_MAX);
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= flags,
		.buf		= (uintptr_t)records,
		.buf_size	= PERF_REPLAY_BATCH_MAX,
	};
	int err = records ? 0 : -ENOMEM;

	while (!err && arg.stage != PERF_REPLAY_STAGE_DONE) {
		if (ioctl(fd, PERF_EVENT_IOC_REPLAY, &arg)) {
			err = -errno;
			pr_err("The kernel's replay broke off: %m\n");
			break;
		}

		if (skipped)
			*skipped += arg.skipped;
		if (arg.used)
			err = fn(records, arg.used, data);
	}

	free(records);
	return err;
}

int replay_output__send(const struct replay_output *out, void *records, size_t size)
{
	if (out->write)
		return out->write(out->tool, records, size);

	replay__for_each_record(event, records, size) {
		if (perf_tool__process_synth_event(out->tool, event, out->machine, out->process))
			return -EIO;
	}

	return 0;
}

/* Records that are replayed through this have the trailer and the id of real side-band. */
int evlist__tracking_fd(struct evlist *evlist, int thread)
{
	int *fd = xyarray__entry(evlist__get_tracking_event(evlist)->core.fd, 0, thread);

	return fd ? *fd : -1;
}

/* Copies @event with the path of its module for a name, as every perf expects if there is one. */
static union perf_event *name_by_file(union perf_event *event, struct machine *machine, void *copy)
{
	const size_t head = offsetof(struct perf_record_mmap2, filename);
	size_t old = head + PERF_ALIGN(strlen(event->mmap2.filename) + 1, sizeof(u64)), new;
	struct build_id bid = {};
	union perf_event *named = copy;
	const char *path;

	if (!perf_event__is_module_map(event))
		return event;

	build_id__init(&bid, event->mmap2.build_id, event->mmap2.build_id_size);
	path = machine__find_module_file(machine, event->mmap2.filename, &bid);
	if (!path)
		return event;

	new = head + PERF_ALIGN(strlen(path) + 1, sizeof(u64));
	memset(copy, 0, new);
	memcpy(copy, event, head);
	memcpy(copy + head, path, strlen(path));
	memcpy(copy + new, (void *)event + old, event->header.size - old);
	named->header.size += new - old;
	return named;
}

static int send_kernel_maps(void *records, size_t size, void *data)
{
	const struct replay_output *out = data;
	/* The second is room for a trailer. */
	struct perf_record_mmap2 copy[2];

	replay__for_each_record(event, records, size) {
		union perf_event *named = name_by_file(event, out->machine, copy);

		if (replay_output__send(out, named, named->header.size))
			return -EIO;
	}

	return 0;
}

static int replay_code(int fd, const struct replay_output *out)
{
	u32 flags = PERF_REPLAY_KERNEL | (symbol_conf.use_modules ? PERF_REPLAY_MODULES : 0);

	if (!replay_kernel_maps || !replay__possible(fd, flags))
		return -EOPNOTSUPP;

	return replay__run(fd, flags, send_kernel_maps, (void *)out, NULL);
}

/* A session places the kernel before it has any event, so this brings its own. */
int machine__replay_kernel_maps(struct machine *machine)
{
	struct replay_output out = { .machine = machine, .process = perf_event__process_mmap2 };
	struct perf_event_attr attr = {};
	int fd, err;

	if (!replay_kernel_maps || !machine__is_host(machine))
		return -EOPNOTSUPP;

	fd = kernel_query__open(&attr, 0, -1);
	err = replay_code(fd, &out);
	close(fd);

	/* Live maps must not be mixed with those from /proc/modules. */
	if (err)
		replay_kernel_maps = false;
	return err;
}

int evlist__replay_kernel_maps(struct evlist *evlist, const struct replay_output *out)
{
	return replay_code(evlist__tracking_fd(evlist, 0), out);
}

/* Once the rings are mapped, and before the modules are replayed, so that none is missed. */
void evlist__follow_modules(struct evlist *evlist)
{
	if (replay_kernel_maps && symbol_conf.use_modules && !evlist__exclude_kernel(evlist) &&
	    ioctl(evlist__tracking_fd(evlist, 0), PERF_EVENT_IOC_INJECT, PERF_INJECT_MODULE_MAPS))
		pr_debug("The kernel does not announce modules: %m\n");
}
