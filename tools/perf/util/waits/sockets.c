// SPDX-License-Identifier: GPL-2.0
/*
 * The unix, TCP and UDP sockets of a network namespace, from sock_diag.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "live.h"
#include "proc.h"
#include "sockets.h"

struct dump {
	struct waits *waits;
	struct waits_network *network;
	int fd, family, protocol;
};

static size_t hash_address(long key, void *ctx __maybe_unused)
{
	const struct inet_diag_sockid *id = (void *)key;

	return ((size_t)id->idiag_sport << 16 | id->idiag_dport) + id->idiag_src[3] * 31UL +
	       id->idiag_dst[3];
}

static bool same_address(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((void *)a, (void *)b, offsetof(struct inet_diag_sockid, idiag_if));
}

/* A client can be listed before or after the socket that has yet to accept it. */
static struct waits_socket *find_socket(struct dump *dump, u64 ino)
{
	struct waits_socket *socket = ino ? waits__lookup(&dump->network->by_ino, ino) : NULL;

	if (!socket) {
		socket = waits__zalloc(dump->waits, sizeof(*socket));
		socket->ino = ino;
		socket->family = dump->family;
		socket->protocol = dump->protocol;
		if (ino)
			waits__index(&dump->network->by_ino, ino, socket);
	}

	return socket;
}

/* With an @ for the 0 that starts an abstract one. */
const char *waits__unix_name(struct waits *waits, const char *path, int length)
{
	return waits__text(waits, "%c%.*s", path[0] ?: '@', length - 1, path + 1);
}

static void take_queue(struct dump *dump, struct waits_socket *listener, const u32 *inodes, int nr)
{
	listener->unlisted = 0;
	for (int i = 0; i < nr; i++)
		find_socket(dump, inodes[i])->listener = listener->ino;
}

static void take_unix(struct dump *dump, struct unix_diag_msg *message, int size)
{
	struct waits_socket *socket = find_socket(dump, message->udiag_ino);
	bool first = !socket->state;

	socket->state = message->udiag_state;
	socket->listens = socket->state == TCP_LISTEN;
	memcpy(socket->cookie, message->udiag_cookie, sizeof(socket->cookie));
	for (struct rtattr *attr = (void *)(message + 1); RTA_OK(attr, size);
	     attr = RTA_NEXT(attr, size)) {
		const u32 *numbers = RTA_DATA(attr);
		int length = RTA_PAYLOAD(attr);

		if (attr->rta_type == UNIX_DIAG_PEER) {
			socket->peer = numbers[0];
		} else if (attr->rta_type == UNIX_DIAG_NAME && length) {
			socket->name = waits__unix_name(dump->waits, RTA_DATA(attr), length);
		} else if (attr->rta_type == UNIX_DIAG_VFS) {
			socket->file_ino = numbers[0];
			socket->file_device = numbers[1];
		} else if (attr->rta_type == UNIX_DIAG_RQLEN && socket->listens) {
			socket->unlisted = numbers[0];
		} else if (attr->rta_type == UNIX_DIAG_RQLEN) {
			socket->unread = numbers[0];
			socket->unsent = numbers[1];
		} else if (attr->rta_type == UNIX_DIAG_ICONS) {
			take_queue(dump, socket, numbers, length / sizeof(u32));
		}
	}

	if (first)
		waits__append(dump->waits, &dump->network->unix_sockets, socket);
	if (first && socket->name && (socket->listens || message->udiag_type == SOCK_DGRAM))
		waits__file(dump->waits, dump->network->by_name,
			    waits_socket__name(socket->name, socket->file_ino), socket);
}

/* An IPv6 socket can be the peer of an IPv4 one. */
static void map_ipv4(__be32 *address)
{
	address[3] = address[0];
	address[2] = htonl(0xffff);
	address[1] = 0;
	address[0] = 0;
}

/* The start of struct tcp_info. That of an older C library ends before the counts of bytes. */
struct tcp_counts {
	u32 settings[11], last_data_sent, last_ack_sent, last_data_recv, metrics[12];
	u64 rates[2], bytes_acked, bytes_received;
};

static void take_tcp_info(struct waits_socket *socket, const struct tcp_counts *tcp)
{
	u32 sent = tcp->last_data_sent, received = tcp->last_data_recv;

	/* A client's SYN counts as a byte. Times are in ticks, so a quick exchange is a tie. */
	if (tcp->bytes_acked <= 1 && !socket->unsent)
		socket->last_word = WORD_THEIRS;
	else if (!tcp->bytes_received || sent != received)
		socket->last_word = !tcp->bytes_received || sent < received ? WORD_OURS :
									      WORD_THEIRS;
}

static void take_inet(struct dump *dump, struct inet_diag_msg *message, int size)
{
	struct waits_socket *socket = find_socket(dump, message->idiag_inode);

	socket->id = message->id;
	socket->state = message->idiag_state;
	socket->listens = socket->state == TCP_LISTEN;
	socket->unsent = socket->listens ? 0 : message->idiag_wqueue;
	socket->unread = socket->listens ? 0 : message->idiag_rqueue;
	for (struct rtattr *attr = (void *)(message + 1); RTA_OK(attr, size);
	     attr = RTA_NEXT(attr, size)) {
		struct tcp_counts tcp;

		if (attr->rta_type == INET_DIAG_INFO && RTA_PAYLOAD(attr) >= sizeof(tcp))
			take_tcp_info(socket, memcpy(&tcp, RTA_DATA(attr), sizeof(tcp)));
	}

	if (message->idiag_family == AF_INET) {
		map_ipv4(socket->id.idiag_src);
		map_ipv4(socket->id.idiag_dst);
	}

	/* One that is closed has no inode, like one that is not accepted yet, but no holder. */
	if (socket->listens || dump->protocol == IPPROTO_UDP)
		waits__file(dump->waits, dump->network->by_port,
			    waits_socket__port(dump->protocol, socket->id.idiag_sport), socket);
	else if (socket->ino || socket->state == TCP_ESTABLISHED)
		waits__index(&dump->network->by_address, (long)&socket->id, socket);
}

/* Returns an errno. */
static int read_dump(struct dump *dump)
{
	u64 buffer[4096];

	for (;;) {
		int size = recv(dump->fd, buffer, sizeof(buffer), 0);

		if (size <= 0)
			return size ? errno : EIO;

		for (struct nlmsghdr *part = (void *)buffer; NLMSG_OK(part, (unsigned int)size);
		     part = NLMSG_NEXT(part, size)) {
			/* Both of these start with the result. */
			if (part->nlmsg_type == NLMSG_DONE || part->nlmsg_type == NLMSG_ERROR)
				return -*(int *)NLMSG_DATA(part);

			if (dump->family == AF_UNIX)
				take_unix(dump, NLMSG_DATA(part),
					  NLMSG_PAYLOAD(part, sizeof(struct unix_diag_msg)));
			else
				take_inet(dump, NLMSG_DATA(part),
					  NLMSG_PAYLOAD(part, sizeof(struct inet_diag_msg)));

			if (!(part->nlmsg_flags & NLM_F_MULTI))
				return 0;
		}
	}
}

static int ask(struct dump *dump, u16 flags, const void *body, size_t size)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 largest;
	} request = {
		.header = { NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | flags },
	};

	memcpy(&request.largest, body, size);
	return send(dump->fd, &request, request.header.nlmsg_len, 0) < 0 ? errno : read_dump(dump);
}

static int dump_inet(struct dump *dump, int family, int protocol)
{
	struct inet_diag_req_v2 request = {
		.sdiag_family	= family,
		.sdiag_protocol	= protocol,
		.idiag_ext	= protocol == IPPROTO_TCP ? 1 << (INET_DIAG_INFO - 1) : 0,
		.idiag_states	= ~(1U << TCP_TIME_WAIT),
	};

	dump->family = family;
	dump->protocol = protocol;
	return ask(dump, NLM_F_DUMP, &request, sizeof(request));
}

/* If one queue is too long for the kernel to list, it has the clients that are left over. */
static void infer_queue(struct waits_network *network)
{
	struct waits_socket *socket, *listener = NULL;
	u32 left = 0;

	waits_array__for_each(&network->unix_sockets, socket) {
		if (socket->unlisted && listener)
			return;
		listener = socket->unlisted ? socket : listener;
		left += socket->state == TCP_ESTABLISHED && !socket->peer && !socket->listener &&
			!socket->name;
	}

	waits_array__for_each(&network->unix_sockets, socket) {
		if (listener && left <= listener->unlisted && socket->state == TCP_ESTABLISHED &&
		    !socket->peer && !socket->listener && !socket->name)
			socket->listener = listener->ino;
	}
}

/*
 * A queue that does not fit in one message ends a dump, with no error. So queues have
 * a dump of their own, and each listener that this does not reach is asked for alone.
 */
static int dump_unix(struct dump *dump)
{
	struct unix_diag_req request = {
		.sdiag_family	= AF_UNIX,
		.udiag_states	= ~0U,
		.udiag_show	= UDIAG_SHOW_NAME | UDIAG_SHOW_VFS | UDIAG_SHOW_PEER |
				  UDIAG_SHOW_RQLEN,
	};
	struct waits_socket *socket;
	int err;

	dump->family = AF_UNIX;
	err = ask(dump, NLM_F_DUMP, &request, sizeof(request));

	request.udiag_states = 1U << TCP_LISTEN;
	request.udiag_show = UDIAG_SHOW_ICONS;
	ask(dump, NLM_F_DUMP, &request, sizeof(request));
	waits_array__for_each(&dump->network->unix_sockets, socket) {
		request.udiag_ino = socket->ino;
		memcpy(request.udiag_cookie, socket->cookie, sizeof(socket->cookie));
		if (socket->unlisted)
			ask(dump, 0, &request, sizeof(request));
	}

	infer_queue(dump->network);
	return err;
}

/* A netlink socket stays in the namespace that it was made in. */
static int open_diag(int namespace)
{
	int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), fd = -1, err;
	struct stat own, other = {};
	bool away;

	fstat(namespace, &other);
	away = !fstat(home, &own) && own.st_ino != other.st_ino;

	if (!away || !setns(namespace, CLONE_NEWNET))
		fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	err = errno;

	if (away && fd >= 0)
		setns(home, CLONE_NEWNET);
	close(home);
	return fd < 0 ? -err : fd;
}

static void fill_network(struct waits *waits, struct waits_network *network, int namespace)
{
	struct dump dump = { waits, network, .fd = open_diag(namespace) };

	if (dump.fd < 0) {
		network->error = -dump.fd;
	} else {
		/* A kernel need not have IPv6. */
		network->error = dump_unix(&dump);
		network->error = dump_inet(&dump, AF_INET, IPPROTO_TCP) ?: network->error;
		network->error = dump_inet(&dump, AF_INET, IPPROTO_UDP) ?: network->error;
		dump_inet(&dump, AF_INET6, IPPROTO_TCP);
		dump_inet(&dump, AF_INET6, IPPROTO_UDP);
		close(dump.fd);
	}

	/* A process that has just ended has no namespace to open, and no sockets. */
	if (network->error == EBADF)
		return;

	if (network->error == EPERM)
		waits__append(waits, &waits->notes,
			      "Sockets in another network namespace have no addresses and no peers. That needs CAP_SYS_ADMIN.");
	else if (network->error)
		waits__append(waits, &waits->notes,
			      "Some sockets have no addresses and no peers. That needs CONFIG_UNIX_DIAG, CONFIG_INET_DIAG and CONFIG_INET_UDP_DIAG.");
}

enum waits_role waits_network__role(const struct waits_network *network,
				    const struct waits_socket *socket)
{
	const struct waits_socket *peer = waits__lookup(&network->by_ino, socket->peer);
	long port = waits_socket__port(IPPROTO_TCP, socket->id.idiag_sport);

	if (socket->listens)
		return ROLE_LISTENS;
	if (socket->family != AF_UNIX && socket->protocol != IPPROTO_TCP)
		return ROLE_NONE;
	if (socket->family != AF_UNIX)
		return waits__filed(network->by_port, port)->nr ? ROLE_SERVES : ROLE_ASKS;

	/* One that is accepted has its listener's name. */
	if (socket->name && !socket->listener)
		return socket->peer ? ROLE_SERVES : ROLE_NONE;
	if (socket->listener || (peer && peer->name))
		return peer && !peer->peer ? ROLE_NONE : ROLE_ASKS;

	return peer ? ROLE_PAIR : ROLE_NONE;
}

/* The one that @tid is in. */
struct waits_network *waits_live__network(struct waits_live *live, u32 tid)
{
	int namespace = waits_proc__open_namespace(tid, "net");
	struct waits_network *network;
	struct stat id = {};

	/* A kernel without network namespaces has no such file, and but one network. */
	fstat(namespace, &id);
	waits_array__for_each(&live->networks, network) {
		if (network->ino == id.st_ino)
			goto out;
	}

	network = waits__zalloc(live->waits, sizeof(*network));
	network->ino = id.st_ino;
	network->by_port = waits__new_index(live->waits);
	network->by_name = waits__new_index(live->waits);
	waits__init_index(&network->by_ino);
	hashmap__init(&network->by_address, hash_address, same_address, NULL);
	waits__append(live->waits, &live->networks, network);
	fill_network(live->waits, network, namespace);
out:
	close(namespace);
	return network;
}

void waits_live__free_networks(struct waits_live *live)
{
	struct waits_network *network;

	waits_array__for_each(&live->networks, network) {
		hashmap__clear(&network->by_ino);
		hashmap__clear(&network->by_address);
	}
}
