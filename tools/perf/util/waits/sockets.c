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

static void take_unix(struct dump *dump, struct unix_diag_msg *message, int size)
{
	struct waits_socket *socket = find_socket(dump, message->udiag_ino);

	socket->listens = message->udiag_state == TCP_LISTEN;
	for (struct rtattr *attr = (void *)(message + 1); RTA_OK(attr, size);
	     attr = RTA_NEXT(attr, size)) {
		const u32 *inodes = RTA_DATA(attr);
		const char *name = RTA_DATA(attr);
		int length = RTA_PAYLOAD(attr);

		if (attr->rta_type == UNIX_DIAG_PEER)
			socket->peer = inodes[0];
		else if (attr->rta_type == UNIX_DIAG_NAME && length)
			socket->name = waits__text(dump->waits, "%c%.*s", name[0] ?: '@',
						   length - 1, name + 1);

		for (int i = 0; attr->rta_type == UNIX_DIAG_ICONS && i < length / 4; i++)
			find_socket(dump, inodes[i])->listener = socket->ino;
	}
}

/* An IPv6 socket can be the peer of an IPv4 one. */
static void map_ipv4(__be32 *address)
{
	address[3] = address[0];
	address[2] = htonl(0xffff);
	address[1] = 0;
	address[0] = 0;
}

static void take_inet(struct dump *dump, struct inet_diag_msg *message)
{
	struct waits_socket *socket = find_socket(dump, message->idiag_inode);

	socket->id = message->id;
	socket->listens = message->idiag_state == TCP_LISTEN;
	socket->unsent = socket->listens ? 0 : message->idiag_wqueue;
	if (message->idiag_family == AF_INET) {
		map_ipv4(socket->id.idiag_src);
		map_ipv4(socket->id.idiag_dst);
	}

	/* One that is closed has no inode, like one that is not accepted yet, but no holder. */
	if (socket->listens)
		waits__append(dump->waits, &dump->network->listeners, socket);
	else if (dump->protocol == IPPROTO_TCP &&
		 (socket->ino || message->idiag_state == TCP_ESTABLISHED))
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
				take_inet(dump, NLMSG_DATA(part));
		}
	}
}

static int dump_sockets(struct dump *dump, int family, int protocol)
{
	struct {
		struct nlmsghdr header;
		union {
			struct unix_diag_req local;
			struct inet_diag_req_v2 inet;
		};
	} request = {
		.header = {
			.nlmsg_type	= SOCK_DIAG_BY_FAMILY,
			.nlmsg_flags	= NLM_F_REQUEST | NLM_F_DUMP,
		},
		.inet = {
			.sdiag_family	= family,
			.sdiag_protocol	= protocol,
			.idiag_states	= ~(1U << TCP_TIME_WAIT),
		},
	};

	request.header.nlmsg_len = NLMSG_LENGTH(sizeof(request.inet));
	if (family == AF_UNIX) {
		request.header.nlmsg_len = NLMSG_LENGTH(sizeof(request.local));
		request.local.udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS;
	}

	dump->family = family;
	dump->protocol = protocol;
	return send(dump->fd, &request, request.header.nlmsg_len, 0) < 0 ? errno : read_dump(dump);
}

/* A netlink socket stays in the namespace that it was made in. */
static int open_diag(int namespace, u64 ino)
{
	int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), fd = -1, err;
	struct stat own;
	bool away = !fstat(home, &own) && own.st_ino != ino;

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
	struct dump dump = { waits, network, .fd = open_diag(namespace, network->ino) };

	if (dump.fd < 0) {
		network->error = -dump.fd;
	} else {
		/* A kernel need not have IPv6, and UDP has no holders to miss. */
		network->error = dump_sockets(&dump, AF_UNIX, 0);
		network->error = dump_sockets(&dump, AF_INET, IPPROTO_TCP) ?: network->error;
		dump_sockets(&dump, AF_INET6, IPPROTO_TCP);
		dump_sockets(&dump, AF_INET, IPPROTO_UDP);
		dump_sockets(&dump, AF_INET6, IPPROTO_UDP);
		close(dump.fd);
	}

	if (network->error == EPERM)
		waits__append(waits, &waits->notes,
			      "Sockets in another network namespace have no addresses and no peers. That needs CAP_SYS_ADMIN.");
	else if (network->error)
		waits__append(waits, &waits->notes,
			      "Some sockets have no addresses and no peers. That needs CONFIG_UNIX_DIAG and CONFIG_INET_DIAG.");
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
