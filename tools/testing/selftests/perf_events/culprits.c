// SPDX-License-Identifier: GPL-2.0
/*
 * culprits SCENE [NUMBER]: a service that is slow or stuck, with a known cause.
 * Makes the file "ready" when it is.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>

#include "waiters.h"

#define __own_frame	__attribute__((__noipa__, __optimize__("O0")))
#define PORT		9000

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static long number;

struct job {
	const char *name;
	void (*step)(void);
};

static void *repeat(void *arg)
{
	struct job *job = arg;

	prctl(PR_SET_NAME, job->name);
	for (;;)
		job->step();
	return NULL;
}

static void start(int nr, const char *name, void (*step)(void))
{
	struct job *job = malloc(sizeof(*job));
	pthread_attr_t small;
	pthread_t id;

	*job = (struct job){ name, step };
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	while (nr--)
		check(!pthread_create(&id, &small, repeat, job));
}

/* It is no descendant, so perf has to find it by what it does. */
static void start_stranger(const char *name, void (*step)(void))
{
	if (fork())
		return;

	if (!fork()) {
		FILE *pids = fopen("strangers", "a");

		fprintf(pids, "%d\n", getpid());
		fclose(pids);
		repeat(&(struct job){ name, step });
	}
	_exit(0);
}

static void compute(long us)
{
	struct timespec from, to;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
	do {
		for (int i = 0; i < 20000; i++)
			asm("");
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &to);
	} while ((to.tv_sec - from.tv_sec) * 1000000 + (to.tv_nsec - from.tv_nsec) / 1000 < us);
}

static __own_frame void rest(void)
{
	pause();
}

static __own_frame void look_up(void)
{
	pthread_mutex_lock(&index_lock);
	pthread_mutex_unlock(&index_lock);
	usleep(200);
}

static __own_frame void rehash(void)
{
	pthread_mutex_lock(&index_lock);
	for (;;)
		asm("");
}

static void spinner(void)
{
	start(1, "rehasher", rehash);
	while (!pthread_mutex_trylock(&index_lock))
		pthread_mutex_unlock(&index_lock);
	start(4, "worker", look_up);
	start(30, "pool", rest);
}

static __own_frame void compact(void)
{
	pthread_mutex_lock(&index_lock);
	usleep(number ?: 50000);
	pthread_mutex_unlock(&index_lock);
	usleep(1000);
}

static void convoy(void)
{
	start(1, "compactor", compact);
	start(4, "worker", look_up);
	start(30, "pool", rest);
}

static __own_frame void try_again(void)
{
	struct timespec until;

	do {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += 30000000;
		until.tv_sec += until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
	} while (pthread_mutex_timedlock(&index_lock, &until));
	pthread_mutex_unlock(&index_lock);
	usleep(5000);
}

static __own_frame void compact_rarely(void)
{
	pthread_mutex_lock(&index_lock);
	usleep(400000);
	pthread_mutex_unlock(&index_lock);
	usleep(20000);
}

static void retrier(void)
{
	start(1, "compactor", compact_rarely);
	start(1, "retrier", try_again);
}

static void hopeless(void)
{
	spinner();
	start(1, "retrier", try_again);
}

/* A lock that does not say who has it. */
static int bare_lock;

static void take(void)
{
	while (__atomic_exchange_n(&bare_lock, 1, __ATOMIC_ACQUIRE))
		syscall(__NR_futex, &bare_lock, FUTEX_WAIT_PRIVATE, 1, NULL);
}

static void give(void)
{
	__atomic_store_n(&bare_lock, 0, __ATOMIC_RELEASE);
	syscall(__NR_futex, &bare_lock, FUTEX_WAKE_PRIVATE, 1);
}

static void pass_through(void)
{
	take();
	give();
	usleep(50);
}

static int turns[2][2];

static void hold_in_turn(int who, long us)
{
	char token;

	check(read(turns[who][0], &token, 1) == 1);
	take();
	usleep(us);
	give();
	usleep(100);
	check(write(turns[!who][1], &token, 1) == 1);
}

static void hold_long(void)
{
	hold_in_turn(0, 3 * number);
}

static void hold_short(void)
{
	hold_in_turn(1, number);
}

/* One has the lock for three times as long as the other. */
static void two_holders(void)
{
	check(!pipe(turns[0]) && !pipe(turns[1]) && write(turns[0][1], "", 1) == 1);
	start(1, "long", hold_long);
	start(1, "short", hold_short);
	start(4, "worker", pass_through);
}

static pthread_cond_t has_items = PTHREAD_COND_INITIALIZER;
static int items;

static __own_frame void parse_input(void)
{
	compute(40000);
}

static __own_frame void produce(void)
{
	parse_input();
	pthread_mutex_lock(&index_lock);
	items++;
	pthread_cond_signal(&has_items);
	pthread_mutex_unlock(&index_lock);
}

static __own_frame void consume(void)
{
	pthread_mutex_lock(&index_lock);
	while (!items)
		pthread_cond_wait(&has_items, &index_lock);
	items--;
	pthread_mutex_unlock(&index_lock);
}

static void producer(void)
{
	start(1, "producer", produce);
	start(3, "consumer", consume);
}

static struct sockaddr_in backend_address;
static int listener, to_relay[2];

static __own_frame void query_db(void)
{
	usleep(number * 1000);
}

static __own_frame void answer(void)
{
	static const char reply[] = "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n";
	int fd = accept(listener, NULL, NULL);
	char request[4096];

	if (read(fd, request, sizeof(request)) > 0) {
		query_db();
		send(fd, reply, sizeof(reply) - 1, MSG_NOSIGNAL);
	}
	close(fd);
}

static void serve(void (*step)(void))
{
	backend_address = (struct sockaddr_in){ AF_INET, htons(PORT), { htonl(INADDR_LOOPBACK) } };
	listener = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	check(!bind(listener, (void *)&backend_address, sizeof(backend_address)));
	check(!listen(listener, 64));
	start_stranger("backend", step);
	close(listener);
}

/* It takes NUMBER milliseconds for each request. */
static void backend(void)
{
	serve(answer);
}

static int ask_backend(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	check(!connect(fd, (void *)&backend_address, sizeof(backend_address)));
	check(write(fd, "?", 1) == 1);
	return fd;
}

static __own_frame void relay(void)
{
	char byte, reply[64];
	int fd;

	check(read(to_relay[1], &byte, 1) == 1);
	fd = ask_backend();
	check(read(fd, reply, sizeof(reply)) > 0);
	close(fd);
	check(write(to_relay[1], &byte, 1) == 1);
}

static __own_frame void ask(void)
{
	char byte;

	check(write(to_relay[0], "", 1) == 1 && read(to_relay[0], &byte, 1) == 1);
}

static void chain(void)
{
	backend();
	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, to_relay));
	start_stranger("relay", relay);
	close(to_relay[1]);
	start(1, "client", ask);
}

static __own_frame void tick(void)
{
	usleep(500000);
}

static void answer_beside_ticker(void)
{
	start(1, "ticker", tick);
	repeat(&(struct job){ "backend", answer });
}

static void await_backend(void)
{
	char byte;

	check(read(ask_backend(), &byte, 1) == 1);
}

/* Nothing tells which thread of the backend would answer. */
static void bystander(void)
{
	serve(answer_beside_ticker);
	start(1, "client", await_backend);
}

static int loop_files[3], loop;

static __own_frame void in_epoll(void)
{
	epoll_wait(loop, &(struct epoll_event){}, 1, -1);
}

static __own_frame void in_poll(void)
{
	struct pollfd files[] = {
		{ loop_files[0], POLLIN }, { loop_files[1], POLLIN }, { loop_files[2], POLLIN },
	};

	poll(files, 3, -1);
}

static __own_frame void in_select(void)
{
	fd_set files;

	FD_ZERO(&files);
	for (int i = 0; i < 3; i++)
		FD_SET(loop_files[i], &files);
	select(FD_SETSIZE, &files, NULL, NULL, NULL);
}

static __own_frame void idle_client(void)
{
	struct pollfd files[] = { { to_relay[0], POLLIN }, { turns[0][0], POLLIN } };

	poll(files, 2, -1);
}

/* Event loops with a listener and an idle client. With a NUMBER, they have asked a backend too. */
static void loops(void)
{
	struct sockaddr_un address = { AF_UNIX, "front.socket" };

	loop_files[2] = -1;
	if (number) {
		backend();
		loop_files[2] = ask_backend();
	}

	loop_files[0] = socket(AF_UNIX, SOCK_STREAM, 0);
	unlink(address.sun_path);
	check(!bind(loop_files[0], (void *)&address, sizeof(address)) && !listen(loop_files[0], 1));
	to_relay[0] = socket(AF_UNIX, SOCK_STREAM, 0);
	check(!connect(to_relay[0], (void *)&address, sizeof(address)) && !pipe(turns[0]));
	if (in_process("client"))
		repeat(&(struct job){ "client", idle_client });

	close(to_relay[0]);
	check(!pipe(turns[0]));
	loop_files[1] = accept(loop_files[0], NULL, NULL);
	loop_files[2] = number ? loop_files[2] : turns[0][0];
	loop = epoll_create1(0);
	for (int i = 0; i < 3; i++)
		epoll_ctl(loop, EPOLL_CTL_ADD, loop_files[i], &(struct epoll_event){ EPOLLIN });

	start(2, "epoller", in_epoll);
	start(1, "poller", in_poll);
	start(1, "selecter", in_select);
}

static __own_frame void commit(void)
{
	int fd = open("mount/journal", O_RDONLY);

	check(!fsync(fd));
	close(fd);
}

static void syncer(void)
{
	start(1, "committer", commit);
}

static __own_frame void crunch(void)
{
	compute(1000);
}

static void cruncher(void)
{
	start(1, "cruncher", crunch);
}

/* NUMBER threads wait for one that is slow. */
static void throng(void)
{
	long nr = number;

	number = 500000;
	start(1, "compactor", compact);
	start(nr, "worker", look_up);
}

int main(int argc, char **argv)
{
	static const struct job scenes[] = {
		{ "spinner", spinner }, { "convoy", convoy }, { "retrier", retrier },
		{ "two-holders", two_holders }, { "producer", producer }, { "backend", backend },
		{ "chain", chain }, { "loops", loops }, { "syncer", syncer },
		{ "cruncher", cruncher }, { "throng", throng }, { "bystander", bystander },
		{ "hopeless", hopeless }, {}
	};
	const struct job *scene = scenes;

	while (argc > 1 && scene->name && strcmp(scene->name, argv[1]))
		scene++;
	if (argc < 2 || !scene->name)
		errx(2, "usage: culprits SCENE [NUMBER]");

	number = argc > 2 ? atol(argv[2]) : 0;
	scene->step();
	usleep(200000);
	ready();
}
