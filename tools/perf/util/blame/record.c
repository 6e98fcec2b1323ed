// SPDX-License-Identifier: GPL-2.0
/*
 * The share of perf waits --for in perf record. It follows the processes that the target
 * waits for, stops in time, and ends the recording with a snapshot.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io-limit.h"
#include "record.h"
#include "util/event.h"
#include "util/proc-pid.h"
#include "util/record.h"
#include "util/stuck-task.h"
#include "util/waits/descriptors.h"
#include "util/waits/proc.h"
#include "util/waits/records.h"
#include "util/waits/sockets.h"
#include "util/wall-clock/record.h"

/* Every waker has wakers of its own, and in the end that is the whole machine. */
#define MAX_GUESTS	64
/* The cgroups are listed again after this many times the CPU time of the last listing. */
#define LISTING_GAP	50

struct blame_request blame_request;

/* Has the commands and the flags of processes, which may be gone by the end. */
static struct waits known;
static struct waits_array new_programs;
static struct io_limits io_limits;
/* The threads that the target's cgroups have had, and those that have events from a fork. */
static struct hashmap *members, *heirs;
static struct waits_array newcomers;
static size_t nr_guests, nr_missed;
static u64 deadline, next_listing;

static void follow(u32 pid, bool guest)
{
	struct waits_process *process = waits__process(&known, pid);
	int err;

	if (process->looked_at)
		return;

	process->looked_at = true;
	process->flags |= guest ? WAITS_GUEST : 0;
	err = guest && nr_guests >= MAX_GUESTS ? -EMFILE : wall_clock__follow(&record_wall, pid);
	nr_guests += guest && !err;
	nr_missed += err && err != -ESRCH;
	if (!err && !process->command)
		waits__append(&known, &new_programs, process);
}

static void meet(u32 pid)
{
	follow(pid, true);
}

static void pass_over(u32 pid)
{
	waits__process(&known, pid)->flags = WAITS_GUEST;
	waits__process(&known, pid)->looked_at = true;
}

static pid_t id_in_status(u32 tid, const char *label)
{
	char value[32];

	return proc_status(tid, label, value, sizeof(value)) ? own_pid(atoi(value)) : 0;
}

/* It may have been met as a guest before it came. perf itself may be in the cgroup too. */
static void take_member(u32 tid, void *data __maybe_unused)
{
	struct waits_process *process;
	pid_t pid;

	if (waits__lookup(members, tid))
		return;

	waits__index(members, tid, members);
	pid = id_in_status(tid, "Tgid:");
	if (!pid || pid == getpid() || pid == getppid() || id_in_status(tid, "PPid:") == getpid())
		return;

	process = waits__process(&known, pid);
	process->flags = (process->flags & ~WAITS_GUEST) | WAITS_ASKED;
	if (!blame_request.has_all)
		waits__append(&known, &newcomers, process);
	if (!process->command)
		waits__append(&known, &new_programs, process);
}

/* systemd and container runtimes put a process there that no member has forked. */
static int list_members(enum record_occasion occasion)
{
	u64 now = clock__ns(CLOCK_MONOTONIC), cpu;
	struct waits_process *process;
	int err;

	/* The rings have been read since these were listed, so their forks are known. */
	waits_array__for_each(&newcomers, process) {
		if (!waits__lookup(heirs, process->pid))
			follow(process->pid, false);
	}
	newcomers.nr = 0;

	if (!blame_request.target.cgroups || (now < next_listing && occasion != RECORD_END))
		return 0;

	cpu = clock__ns(CLOCK_THREAD_CPUTIME_ID);
	err = waits_target__walk_cgroups(&blame_request.target, take_member, NULL);
	next_listing = now + LISTING_GAP * (clock__ns(CLOCK_THREAD_CPUTIME_ID) - cpu);
	return err;
}

/* The command has its own things to say. */
static int configure(void)
{
	quiet |= !!blame_request.ns;
	return 0;
}

/* The flag that sets the target apart, where the recording has more than that. */
static u32 flag_of_target(void)
{
	const struct waits_target *target = &blame_request.target;

	return target->cgroups || (blame_request.has_all && target->pids) ? WAITS_ASKED : 0;
}

static void started(void)
{
	struct waits_process *process;
	struct waits_thread *thread;

	if (!blame_request.ns)
		return;

	blame_request.target.again = true;
	waits__init(&known);
	members = waits__new_index(&known);
	heirs = waits__new_index(&known);
	waits_array__for_each(&blame_request.before->threads, thread) {
		if (thread->process->index < blame_request.nr_asked)
			waits__index(members, thread->tid, members);
	}

	io_limits__init(&io_limits, &known);
	pass_over(getpid());
	pass_over(getppid());
	waits_array__for_each(&blame_request.before->processes, process) {
		bool asked = process->index < blame_request.nr_asked;

		waits__process(&known, process->pid)->command = process->command;
		waits__process(&known, process->pid)->flags |= asked ? flag_of_target() : 0;
		io_limits__watch(&io_limits, process->pid);
		if (asked ? !blame_request.has_target : !blame_request.has_all)
			follow(process->pid, !asked);
		else if (!asked)
			pass_over(process->pid);
	}

	record_wall.meet = blame_request.has_all ? NULL : meet;
	deadline = clock__ns(CLOCK_MONOTONIC) + blame_request.ns;
}

static void see(void *records, size_t size, bool live)
{
	if (!deadline || !live)
		return;

	for_each_record(event, records, size) {
		if (event->header.type == PERF_RECORD_COMM &&
		    event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			waits__append(&known, &new_programs,
				      waits__process(&known, event->comm.pid));
		if (event->header.type == PERF_RECORD_FORK && blame_request.target.cgroups)
			waits__index(heirs, event->fork.tid, heirs);
	}
}

static void read_commands(void)
{
	struct waits_process *process;

	waits_array__for_each(&new_programs, process) {
		bool readable = proc_pid(process->pid) && !stuck_task__blocks_maps(process->pid);

		process->command = readable ? waits_proc__command(&known, process->pid) : NULL;
		io_limits__watch(&io_limits, process->pid);
	}
	new_programs.nr = 0;
}

static void find_servers(struct waits_live *live)
{
	const struct waits_descriptor *descriptor;
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(waits_live__descriptors(live)->sockets, entry, bucket) {
		waits_array__for_each((struct waits_array *)entry->pvalue, descriptor) {
			struct waits_process *process = waits__lookup(&live->waits->by_pid,
								      descriptor->pid);
			const struct waits_network *network;
			const struct waits_socket *socket;
			enum waits_role role;

			if (!process || !process->threads.nr || process->flags & WAITS_SERVES)
				continue;

			network = waits_live__network(live, process->pid);
			socket = waits__lookup(&network->by_ino, entry->key);
			role = socket ? waits_network__role(network, socket) : ROLE_NONE;
			if (role == ROLE_LISTENS || role == ROLE_SERVES)
				process->flags |= WAITS_SERVES;
		}
	}
}

static void add_known(struct waits *waits)
{
	struct waits_process *old, *process;

	waits_array__for_each(&known.processes, old) {
		process = waits__process(waits, old->pid);
		process->flags |= old->flags;
		process->command = process->command ?: old->command;
	}

	waits_array__for_each(&waits->processes, process) {
		io_limits__watch(&io_limits, process->pid);
		if (io_limits__held_back(&io_limits, process->pid, waits))
			process->flags |= WAITS_IO_LIMIT;
	}

	if (nr_missed)
		waits__append(waits, &waits->notes,
			      waits__text(waits,
					  "perf did not record %zu process%s: it follows at most %d, and only those that it may profile. -a records all.",
					  nr_missed, nr_missed == 1 ? "" : "es", MAX_GUESTS));
}

/* It says what those threads wait for that nobody has woken. */
static int write_snapshot(void)
{
	struct waits_process *process;
	struct waits_live live;
	struct waits waits;
	int err;

	waits__init(&waits);
	err = waits_live__open(&live, &waits) ?:
	      waits_live__add_target(&live, &blame_request.target);
	waits_array__for_each(&waits.processes, process)
		process->flags |= flag_of_target();
	/* Any other process may have ended one of its waits. */
	if (!err && flag_of_target() && blame_request.has_all)
		err = waits_live__add_target(&live, &(struct waits_target){});

	if (!err) {
		waits_array__for_each(&known.processes, process) {
			if (process->looked_at && process->pid != (u32)getppid())
				waits_live__process(&live, process->pid);
		}

		waits_live__finish(&live);
		find_servers(&live);
		add_known(&waits);
		err = waits__synthesize(&waits, recorder.tool, recorder__add_record);
	}

	waits_live__close(&live);
	waits__exit(&waits);
	return err;
}

static int after_drain(enum record_occasion occasion)
{
	static bool has_looked;
	int err;

	if (!deadline)
		return 0;

	/* The first look walks every stack, and with very many threads it would use up the time. */
	if (!has_looked)
		deadline = clock__ns(CLOCK_MONOTONIC) + blame_request.ns;
	has_looked = true;

	err = list_members(occasion);
	read_commands();
	io_limits__poll(&io_limits);
	if (err || occasion == RECORD_END)
		return err ?: write_snapshot();

	return clock__ns(CLOCK_MONOTONIC) >= deadline ? raise(SIGINT) : 0;
}

static u64 due(void)
{
	return deadline;
}

const struct record_part blame_part = {
	.configure	= configure,
	.started	= started,
	.see		= see,
	.after_drain	= after_drain,
	.due		= due,
};
