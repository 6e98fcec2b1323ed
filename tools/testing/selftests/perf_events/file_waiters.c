// SPDX-License-Identifier: GPL-2.0
/*
 * Processes that wait on files and for children, for the tests of perf waits.
 * Files are made in the current folder.
 *
 *   file_waiters locks|pipes|sockets|children   each kind of wait, with an idle holder
 *   file_waiters splices|backlogs               likewise
 *   file_waiters cycles                         deadlocks, and cycles that are none
 *   file_waiters reused                         a call whose descriptor is now another file
 *   file_waiters in-flight                      a wait that a passed descriptor can end
 *   file_waiters readers N                      N processes that read one pipe
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "waiters.h"

/* Starts a process that does this, and then stays. */
#define PROCESS(name, ...)				\
	do {						\
		if (in_process(name)) {			\
			__VA_ARGS__;			\
			stay();				\
		}					\
	} while (0)

static int open_file(const char *name)
{
	int fd = open(name, O_RDWR | O_CREAT, 0644);

	check(fd >= 0);
	return fd;
}

static void lock_range(int fd, int command, short type, short whence, off_t start, off_t length)
{
	check(!fcntl(fd, command, &(struct flock){ type, whence, start, length }));
}

static void lock_from_position(int fd)
{
	lseek(fd, 25, SEEK_SET);
	lock_range(fd, F_SETLKW, F_WRLCK, SEEK_CUR, 0, -3);
}

static void upgrade(int fd)
{
	lock_range(fd, F_OFD_SETLKW, F_RDLCK, SEEK_SET, 0, 0);
	lock_range(fd, F_OFD_SETLKW, F_WRLCK, SEEK_SET, 0, 0);
}

static void lock_by_mapping(int fd)
{
	check(!flock(fd, LOCK_EX) && mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
	close(fd);
}

static void locks(void)
{
	PROCESS("only-mapped", mmap(NULL, 1, PROT_READ, MAP_SHARED, open_file("mapped"), 0));
	PROCESS("has-mapped", lock_by_mapping(open_file("mapped")));
	PROCESS("mapped", flock(open_file("mapped"), LOCK_EX));

	PROCESS("has-flock", flock(open_file("a \"lock\""), LOCK_EX));
	PROCESS("only-open", open_file("a \"lock\""));
	PROCESS("other-kind", lock_range(open_file("a \"lock\""), F_SETLKW, F_WRLCK, 0, 0, 0));
	PROCESS("flock", flock(open_file("a \"lock\""), LOCK_SH));

	PROCESS("has-low", lock_range(open_file("ranges"), F_SETLKW, F_WRLCK, SEEK_SET, 0, 10));
	PROCESS("has-high", lock_range(open_file("ranges"), F_OFD_SETLKW, F_WRLCK, 0, 20, 5));
	PROCESS("low", lock_range(open_file("ranges"), F_OFD_SETLKW, F_RDLCK, SEEK_SET, 9, 11));
	PROCESS("high", lock_from_position(open_file("ranges")));

	PROCESS("shares", lock_range(open_file("shared"), F_OFD_SETLKW, F_RDLCK, SEEK_SET, 0, 0));
	PROCESS("upgrade", upgrade(open_file("shared")));
}

static void read_byte(int fd)
{
	char byte;

	check(read(fd, &byte, 1) == 1);
}

static void fill(int fd)
{
	static const char block[4096];

	for (;;)
		check(write(fd, block, sizeof(block)) > 0);
}

static void select_one(int fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	select(fd + 1, &set, NULL, NULL, NULL);
}

static void epoll_one(int fd, int timeout)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	check(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	epoll_wait(epoll, &event, 1, timeout);
}

static void pipes(void)
{
	int ends[2];

	check(!pipe(ends));
	PROCESS("no-reader", close(ends[1]));
	close(ends[0]);
	PROCESS("full", fill(ends[1]));
	close(ends[1]);

	check(!pipe(ends));
	PROCESS("no-writer", close(ends[0]));
	close(ends[1]);
	PROCESS("empty", read_byte(ends[0]));
	PROCESS("poll", poll(&(struct pollfd){ ends[0], POLLIN }, 1, -1));
	PROCESS("select", select_one(ends[0]));
	PROCESS("epoll", epoll_one(ends[0], -1));
	PROCESS("timed-epoll", epoll_one(ends[0], 86400000));
	PROCESS("several", poll((struct pollfd[]){ { ends[0], POLLIN }, { dup(ends[0]), POLLIN } },
				2, -1));
	close(ends[0]);

	check(!mkfifo("fifo", 0644));
	ends[0] = open("fifo", O_RDONLY | O_NONBLOCK);
	PROCESS("has-fifo", open("fifo", O_WRONLY), close(ends[0]));
	close(ends[0]);
	PROCESS("fifo", read_byte(open("fifo", O_RDONLY)));

	check(!mkfifo("fifo-idle", 0644) && !mkfifo("fifo-unopened", 0644));
	PROCESS("idle", read_byte(open("fifo-idle", O_RDWR)));
	PROCESS("opening", open("fifo-unopened", O_WRONLY));
}

/* Returns one end of a new pipe or socket pair, whose other end only @holder has. */
static int end_with(const char *holder, bool is_socket, int end)
{
	int ends[2];

	check(!(is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)));
	PROCESS(holder, dup2(ends[!end], 0), closefrom(3));
	close(ends[!end]);
	return ends[end];
}

static void send_for_ever(int to, int file)
{
	for (;;)
		check(sendfile(to, file, &(off_t){ 0 }, 4096) > 0);
}

static void splices(void)
{
	int empty = end_with("no-writer", false, 0), quiet = end_with("no-sender", true, 0);
	int full = end_with("no-reader", false, 1), deaf = end_with("no-receiver", true, 0);
	int file = open("/proc/self/exe", O_RDONLY), loaded[2], spare[2];
	char byte = 0;

	check(!pipe(loaded) && !pipe(spare) && write(loaded[1], "", 1) == 1);
	PROCESS("filler", fill(full));
	PROCESS("splice-in", splice(empty, NULL, spare[1], NULL, 1, 0));
	PROCESS("splice-out", splice(loaded[0], NULL, full, NULL, 1, 0));
	PROCESS("tee-in", tee(empty, spare[1], 1, 0));
	PROCESS("tee-out", tee(loaded[0], full, 1, 0));
	PROCESS("vmsplice", vmsplice(full, &(struct iovec){ &byte, 1 }, 1, 0));
	PROCESS("sendfile", send_for_ever(deaf, file));

	/* This one keeps the lock of its pipe. */
	check(!pipe(spare));
	PROCESS("splice-socket", splice(quiet, NULL, spare[1], NULL, 1, 0));
}

static void read_first(void *fd)
{
	read_byte((long)fd);
}

static void reused(void)
{
	int fd = end_with("true-writer", false, 0), ends[2];

	thread("reader", read_first, (void *)(long)fd);
	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && dup2(ends[0], fd) == fd);
	PROCESS("innocent", close(fd), close(ends[0]), read_byte(ends[1]));
	close(ends[1]);
	thread("after", read_first, (void *)(long)fd);
}

static void readers(int nr)
{
	int fd = end_with("no-writer", false, 0);

	while (nr--) {
		if (!fork()) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			read_byte(fd);
		}
	}
	PROCESS("last", read_byte(fd));
}

static int listen_at(void *address, socklen_t size)
{
	int fd = socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);

	check(!bind(fd, address, size) && !listen(fd, 8) && !getsockname(fd, address, &size));
	return fd;
}

static void ask(void *address, socklen_t size)
{
	int fd = socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);
	char byte;

	check(!connect(fd, address, size));
	recv(fd, &byte, 1, 0);
}

/* The server accepts one client, and no more. */
static void serve(const char * const names[3], void *address, socklen_t size)
{
	int fd = listen_at(address, size);

	PROCESS(names[0], accept(fd, NULL, NULL));
	close(fd);
	PROCESS(names[1], ask(address, size));
	PROCESS(names[2], ask(address, size));
}

static void datagrams(void)
{
	struct sockaddr_in udp = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(udp);

	check(!bind(fd, &udp, size) && !getsockname(fd, &udp, &size));
	PROCESS("udp-server");
	close(fd);
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	check(!connect(fd, &udp, size));
	PROCESS("udp", read_byte(fd));
	close(fd);
}

/* Returns once so many clients are queued, or once the backlog is full. */
static void queue_clients(void *address, socklen_t size, int nr)
{
	int family = ((struct sockaddr *)address)->sa_family;

	for (int fd; nr--; close(fd)) {
		fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
		if (connect(fd, address, size) && errno == EAGAIN)
			break;
	}
}

/* The queue of "long" is too long for sock_diag, if net.core.somaxconn allows that. */
static void backlogs(void)
{
	struct sockaddr_un full = { AF_UNIX, "full" }, abstract = { AF_UNIX, "\0full" };
	struct sockaddr_in tcp = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un longest = { AF_UNIX, "long" };
	const struct {
		const char *server, *client;
		void *address;
		socklen_t size;
		int backlog, queued;
	} *queue, queues[] = {
		{ "long-server", "long", &longest, sizeof(longest), 10000, 9000 },
		{ "path-server", "path", &full, sizeof(full), 1, 9 },
		{ "name-server", "name", &abstract, sizeof(abstract), 1, 9 },
		{ "tcp-server", "tcp", &tcp, sizeof(tcp), 1, 9 },
		{}
	};

	for (queue = queues; queue->server; queue++) {
		int fd = listen_at(queue->address, queue->size);

		check(!listen(fd, queue->backlog));
		PROCESS(queue->server);
		close(fd);
		queue_clients(queue->address, queue->size, queue->queued);
		PROCESS(queue->client, ask(queue->address, queue->size));
	}

	/* Where in the kernel's table each lies is up to chance. */
	for (int i = 0; i < 8; i++) {
		int fd = end_with("has-pair", true, 0);

		PROCESS("pair", read_byte(fd));
		close(fd);
	}
}

static void sockets(void)
{
	struct sockaddr_un local = { AF_UNIX, "socket" };
	struct sockaddr_in tcp = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 any = { AF_INET6 };
	int ends[2];

	serve((const char *[]){ "unix-server", "unix", "unix-queued" }, &local, sizeof(local));
	serve((const char *[]){ "tcp-server", "tcp", "tcp-queued" }, &tcp, sizeof(tcp));

	tcp.sin_port = 0;
	PROCESS("accept", accept(listen_at(&tcp, sizeof(tcp)), NULL, NULL));

	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	PROCESS("has-pair", close(ends[0]));
	close(ends[1]);
	PROCESS("pair-full", fill(ends[0]));
	close(ends[0]);

	datagrams();
	if (access("/proc/net/if_inet6", F_OK))
		return;

	/* As Java's are. */
	ends[0] = listen_at(&any, sizeof(any));
	PROCESS("ipv6-server", accept(ends[0], NULL, NULL));
	close(ends[0]);
	tcp.sin_port = any.sin6_port;
	PROCESS("ipv4-client", ask(&tcp, sizeof(tcp)));
}

static pid_t child(const char *name)
{
	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, name);
		stay();
	}

	return pid;
}

static void wait_for_group(void)
{
	pid_t pid = child("in-group");
	siginfo_t info;

	setpgid(pid, pid);
	child("not-in-group");
	waitid(P_PGID, pid, &info, WEXITED);
}

static void wait_in_vfork(void)
{
	child("not-vforked");
	if (!vfork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "vforked");
		stay();
	}
}

static void children(void)
{
	PROCESS("any", child("first"), child("second"), wait(NULL));
	PROCESS("one", child("not-wanted"), waitpid(child("wanted"), NULL, 0));
	PROCESS("group", wait_for_group());
	PROCESS("vfork", wait_in_vfork());
}

/* Each of two processes reads from the other. The second does @more first. */
static void face_off(const char *name, void (*more)(int fd))
{
	int ends[2];

	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	PROCESS(name, close(ends[1]), read_byte(ends[0]));
	close(ends[0]);
	PROCESS(name, more(ends[1]), read_byte(ends[1]));
	close(ends[1]);
}

static void nothing(int unused)
{
}

static void set_timeout(int fd)
{
	struct timeval day = { 86400 };

	check(!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &day, sizeof(day)));
}

static void set_alarm(int unused)
{
	signal(SIGALRM, nothing);
	alarm(86400);
}

static void set_fatal_alarm(int unused)
{
	alarm(86400);
}

static void share_with_child(int unused)
{
	child("bystander");
}

static void start_idle_thread(int unused)
{
	thread("bystander", (void *)stay, NULL);
}

static void poll_first(int fd)
{
	poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
}

static void cycles(void)
{
	face_off("polling", poll_first);
	face_off("deadlocked", nothing);
	face_off("time-out", set_timeout);
	face_off("alarm", set_alarm);
	face_off("fatal-alarm", set_fatal_alarm);
	face_off("other-holder", share_with_child);
	face_off("other-thread", start_idle_thread);
}

/* It reads a pipe that only it can write to, until the mail is opened. */
static void in_flight(void)
{
	int mail = end_with("addressee", true, 0), ends[2];
	struct {
		struct cmsghdr header;
		int fd;
	} rights = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr letter = { NULL, 0, &(struct iovec){ "", 1 }, 1, &rights, sizeof(rights) };

	if (in_process("sender")) {
		check(!pipe(ends));
		rights.fd = ends[1];
		check(sendmsg(mail, &letter, 0) == 1);
		read_byte(ends[0]);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*set_up)(void);
	} scenes[] = {
		{ "locks", locks }, { "pipes", pipes }, { "sockets", sockets },
		{ "children", children }, { "cycles", cycles }, { "splices", splices },
		{ "backlogs", backlogs }, { "reused", reused }, { "in-flight", in_flight }, {}
	}, *scene = scenes;

	if (argc == 3 && !strcmp(argv[1], "readers")) {
		readers(atoi(argv[2]));
		ready();
	}

	while (scene->name && (argc != 2 || strcmp(argv[1], scene->name)))
		scene++;
	if (!scene->name)
		errx(2, "usage: file_waiters SCENE, as the top of its source lists them");

	scene->set_up();
	ready();
}
