// SPDX-License-Identifier: GPL-2.0
/*
 * Asking the kernel about processes, one at a time, so that a chain can be followed
 * to any holder.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/perf_replay.h>

#include "live.h"
#include "proc.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/replay/replay.h"

#define LOOK	(PERF_REPLAY_SLEEPING | PERF_REPLAY_WAITS | PERF_REPLAY_EXPLAIN)
/* From a futex word on, enough to take in the owner of any lock, and nothing beyond the lock. */
#define LOCK_BYTES	20

typedef void (*record_fn)(struct waits_live *live, union perf_event *event, void *data);

struct request {
	int fd;
	u32 pid, flags;
	/* The records are of use to a recording. */
	bool save;
	record_fn fn;
	void *data;
};

/* The records stay where the kernel puts them. Returns how many processes were hidden. */
static int ask(struct waits_live *live, const struct request *request)
{
	struct perf_replay arg = {
		.size		= sizeof(arg),
		.flags		= request->flags | PERF_REPLAY_BY_PID,
		.buf_size	= PERF_REPLAY_BATCH_MAX,
		.pid		= request->pid,
	};
	struct waits_batch *batch;
	int hidden = 0;

	while (arg.stage != PERF_REPLAY_STAGE_DONE) {
		void *records = waits__room(live->waits, PERF_REPLAY_BATCH_MAX);

		arg.buf = (uintptr_t)records;
		if (ioctl(request->fd, PERF_EVENT_IOC_REPLAY, &arg))
			return -errno;

		waits__take(live->waits, arg.used);
		hidden += arg.skipped;
		for_each_record(event, records, arg.used)
			request->fn(live, event, request->data);

		if (request->save) {
			batch = waits__zalloc(live->waits, sizeof(*batch));
			*batch = (struct waits_batch){ records, arg.used };
			waits__append(live->waits, &live->batches, batch);
		}
	}

	return hidden;
}

static void take_task(struct waits_live *live, union perf_event *event, void *data)
{
	struct waits_array *list = data;
	struct waits_listed *listed;

	if (event->header.type == PERF_RECORD_COMM) {
		waits__index(&live->comms, event->comm.tid, event->comm.comm);
	} else if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid) {
		listed = waits__zalloc(live->waits, sizeof(*listed));
		listed->pid = event->fork.pid;
		listed->ppid = event->fork.ppid;
		waits__append(live->waits, list, listed);
	} else if (event->header.type == PERF_RECORD_FORK && list->nr) {
		listed = list->items[list->nr - 1];
		listed->tid = listed->tid ?: event->fork.tid;
	} else if (event->header.type == PERF_RECORD_SKIPPED) {
		const struct perf_record_skipped *skipped = (void *)event;

		/* It is stuck in an exec, which is worth a look even without a name. */
		listed = waits__zalloc(live->waits, sizeof(*listed));
		listed->pid = skipped->pid;
		if (skipped->part == PERF_SKIPPED_PROCESS)
			waits__append(live->waits, list, listed);
	}
}

static int list_tasks(struct waits_live *live, u32 pid, u32 flags, struct waits_array *list,
		      bool save)
{
	flags |= PERF_REPLAY_TASKS | PERF_REPLAY_EXPLAIN;
	return ask(live, &(struct request){ live->fd, pid, flags, save, take_task, list });
}

/* Appends a struct waits_listed for each process. Returns how many were hidden, or an error. */
int waits_live__list(struct waits_live *live, u32 pid, u32 flags, struct waits_array *list)
{
	return list_tasks(live, pid, flags, list, false);
}

/* For finding holders: a struct waits_listed for each process that perf can see. */
const struct waits_array *waits_live__everyone(struct waits_live *live)
{
	if (!live->everyone.nr) {
		live->holders_hidden = waits_live__list(live, 0, 0, &live->everyone);
		live->holders_outside = waits_proc__in_container();
	}

	return &live->everyone;
}

/* NULL if it is hidden or gone. */
const struct waits_listed *waits_live__listed(struct waits_live *live, u32 pid)
{
	struct waits_listed *listed;

	if (!hashmap__size(live->listed)) {
		waits_array__for_each(waits_live__everyone(live), listed)
			waits__index(live->listed, listed->pid, listed);
	}

	return waits__lookup(live->listed, pid);
}

static void take_map(struct waits_live *live, union perf_event *event, void *maps)
{
	if (event->header.type == PERF_RECORD_MMAP2)
		waits__append(live->waits, maps, &event->mmap2);
}

static const char *state_of(const struct perf_record_wait *wait)
{
	static const char * const letters[] = { "R", "S", "D", "T", "t", "X", "Z", "P", "I" };

	return wait->state < ARRAY_SIZE(letters) ? letters[wait->state] : "?";
}

static void set_wait(struct waits_thread *thread, const struct perf_record_wait *wait)
{
	thread->wait = wait;
	thread->state = state_of(wait);
	thread->waited_ns = wait->off_cpu;
}

static void take_wait(struct waits_live *live, union perf_event *event, void *data)
{
	const struct perf_record_skipped *skipped = (void *)event;
	const struct perf_record_wait *wait = (void *)event;
	struct waits_thread **thread = data;

	if (event->header.type == PERF_RECORD_WAIT) {
		*thread = waits__add_thread(live->waits, wait->pid, wait->tid);
		set_wait(*thread, wait);
		(*thread)->comm = waits__lookup(&live->comms, wait->tid) ?: "";
	} else if (event->header.type == PERF_RECORD_SAMPLE) {
		(*thread)->sample = event;
	} else if (event->header.type == PERF_RECORD_SKIPPED) {
		live->denied += skipped->cause == PERF_SKIPPED_DENIED;
		live->in_exec += skipped->cause == PERF_SKIPPED_IN_EXEC;
		live->mm_locked += skipped->cause == PERF_SKIPPED_MM_LOCKED;
		if (skipped->cause != PERF_SKIPPED_DENIED)
			waits__process(live->waits, skipped->pid)->is_locked = true;
	}
}

static void look_at(struct waits_live *live, struct waits_process *process)
{
	struct waits_thread *last = NULL;

	if (process->looked_at)
		return;

	process->looked_at = true;
	ask(live, &(struct request){ live->fd, process->pid, LOOK, false, take_wait, &last });
}

static bool has_user_threads(const struct waits_process *process)
{
	const struct waits_thread *first = process->threads.nr ? process->threads.items[0] : NULL;

	return first && !(first->wait->flags & PERF_WAIT_KERNEL_THREAD);
}

static void ask_for_code(struct waits_live *live, struct waits_process *process)
{
	struct request request = {
		live->fd, process->pid, PERF_REPLAY_MAPS, true, take_map, &process->code
	};

	/* /proc takes the lock that the kernel has just had, so that has to be free. */
	if (!ask(live, &request) && process->code.nr && !process->is_locked)
		process->command = waits_proc__command(live->waits, process->pid);
}

/* Adds the process of @pid, or all if that is 0. Returns as waits_live__list() does. */
int waits_live__add(struct waits_live *live, u32 pid, bool descendants)
{
	u32 flags = pid && descendants ? PERF_REPLAY_DESCENDANTS : 0;
	struct waits_process *process, *parent;
	struct waits_array list = {};
	struct waits_listed *listed;
	size_t known = live->waits->processes.nr, known_threads = live->waits->threads.nr;
	int hidden = list_tasks(live, pid, flags, &list, true);

	/* First the threads of all, so that they are seen at nearly the same time. */
	waits_array__for_each(&list, listed)
		look_at(live, waits__process(live->waits, listed->pid));
	waits_live__sample_running(live, known_threads);

	waits_array__for_each(&list, listed) {
		process = waits__process(live->waits, listed->pid);
		if (process->index < known)
			continue;

		process->has_children = descendants && !hidden;
		parent = waits__lookup(&live->waits->by_pid, listed->ppid);
		if (parent && parent->index >= known && descendants && !hidden)
			waits__append(live->waits, &parent->children, process);

		if (has_user_threads(process))
			ask_for_code(live, process);
	}

	return hidden;
}

/* A holder, which joins the snapshot if it is not there yet. It has no threads if it is hidden. */
struct waits_process *waits_live__process(struct waits_live *live, u32 pid)
{
	if (!waits__lookup(&live->waits->by_pid, pid))
		waits_live__add(live, pid, false);

	return waits__process(live->waits, pid);
}

/* Likewise, but NULL if it is hidden or gone. */
struct waits_thread *waits_live__thread(struct waits_live *live, u32 tid)
{
	if (!waits__lookup(&live->waits->by_tid, tid))
		waits_live__add(live, tid, false);

	return waits__lookup(&live->waits->by_tid, tid);
}

/* All mappings, which only a process with a contended lock is asked for. */
const struct waits_array *waits_live__data_maps(struct waits_live *live,
						struct waits_process *process)
{
	struct request request = {
		live->data_fd, process->pid, PERF_REPLAY_MAPS, false, take_map, &process->data
	};

	if (!process->has_data)
		ask(live, &request);

	process->has_data = true;
	return &process->data;
}

/* The same for the process of any thread, which need not be in the snapshot. */
const struct waits_array *waits_live__maps_of(struct waits_live *live, u32 tid)
{
	struct waits_thread *thread = waits__lookup(&live->waits->by_tid, tid);
	struct waits_process *process = thread ? thread->process :
						 waits__lookup(live->strangers, tid);

	if (!process) {
		process = waits__zalloc(live->waits, sizeof(*process));
		process->pid = tid;
		waits__index(live->strangers, tid, process);
	}

	return waits_live__data_maps(live, process);
}

const struct perf_record_mmap2 *waits_maps__find(const struct waits_array *maps, u64 address,
						 size_t *index)
{
	size_t low = 0, high = maps->nr;

	while (low < high) {
		const struct perf_record_mmap2 *map = maps->items[*index = (low + high) / 2];

		if (address < map->start)
			high = *index;
		else if (address - map->start >= map->len)
			low = *index + 1;
		else
			return map;
	}

	return NULL;
}

static void compare_wait(struct waits_live *live, union perf_event *event, void *still)
{
	const struct perf_record_wait *now = (void *)event, *before;
	struct waits_thread *thread;

	if (event->header.type != PERF_RECORD_WAIT)
		return;

	/* A thread that is new could release what the process holds. */
	thread = waits__lookup(&live->waits->by_tid, now->tid);
	if (!thread) {
		waits__index(still, 0, now);
		return;
	}

	/* A lock can change hands without waking this one of its waiters. */
	before = thread->wait;
	if (now->state == before->state && now->switches == before->switches &&
	    now->memory_size == before->memory_size &&
	    !memcmp(now->memory + PERF_WAIT_FUTEX_OFFSET, before->memory + PERF_WAIT_FUTEX_OFFSET,
		    LOCK_BYTES))
		waits__index(still, now->tid, now);
}

/* Takes WAITS_ONLY_HOLDERS from each thread that has stirred since it was first seen. */
void waits_live__look_again(struct waits_live *live, struct waits_process *process)
{
	struct waits_thread *thread;
	struct hashmap still;

	waits__init_index(&still);
	ask(live, &(struct request){ live->fd, process->pid, LOOK, false, compare_wait, &still });
	process->has_grown = waits__lookup(&still, 0);
	waits_array__for_each(&process->threads, thread) {
		if (!waits__lookup(&still, thread->tid))
			thread->flags &= ~WAITS_ONLY_HOLDERS;
	}

	hashmap__clear(&still);
}

struct glance {
	void (*fn)(struct waits_live *live, const struct perf_record_wait *wait, void *data);
	void *data;
};

static void pass_wait(struct waits_live *live, union perf_event *event, void *data)
{
	struct glance *glance = data;

	if (event->header.type == PERF_RECORD_WAIT)
		glance->fn(live, (void *)event, glance->data);
}

/* Calls @fn for each thread of a process, as it is now. */
void waits_live__glance(struct waits_live *live, u32 pid,
			void (*fn)(struct waits_live *live, const struct perf_record_wait *wait,
				   void *data), void *data)
{
	struct glance glance = { fn, data };

	ask(live, &(struct request){ live->fd, pid, LOOK, false, pass_wait, &glance });
}

struct second_look {
	struct waits_thread *thread;
	const struct perf_record_wait *wait;
	bool found;
};

static void take_if_off_cpu(struct waits_live *live __maybe_unused, union perf_event *event,
			    void *data)
{
	const struct perf_record_wait *wait = (void *)event;
	struct second_look *look = data;

	if (event->header.type == PERF_RECORD_WAIT) {
		look->wait = wait->tid == look->thread->tid ? wait : NULL;
	} else if (event->header.type == PERF_RECORD_SAMPLE && look->wait) {
		set_wait(look->thread, look->wait);
		look->thread->sample = event;
		look->found = true;
	}
}

/* For a thread that was running. If it is so no more, it gets its new state and its stack. */
bool waits_live__has_left_cpu(struct waits_live *live, struct waits_thread *thread)
{
	u32 pid = thread->process->pid;
	struct second_look look = { .thread = thread };
	char state[2];

	proc_status(thread->tid, "State:", state, sizeof(state));
	if (!state[0] || state[0] == 'Z')
		return true;
	if (state[0] != 'R')
		ask(live,
		    &(struct request){ live->fd, pid, LOOK, false, take_if_off_cpu, &look });
	return look.found;
}

#define note(live, ...) \
	waits__append((live)->waits, &(live)->waits->notes, waits__text((live)->waits, __VA_ARGS__))

void waits_live__note_gaps(struct waits_live *live)
{
	if (live->hidden)
		note(live,
		     "This leaves out %lu process%s of other users, for lack of CAP_SYS_PTRACE.",
		     live->hidden, live->hidden == 1 ? "" : "es");
	if (live->holders_hidden)
		note(live,
		     "Other users' processes were not searched for holders, and may have the same pipe, socket or file open. That needs CAP_SYS_PTRACE.");
	if (live->holders_outside)
		note(live,
		     "Processes outside this pid namespace may have the same pipe, socket, file or memory open. To search them for holders, run perf on the host.");
	if (live->denied)
		note(live,
		     "There is no stack and no system call for %lu thread%s that this user may not attach to. That needs CAP_SYS_PTRACE, or kernel.yama.ptrace_scope at 0.",
		     live->denied, live->denied == 1 ? "" : "s");
	if (live->evsel->core.attr.exclude_kernel)
		note(live,
		     "There are no kernel frames. They need CAP_SYS_ADMIN, and kernel.kptr_restrict below 2.");
	if (live->in_exec)
		note(live, "There are no user frames for %lu thread%s in the middle of an exec.",
		     live->in_exec, live->in_exec == 1 ? "" : "s");
	if (live->mm_locked)
		note(live,
		     "There are no user callers and no owners of locks for %lu thread%s whose mmap_lock is held.",
		     live->mm_locked, live->mm_locked == 1 ? "" : "s");
}
