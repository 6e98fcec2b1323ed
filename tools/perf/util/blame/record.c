// SPDX-License-Identifier: GPL-2.0
/*
 * The share of perf waits --for in perf record. It follows the processes that the target
 * waits for, stops in time, and ends the recording with a snapshot.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "io-limit.h"
#include "record.h"
#include "util/event.h"
#include "util/record.h"
#include "util/stuck-task.h"
#include "util/waits/descriptors.h"
#include "util/waits/proc.h"
#include "util/waits/records.h"
#include "util/waits/sockets.h"
#include "util/wall-clock/record.h"

/* Every waker has wakers of its own, and in the end that is the whole machine. */
#define MAX_GUESTS	64

struct blame_request blame_request;

/* Has the commands and the flags of processes, which may be gone by the end. */
static struct waits known;
static struct waits_array new_programs;
static struct io_limits io_limits;
static size_t nr_guests, nr_missed;
static u64 deadline;

static void follow(u32 pid, u32 flags)
{
	struct waits_process *process = waits__process(&known, pid);
	int err;

	if (process->looked_at)
		return;

	process->looked_at = true;
	process->flags |= flags;
	err = flags && nr_guests >= MAX_GUESTS ? -EMFILE : wall_clock__follow(&record_wall, pid);
	nr_guests += flags && !err;
	nr_missed += err && err != -ESRCH;
	if (!err && !process->command)
		waits__append(&known, &new_programs, process);
}

static void meet(u32 pid)
{
	follow(pid, WAITS_GUEST);
}

static void pass_over(u32 pid)
{
	waits__process(&known, pid)->flags = WAITS_GUEST;
	waits__process(&known, pid)->looked_at = true;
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

	return blame_request.has_all && (target->pids || target->cgroups) ? WAITS_ASKED : 0;
}

static void started(void)
{
	struct waits_process *process;

	if (!blame_request.ns)
		return;

	waits__init(&known);
	io_limits__init(&io_limits, &known);
	pass_over(getpid());
	pass_over(getppid());
	waits_array__for_each(&blame_request.before->processes, process) {
		bool asked = process->index < blame_request.nr_asked;

		waits__process(&known, process->pid)->command = process->command;
		waits__process(&known, process->pid)->flags |= asked ? flag_of_target() : 0;
		io_limits__watch(&io_limits, process->pid);
		if (asked ? !blame_request.has_target : !blame_request.has_all)
			follow(process->pid, asked ? 0 : WAITS_GUEST);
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
					  "%zu processes were not recorded: perf follows at most %d, and only those that it may profile. -a records all.",
					  nr_missed, MAX_GUESTS));
}

/* It says what those threads wait for that nobody has woken. */
static int write_snapshot(void)
{
	struct waits_process *process;
	struct waits_live live;
	struct waits waits;
	int err;

	waits__init(&waits);
	blame_request.target.again = true;
	err = waits_live__open(&live, &waits) ?:
	      waits_live__add_target(&live, &blame_request.target);
	if (!err && flag_of_target()) {
		waits_array__for_each(&waits.processes, process)
			process->flags |= WAITS_ASKED;
		/* Any other process may have ended one of its waits. */
		err = waits_live__add_target(&live, &(struct waits_target){});
	}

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

	if (!deadline)
		return 0;

	/* The first look walks every stack, and with very many threads it would use up the time. */
	if (!has_looked)
		deadline = clock__ns(CLOCK_MONOTONIC) + blame_request.ns;
	has_looked = true;

	read_commands();
	if (occasion == RECORD_END)
		return write_snapshot();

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
