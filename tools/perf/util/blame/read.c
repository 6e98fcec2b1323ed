// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what perf waits can show: a snapshot, a wall-clock profile, or both.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "blame.h"
#include "util/addr_location.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/path.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/task-tool.h"
#include "util/thread.h"
#include "util/tool.h"
#include "util/waits/records.h"
#include "util/waits/runtime.h"
#include "util/wall-clock/detail.h"
#include "util/wall-clock/lock.h"

#define MAX_FRAMES	1024
#define STALL_FRAMES	32

struct reader {
	struct perf_tool tool;
	struct waits_reader snapshot;
	struct blame *blame;
	/* Frames by their symbols; and names of locks by their addresses. */
	struct hashmap *frames, *locks;
};

struct known_lock {
	struct maps *maps;
	const char *comm, *name;
};

/* NULL if the process has no code there. */
static const struct waits_frame *name_frame(struct reader *reader, struct thread *thread, u64 ip)
{
	const struct waits_frame *frame = NULL;
	struct addr_location al;
	char name[PATH_MAX];
	const char *file;

	addr_location__init(&al);
	thread__find_symbol(thread, PERF_RECORD_MISC_USER, ip, &al);
	if (al.sym)
		frame = waits__lookup(reader->frames, (long)al.sym);
	if (al.map && !frame) {
		struct dso *dso = map__dso(al.map);
		bool named = al.sym && (!al.sym->stretched || dso__symsrc_filename(dso));

		file = is_perf_pid_map_name(dso__name(dso)) ? WAITS_GENERATED :
							      dso__short_name(dso);
		scnprintf(name, sizeof(name), "%s+%#" PRIx64, file, al.addr);
		frame = waits__frame(reader->blame->waits, named ? al.sym->name : name,
				     named ? file : "", false);
		if (named)
			waits__index(reader->frames, (long)al.sym, frame);
	}

	addr_location__exit(&al);
	return frame;
}

/* Only the user frames, which spares loading the kernel's symbols. */
static const struct waits_stack *name_stack(struct reader *reader, struct thread *thread,
					    const u64 *ips, u64 nr_ips)
{
	const struct waits_frame *frames[MAX_FRAMES];
	u64 context = PERF_CONTEXT_KERNEL;
	u32 nr = 0;

	for (u64 i = 0; thread && i < nr_ips && nr < MAX_FRAMES; i++) {
		if (ips[i] >= PERF_CONTEXT_MAX) {
			context = ips[i];
		} else if (context == PERF_CONTEXT_USER) {
			/* A call can be the last instruction of its function. */
			frames[nr] = name_frame(reader, thread, ips[i] - !!nr);
			if (!frames[nr])
				break;
			nr++;
		}
	}

	return waits__stack(reader->blame->waits, frames, nr);
}

/* The kernel's symbols are loaded only if some thread has been in such a sleep. */
static const char *name_stall(struct machine *machine, const struct ip_callchain *chain)
{
	struct waits_frame frames[STALL_FRAMES];
	const struct waits_frame *pointers[STALL_FRAMES];
	struct waits_stack stack = { .frames = pointers };

	if (!chain || !chain->nr || chain->ips[0] != PERF_CONTEXT_KERNEL)
		return NULL;

	for (u64 i = 1; i < chain->nr && i <= STALL_FRAMES; i++) {
		struct symbol *symbol;

		if (chain->ips[i] >= PERF_CONTEXT_MAX)
			break;

		symbol = machine__find_kernel_symbol(machine, chain->ips[i] - 1, NULL);
		frames[stack.nr] = (struct waits_frame){ symbol ? symbol->name : "", "", true };
		pointers[stack.nr] = &frames[stack.nr];
		stack.nr++;
	}

	return waits_stack__stall(&stack);
}

static const char *name_lock(struct reader *reader, struct thread *thread,
			     const struct blame_span *span)
{
	struct known_lock *known = waits__lookup(reader->locks, span->object);
	char name[256];

	if (!known) {
		known = waits__zalloc(reader->blame->waits, sizeof(*known));
		waits__index(reader->locks, span->object, known);
	}

	/* An exec keeps the maps, but hardly the name. */
	if (known->maps != thread__maps(thread) || known->comm != span->comm)
		known->name = thread__name_variable(thread, span->object, name, sizeof(name)) ?
			      waits__intern(reader->blame->waits, name) : NULL;
	known->maps = thread__maps(thread);
	known->comm = span->comm;
	return known->name;
}

static void name_waker(struct reader *reader, struct machine *machine, struct blame_span *span,
		       const struct wall_detail *detail)
{
	u32 nr = min_t(u32, detail->nr, MAX_FRAMES);
	struct thread *waker = NULL;
	u64 ips[MAX_FRAMES];

	for (u32 i = 0; i < nr; i++)
		ips[i] = wall_detail__ip(detail, i);
	if (nr)
		waker = machine__findnew_thread(machine, detail->waker_pid, detail->waker_tid);

	span->waker_pid = detail->waker_pid;
	span->waker_tid = detail->waker_tid;
	span->waker_comm = waits__intern(reader->blame->waits, detail->waker_comm);
	span->waker_stack = name_stack(reader, waker, ips, nr);
	thread__put(waker);
}

static struct blame_thread *add_thread(struct blame *blame, u32 pid, u32 tid)
{
	struct blame_thread *thread = waits__zalloc(blame->waits, sizeof(*thread));

	*thread =
		(struct blame_thread){ .pid = pid, .tid = tid, .comm = "", .first_look = UINT_MAX };
	waits__append(blame->waits, &blame->threads, thread);
	waits__index(blame->by_tid, tid, thread);
	if (!waits__lookup(blame->by_pid, pid))
		waits__index(blame->by_pid, pid, thread);
	return thread;
}

static void take_span(struct reader *reader, struct perf_sample *sample, struct machine *machine,
		      struct thread *owner)
{
	struct blame *blame = reader->blame;
	struct blame_thread *thread = waits__lookup(blame->by_tid, sample->tid) ?:
				      add_thread(blame, sample->pid, sample->tid);
	struct blame_span *span = waits__zalloc(blame->waits, sizeof(*span));
	const struct ip_callchain *chain = sample->callchain;
	struct wall_detail detail;

	wall_detail__decode(&detail, sample->raw_data, sample->raw_size);
	thread->comm = waits__intern(blame->waits, thread__comm_str(owner) ?: "");
	*span = (struct blame_span){
		.thread		= thread,
		.comm		= thread->comm,
		.stack		= name_stack(reader, owner, chain ? chain->ips : NULL,
					     chain ? chain->nr : 0),
		.stall		= detail.flags & WALL_UNINTERRUPTIBLE ? name_stall(machine, chain) :
									NULL,
		.state		= wall_clock__state(sample->weight),
		.kind		= wall_clock__kind(sample->weight),
		.ns		= sample->period,
		.first_look	= detail.first_look,
		.last_look	= max(detail.first_look, detail.last_look),
		.object		= detail.object,
		.began		= detail.began ?: sample->time,
		.ended		= detail.ended ?: sample->time,
		.cause		= detail.cause,
		.flags		= detail.flags,
	};

	if (detail.cgroup)
		span->name = waits__intern(blame->waits, detail.cgroup);
	else if (span->object && wait_kind__is_futex(span->kind))
		span->name = name_lock(reader, owner, span);
	if (detail.cause)
		name_waker(reader, machine, span, &detail);

	waits__append(blame->waits,
		      span->state == WALL_CLOCK_RUNNING ? &thread->runs : &thread->waits, span);
	blame->has_wakers |= detail.cause;
	if (sample->period <= sample->time)
		blame->first_time = min(blame->first_time, sample->time - sample->period);
	blame->last_time = max(blame->last_time, sample->time);
}

static int read_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		       struct perf_sample *sample, struct machine *machine)
{
	struct thread *owner;

	if (!evsel__is_wall_clock(sample->evsel))
		return 0;

	owner = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!owner)
		return -ENOMEM;

	take_span(container_of(tool, struct reader, tool), sample, machine, owner);
	thread__put(owner);
	return 0;
}

static int read_fork(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	struct blame *blame = container_of(tool, struct reader, tool)->blame;
	struct blame_thread *thread;

	/* What was there before has no time. */
	if (event->fork.time) {
		thread = add_thread(blame, event->fork.pid, event->fork.tid);
		thread->is_new = true;
		thread->parent = event->fork.pid == event->fork.tid ? event->fork.ppid : 0;
	}

	return perf_event__process_fork(tool, event, sample, machine);
}

static int read_record(const struct perf_tool *tool __maybe_unused, struct perf_session *session,
		       union perf_event *event)
{
	return waits_reader__take(&container_of(session->tool, struct reader, tool)->snapshot,
				  event);
}

/* Without a wall-clock profile, @blame has no time. */
int blame__read(struct blame *blame, struct waits *waits, const char *path, bool force)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	struct reader reader = {
		.snapshot.waits	= waits,
		.blame		= blame,
		.frames		= waits__new_index(waits),
		.locks		= waits__new_index(waits),
	};
	struct perf_session *session;
	char inner[PATH_MAX];
	struct stat info;
	int err;

	/* The folder that --kcore or --threads makes is one recording. */
	path__join(inner, sizeof(inner), path, "data");
	if (!stat(path, &info) && S_ISDIR(info.st_mode) && !is_regular_file(inner)) {
		pr_err("%s is a folder, and perf waits reads one file. Name one of those in it.\n",
		       path);
		return -EISDIR;
	}

	*blame = (struct blame){
		.waits		= waits,
		.by_tid		= waits__new_index(waits),
		.by_pid		= waits__new_index(waits),
		.first_time	= ULLONG_MAX,
	};
	perf_tool__init_for_samples(&reader.tool);
	reader.tool.fork = read_fork;
	reader.tool.sample = read_sample;
	reader.tool.waits = read_record;
	session = perf_session__new(&data, &reader.tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	zstd_init(&session->zstd_data, 0);
	err = perf_session__process_events(session);
	perf_session__delete(session);
	if (err || reader.snapshot.complete || blame->last_time)
		return err;

	if (waits->stacks.nr)
		pr_err("The snapshot in %s is cut short\n", path);
	else
		pr_err("%s has no snapshot of perf waits -o, and no samples of perf record --wall-clock\n",
		       path);
	return -EINVAL;
}
