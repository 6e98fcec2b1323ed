/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that each wait for one other, in any of the ways that perf waits can follow. */
#ifndef SELFTESTS_PERF_EVENTS_WAIT_GRAPH_H
#define SELFTESTS_PERF_EVENTS_WAIT_GRAPH_H

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "waiters.h"

#define ACTORS	12

enum way {
	IDLE,
	/* The holder is a thread of the same process. */
	MUTEX, ROBUST, PI, RWLOCK, STREAM, JOIN,
	/* It is a thread of any process. */
	SHARED_MUTEX,
	/* It is another process. */
	EMPTY_PIPE, FULL_PIPE, SPLICE, FIFO, UNIX, POLL, BACKLOG, TCP, UDP,
	FLOCK, POSIX_LOCK, OFD_LOCK, CHILD,
	WAYS
};

/* A thread, and its wait. These are in memory that all processes share. */
struct actor {
	struct waiter waiter;
	/* The first thread of its process; and for that one, the same of the parent, or NULL. */
	struct actor *leader, *parent;
	enum way way;
	struct actor *target;
	bool timed, is_awaited;

	pthread_mutex_t mutex;
	pthread_rwlock_t rwlock;
	FILE *stream;
	struct sockaddr_un path;
	/* Its own end, and the target's. */
	int ends[2];

	int pid, tid, own_tid, phase;
	/* The kernel or the C library saw a deadlock coming. */
	bool refused;
};

static inline void connect_inet(int *ends, int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, type, 0);
	socklen_t size = sizeof(address);

	ends[0] = socket(AF_INET, type, 0);
	check(!bind(server, &address, size) && !getsockname(server, &address, &size));
	check((type == SOCK_DGRAM || !listen(server, 1)) && !connect(ends[0], &address, size));
	if (type == SOCK_DGRAM) {
		check(!getsockname(ends[0], &address, &size) && !connect(server, &address, size));
		ends[1] = server;
	} else {
		ends[1] = accept(server, NULL, NULL);
		close(server);
	}
}

/* Before there is any other process. */
static inline void make_object(struct actor *actor, int number)
{
	int *ends = actor->ends, pair[2];
	char *path = actor->path.sun_path;
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	if (number % 2)
		pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_NORMAL);
	pthread_mutexattr_setrobust(&attr, actor->way == ROBUST);
	pthread_mutexattr_setprotocol(&attr, actor->way == PI ? PTHREAD_PRIO_INHERIT : 0);
	pthread_mutexattr_setpshared(&attr, actor->way == SHARED_MUTEX);
	pthread_mutex_init(&actor->mutex, &attr);
	actor->stream = fmemopen(NULL, 1, "w+");
	actor->path.sun_family = AF_UNIX;
	sprintf(path, "object-%d", number);
	unlink(path);

	ends[0] = -1;
	ends[1] = -1;
	if (actor->way == EMPTY_PIPE || actor->way == SPLICE) {
		check(!pipe(ends));
	} else if (actor->way == FULL_PIPE) {
		check(!pipe(pair));
		ends[0] = pair[1];
		ends[1] = pair[0];
		check(fcntl(ends[0], F_SETPIPE_SZ, 1) > 0);
		check(write(ends[0], calloc(1, getpagesize()), getpagesize()) > 0);
	} else if (actor->way == FIFO) {
		check(!mkfifo(path, 0600));
		ends[1] = open(path, O_RDWR);
		ends[0] = open(path, O_RDONLY);
	} else if (actor->way == UNIX || actor->way == POLL) {
		check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	} else if (actor->way == TCP || actor->way == UDP) {
		connect_inet(ends, actor->way == TCP ? SOCK_STREAM : SOCK_DGRAM);
	} else if (actor->way == BACKLOG) {
		ends[1] = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
		ends[0] = socket(AF_UNIX, SOCK_STREAM, 0);
		check(!bind(ends[1], &actor->path, sizeof(actor->path)) && !listen(ends[1], 0) &&
		      !connect(ends[0], &actor->path, sizeof(actor->path)));
	} else if (actor->way >= FLOCK && actor->way <= OFD_LOCK) {
		ends[0] = open(path, O_RDWR | O_CREAT, 0600);
		ends[1] = open(path, O_RDWR);
	}
}

static inline int lock_file(enum way way, int fd, bool lock)
{
	if (way == FLOCK)
		return flock(fd, lock ? LOCK_EX : LOCK_UN);

	return fcntl(fd, way == POSIX_LOCK ? F_SETLKW : F_OFD_SETLKW,
		     &(struct flock){ lock ? F_WRLCK : F_UNLCK });
}

/* These two are called by @actor's target. */
static inline void hold(struct actor *actor)
{
	if (actor->way == RWLOCK)
		check(!pthread_rwlock_wrlock(&actor->rwlock));
	else if (actor->way == STREAM)
		flockfile(actor->stream);
	else if (actor->way <= SHARED_MUTEX)
		check(!pthread_mutex_lock(&actor->mutex));
	else if (actor->way >= FLOCK && actor->way <= OFD_LOCK)
		check(!lock_file(actor->way, actor->ends[1], true));
}

/* If the holder is a process, any number of its threads may call this. */
static inline void release(struct actor *actor)
{
	static char page[1 << 16];
	int fd = actor->ends[1];

	if (actor->way == RWLOCK)
		pthread_rwlock_unlock(&actor->rwlock);
	else if (actor->way == STREAM)
		funlockfile(actor->stream);
	else if (actor->way <= SHARED_MUTEX)
		pthread_mutex_unlock(&actor->mutex);
	else if (actor->way == FULL_PIPE)
		check(!fcntl(fd, F_SETFL, O_NONBLOCK) && read(fd, page, sizeof(page)));
	else if (actor->way == BACKLOG)
		accept(fd, NULL, NULL);
	else if (actor->way < FLOCK)
		check(write(fd, "", 1) || true);
	else if (actor->way != CHILD)
		lock_file(actor->way, fd, false);
}

/* Returns false if the call fails. */
static inline bool wait_for_target(struct actor *actor)
{
	struct timespec tomorrow = { time(NULL) + 86400 };
	int fd = actor->ends[0], spare[2];
	char byte = 0;

	switch (actor->way) {
	case IDLE:
		stay();
	case MUTEX:
	case ROBUST:
	case PI:
	case SHARED_MUTEX:
		return !(actor->timed ? pthread_mutex_timedlock(&actor->mutex, &tomorrow) :
					pthread_mutex_lock(&actor->mutex));
	case RWLOCK:
		return !pthread_rwlock_rdlock(&actor->rwlock);
	case STREAM:
		flockfile(actor->stream);
		return true;
	case JOIN:
		return !pthread_join(actor->target->waiter.thread, NULL);
	case FULL_PIPE:
		return write(fd, &byte, 1) == 1;
	case SPLICE:
		return !pipe(spare) && splice(fd, NULL, spare[1], NULL, 1, 0) == 1;
	case POLL:
		return poll(&(struct pollfd){ fd, POLLIN }, 1, actor->timed ? 86400000 : -1) == 1;
	case BACKLOG:
		return !connect(socket(AF_UNIX, SOCK_STREAM, 0), &actor->path, sizeof(actor->path));
	case FLOCK:
	case POSIX_LOCK:
	case OFD_LOCK:
		return !lock_file(actor->way, fd, true);
	case CHILD:
		return waitpid(actor->target->waiter.thread, NULL, 0) > 0;
	default:
		return read(fd, &byte, 1) == 1;
	}
}

#endif /* SELFTESTS_PERF_EVENTS_WAIT_GRAPH_H */
