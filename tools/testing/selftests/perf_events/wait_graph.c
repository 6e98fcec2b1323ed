// SPDX-License-Identifier: GPL-2.0
/*
 * wait_graph SEED: sets up a random graph of waits across pid and network namespaces, and
 * checks what perf waits says of it. Then it ends every wait that has no holder or has a
 * time-out, to see that those which perf called deadlocked stay. Prints how many those are.
 */
#define _GNU_SOURCE
#include <setjmp.h>
#include <time.h>

#include "wait_graph.h"

#define for_each_actor(one)	for (struct actor *(one) = actors; (one) < actors + ACTORS; (one)++)

enum phase { STARTING, HOLDING, WAITING, FREE };

static struct actor *actors;
static __thread sigjmp_buf way_out;

static bool one_in(int n)
{
	return !(random() % n);
}

static bool by_process(const struct actor *actor)
{
	return actor->way > SHARED_MUTEX;
}

/* It has no other thread and no child, so it can exit for its parent's sake. */
static bool is_alone(const struct actor *process)
{
	for_each_actor(other) {
		if (other != process && (other->leader == process || other->parent == process))
			return false;
	}

	return process->leader == process;
}

static bool is_possible(const struct actor *actor)
{
	const struct actor *target = actor->target;

	if (actor->way == JOIN || actor->way == CHILD)
		return !target->is_awaited &&
		       (actor->way == CHILD ? target->parent == actor->leader && is_alone(target) :
			target->leader == actor->leader && target != actor->leader &&
			target != actor);
	if (by_process(actor))
		return target->leader != actor->leader;

	/* A thread gets these again if it has them, or an error. */
	return (actor->way == SHARED_MUTEX || target->leader == actor->leader) &&
	       (target != actor || (actor->way != STREAM && actor->way != RWLOCK));
}

static void plan(void)
{
	for_each_actor(actor) {
		actor->leader = actor == actors || !one_in(3) ? actor : actor[-1].leader;
		if (actor->leader == actor && actor != actors && one_in(2))
			actor->parent = actors[random() % (actor - actors)].leader;
	}

	for_each_actor(actor) {
		do {
			actor->way = random() % WAYS;
			actor->target = &actors[random() % ACTORS];
			for (int tries = 0; tries < 20 && !is_possible(actor); tries++)
				actor->target = &actors[random() % ACTORS];
		} while (actor->way && !is_possible(actor));

		actor->target->is_awaited |= actor->way == JOIN || actor->way == CHILD;
		actor->timed = (actor->way == MUTEX || actor->way == POLL) && one_in(3);
		make_object(actor, actor - actors);
	}
}

static void set_phase(struct actor *actor, enum phase phase)
{
	__atomic_store_n(&actor->phase, phase, __ATOMIC_RELEASE);
}

static void await_phase(struct actor *actor, enum phase phase)
{
	while (__atomic_load_n(&actor->phase, __ATOMIC_ACQUIRE) < phase)
		usleep(2000);
}

static void give_up(int signal)
{
	siglongjmp(way_out, 1);
}

static void *act(void *arg)
{
	struct actor *self = arg;

	self->waiter.name = "actor";
	self->own_tid = gettid();
	announce(&self->waiter);
	check(sscanf(self->waiter.folder, "%d/task/%d", &self->pid, &self->tid) == 2);
	for_each_actor(other) {
		if (other->way && other->target == self)
			hold(other);
	}

	set_phase(self, HOLDING);
	for_each_actor(other)
		await_phase(other, HOLDING);

	if (!sigsetjmp(way_out, 1)) {
		set_phase(self, WAITING);
		self->refused = !wait_for_target(self);
		if (self->refused)
			stay();
	}

	for_each_actor(other) {
		if (other->way && (other->target == self ||
				   (by_process(other) && other->target->leader == self->leader)))
			release(other);
	}

	set_phase(self, FREE);
	if (!self->is_awaited)
		stay();
	return NULL;
}

static void close_others(const struct actor *process)
{
	for_each_actor(actor) {
		if (actor->leader != process)
			close(actor->ends[0]);
		if (actor->target->leader != process)
			close(actor->ends[1]);
	}
}

/* Starts the children of @parent, or of this process if that is NULL. */
static void start_processes(const struct actor *parent)
{
	for_each_actor(process) {
		bool own_network = one_in(4);
		pid_t pid;

		if (process->leader != process || process->parent != parent)
			continue;

		pid = one_in(3) ? fork_into_namespace() : fork();
		if (pid) {
			process->waiter.thread = pid;
			continue;
		}

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		start_processes(process);
		close_others(process);
		check(!own_network || !unshare(CLONE_NEWNET));
		for_each_actor(actor) {
			if (actor->leader == process && actor != process)
				check(!pthread_create(&actor->waiter.thread, NULL, act, actor));
		}
		act(process);
		_exit(0);
	}
}

static bool ends_by_itself(const struct actor *actor)
{
	return !actor->way || actor->timed || actor->refused || actor->way == FIFO;
}

/* Nothing says which of several threads with one id has a shared mutex. Robust ones all are. */
static bool has_known_holder(const struct actor *actor)
{
	for_each_actor(other) {
		if ((actor->way == SHARED_MUTEX || actor->way == ROBUST) &&
		    other != actor->target && other->own_tid == actor->target->own_tid)
			return false;
	}

	return actor->way && !actor->refused;
}

/* Bit masks of actors: those that could end its wait, and those that could end theirs. */
static unsigned int reach(const struct actor *actor, unsigned int seen)
{
	for_each_actor(other) {
		unsigned int bit = 1 << (other - actors);

		if (!(seen & bit) && !ends_by_itself(actor) &&
		    (by_process(actor) ? other->leader == actor->target->leader :
					 other == actor->target))
			seen = reach(other, seen | bit);
	}

	return seen;
}

static bool is_stuck(const struct actor *actor)
{
	for_each_actor(other) {
		if (reach(actor, 0) & 1 << (other - actors) && ends_by_itself(other))
			return false;
	}

	return !ends_by_itself(actor);
}

/* All that it waits for waits for it in turn, in ways that perf can see. */
static bool is_in_known_deadlock(const struct actor *actor)
{
	for_each_actor(other) {
		if (reach(actor, 0) & 1 << (other - actors) &&
		    (!has_known_holder(other) || !(reach(other, 0) & 1 << (actor - actors))))
			return false;
	}

	return is_stuck(actor);
}

/* Returns whether perf calls @actor deadlocked. */
static bool check_line(const struct actor *actor, const char *line)
{
	bool deadlocked = strstr(line, "\"deadlocked\": true");
	char holders[32] = "\"holders\": []";

	if (has_known_holder(actor))
		sprintf(holders, "\"holders\": [%d]",
			by_process(actor) ? actor->target->pid : actor->target->tid);
	if (!strstr(line, holders) || deadlocked != is_in_known_deadlock(actor))
		errx(1, "way %d: wanted %s and %sdeadlocked: %s", actor->way, holders,
		     is_in_known_deadlock(actor) ? "" : "not ", line);

	return deadlocked;
}

static unsigned int ask_perf(void)
{
	unsigned int deadlocked = 0, seen = 0;
	char *line = NULL;
	size_t size;
	FILE *perf;
	int tid;

	check(asprintf(&line, "exec perf waits --json -p %d", getpid()) > 0);
	perf = popen(line, "r");
	for (size = 0; getline(&line, &size, perf) > 0;) {
		for_each_actor(actor) {
			if (sscanf(line, " {\"pid\": %*d, \"tid\": %d", &tid) != 1 ||
			    tid != actor->tid)
				continue;
			deadlocked |= check_line(actor, line) << (actor - actors);
			seen++;
		}
	}

	check(!pclose(perf) && seen == ACTORS);
	return deadlocked;
}

static void await_all_asleep(void)
{
	for (int round = 0; round < 2; round++) {
		for_each_actor(actor) {
			await_phase(actor, WAITING);
			await_waiter(&actor->waiter);
		}
	}
}

int main(int argc, char **argv)
{
	unsigned int deadlocked;

	if (argc != 2)
		errx(2, "usage: wait_graph SEED");

	srandom(atoi(argv[1]));
	actors = shared_memory(ACTORS * sizeof(*actors));
	signal(SIGUSR1, give_up);
	signal(SIGPIPE, SIG_IGN);
	plan();
	start_processes(NULL);
	close_others(NULL);
	await_all_asleep();

	/* Some calls go on under another name after this. */
	for_each_actor(actor) {
		if (actor->leader == actor && one_in(2)) {
			kill(actor->pid, SIGSTOP);
			await_waiter(&actor->waiter);
			kill(actor->pid, SIGCONT);
		}
	}
	await_all_asleep();
	deadlocked = ask_perf();

	for_each_actor(actor) {
		if (ends_by_itself(actor))
			tgkill(actor->pid, actor->tid, SIGUSR1);
	}
	for_each_actor(actor) {
		if (!is_stuck(actor))
			await_phase(actor, FREE);
	}

	usleep(50000);
	for_each_actor(actor) {
		if (deadlocked & 1 << (actor - actors) && actor->phase == FREE)
			errx(1, "thread %d was called deadlocked, and is free", actor->tid);
	}

	printf("%d\n", __builtin_popcount(deadlocked));
	return 0;
}
