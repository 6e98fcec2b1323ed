// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY: calling it, and asking it what /proc/kallsyms would tell.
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

#include "replay.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/inject/query.h"
#include "util/machine.h"
#include "util/symbol.h"
#include "util/tool.h"

bool replay_kernel_maps, replay_gave_bpf;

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

/* @arg has the flags and whatever goes with them, and gets the results. @fn may change records. */
int replay__run_with(int fd, struct perf_replay *arg, replay_batch_fn fn, void *data)
{
	void *records = malloc(PERF_REPLAY_BATCH_MAX);
	int err = records ? 0 : -ENOMEM;

	arg->size = sizeof(*arg);
	arg->buf = (uintptr_t)records;
	arg->buf_size = PERF_REPLAY_BATCH_MAX;
	arg->stage = 0;
	while (!err && arg->stage != PERF_REPLAY_STAGE_DONE) {
		if (ioctl(fd, PERF_EVENT_IOC_REPLAY, arg)) {
			err = -errno;
			if (err != -ENOBUFS)
				pr_err("The kernel's replay broke off: %m\n");
			break;
		}

		if (arg->used)
			err = fn(records, arg->used, data);
	}

	free(records);
	return err;
}

int replay__run(int fd, u32 flags, replay_batch_fn fn, void *data)
{
	struct perf_replay arg = { .flags = flags };

	return replay__run_with(fd, &arg, fn, data);
}

/* Closes up the records that @keep wants, and returns their size. */
size_t replay__filter(void *records, size_t size, bool (*keep)(union perf_event *, void *),
		      void *data)
{
	size_t kept = 0, length;

	for (union perf_event *event = records; size; event = (void *)event + length) {
		length = event->header.size;
		size -= length;
		if (!keep(event, data))
			continue;

		if (records + kept != event)
			memmove(records + kept, event, length);
		kept += length;
	}

	return kept;
}

int replay_output__send(const struct replay_output *out, void *records, size_t size)
{
	if (out->write)
		return out->write(out->tool, records, size) ?:
		       (out->drain ? out->drain(out->tool) : 0);

	for_each_record(event, records, size) {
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

/* For what is asked before there is any event, or by code that has none at hand. */
static int replay_code(u32 flags, replay_batch_fn fn, void *data)
{
	struct perf_event_attr attr = {};
	int fd = replay_kernel_maps ? inject_query__open(&attr, 0, -1) : -1, err = -EOPNOTSUPP;

	if (fd >= 0 && replay__possible(fd, flags))
		err = replay__run(fd, flags, fn, data);

	close(fd);
	return err;
}

static int add_maps(void *records, size_t size, void *machine)
{
	struct replay_output out = { .machine = machine, .process = perf_event__process_mmap2 };

	return replay_output__send(&out, records, size);
}

int machine__replay_kernel_map(struct machine *machine)
{
	int err;

	if (!machine__is_host(machine))
		return -EOPNOTSUPP;

	/* Live maps must not be mixed with those from /proc/modules. */
	err = replay_code(PERF_REPLAY_KERNEL, add_maps, machine);
	if (err)
		replay_kernel_maps = false;
	return err;
}

/* For a command that reads its rings itself. New modules come first, so that none is missed. */
int machine__replay_modules(struct machine *machine, struct evlist *evlist)
{
	if (!replay_kernel_maps || !symbol_conf.use_modules || evlist__exclude_kernel(evlist))
		return -EOPNOTSUPP;

	if (ioctl(evlist__tracking_fd(evlist, 0), PERF_EVENT_IOC_INJECT, PERF_INJECT_MODULE_MAPS))
		pr_debug("The kernel does not announce modules: %m\n");

	return replay_code(PERF_REPLAY_MODULES, add_maps, machine);
}

static int add_ksymbols(void *records, size_t size, void *machine)
{
	struct replay_output out = { .machine = machine, .process = perf_event__process_ksymbol };

	for_each_record(event, records, size)
		replay__note_ksymbol(event);

	return replay_output__send(&out, records, size);
}

void replay__note_ksymbol(const union perf_event *event)
{
	replay_gave_bpf |= event->ksymbol.ksym_type == PERF_RECORD_KSYMBOL_TYPE_BPF;
}

/* BPF programs and their trampolines, and the pages of ftrace and kprobes. */
int machine__replay_ksymbols(struct machine *machine, bool bpf)
{
	return replay_code(PERF_REPLAY_STUBS | (bpf ? PERF_REPLAY_BPF : 0), add_ksymbols, machine);
}

static int send_records(void *records, size_t size, void *out)
{
	return replay_output__send(out, records, size);
}

int evlist__replay_cgroups(struct evlist *evlist, struct replay_output *out)
{
	int fd = evlist__tracking_fd(evlist, 0);

	if (!replay_kernel_maps || !out->tool->cgroup_events ||
	    !replay__possible(fd, PERF_REPLAY_CGROUPS))
		return -EOPNOTSUPP;

	return replay__run(fd, PERF_REPLAY_CGROUPS, send_records, out);
}
