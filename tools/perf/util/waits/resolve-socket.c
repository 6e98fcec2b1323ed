// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a socket: the holders are the processes that have its peer open, if that is here.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/net.h>

#include "resolve.h"

static void add_owners(struct waits_query *query, u64 ino)
{
	const struct waits_descriptor *end;

	waits_array__for_each(waits__filed(waits_query__descriptors(query)->sockets, ino), end)
		waits_query__add_holder(query, end->pid);
}

/* The name that a connect or a sendto was given, if any. */
static const char *unix_destination(struct waits_query *query)
{
	const struct perf_record_wait *wait = query->wait;
	bool packed = !strcmp(query->facts.call, "socketcall");
	int at = query->facts.connects ? 1 : 4, start = offsetof(struct sockaddr_un, sun_path);
	struct sockaddr_un address;
	u64 args[6] = {};
	int size;

	if (!query->facts.connects &&
	    (packed ? wait->args[0] != SYS_SENDTO : strcmp(query->facts.call, "sendto") != 0))
		return NULL;

	if (packed)
		waits_proc__peek(wait->tid, wait->args[1], args, sizeof(args));
	else
		memcpy(args, wait->args, sizeof(args));

	size = min_t(size_t, (u32)args[at + 1], sizeof(address));
	if (!args[at] || size <= start ||
	    waits_proc__peek(wait->tid, args[at], &address, size) != (size_t)size)
		return NULL;

	return waits__unix_name(query->live->waits, address.sun_path, size - start);
}

static const struct waits_socket *find_by_name(struct waits_query *query,
					       const struct waits_network *network,
					       const char *name)
{
	const struct waits_socket *socket, *found = NULL;
	const struct waits_array *namesakes;
	struct statx file = {};

	if (name[0] != '@' && !waits_proc__find_file(query->wait->tid, AT_FDCWD, name, &file))
		return NULL;

	namesakes = waits__filed(network->by_name, waits_socket__name(name, file.stx_ino));
	waits_array__for_each(namesakes, socket) {
		/* On some file systems, stat() gives another device than the kernel's own. */
		if (socket->file_ino != (u32)file.stx_ino ||
		    (strcmp(socket->name, name) &&
		     (!file.stx_ino ||
		      socket->file_device != (file.stx_dev_major << 20 | file.stx_dev_minor))))
			continue;
		if (found)
			return NULL;
		found = socket;
	}

	return found;
}

static void resolve_unix_name(struct waits_query *query, const struct waits_network *network,
			      const char *name)
{
	const struct waits_socket *other = find_by_name(query, network, name);

	/* A path can lead into any network namespace. */
	if (!other && name[0] != '@')
		other = find_by_name(query, waits_live__network(query->live, getpid()), name);

	waits_query__say(query, "unix socket %s%s", name,
			 query->facts.connects ? ", whose backlog is full" : "");
	/* A sender's own buffer may be full of what it has sent to others. */
	query->open_ended |= !query->facts.connects;
	if (other)
		add_owners(query, other->ino);
}

static void resolve_unix(struct waits_query *query, const struct waits_network *network,
			 const struct waits_socket *socket, bool has_peer)
{
	u64 other = socket->peer ?: socket->listener;
	const struct waits_socket *peer = waits__lookup(&network->by_ino, other);
	const char *name = socket->name ?: peer ? peer->name : NULL;

	if (name)
		waits_query__say(query, "unix socket %s", name);
	else
		waits_query__say(query, "unix socket:[%" PRIu64 "]", socket->ino);

	if (socket->listener && !socket->peer)
		waits_query__say(query, "%s, not yet accepted", query->thread->waits_for);
	query->peer = peer;
	if (other && has_peer)
		add_owners(query, other);
}

static const char *address_words(struct waits *waits, const __be32 *words, __be16 port)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	memcpy(&address, words, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return waits__text(waits, "%s:%u",
				   inet_ntop(AF_INET, &words[3], text, sizeof(text)), ntohs(port));

	return waits__text(waits, "[%s]:%u", inet_ntop(AF_INET6, &address, text, sizeof(text)),
			   ntohs(port));
}

static bool is_any_address(const __be32 *words)
{
	return !words[0] && !words[1] && !words[3] && (!words[2] || words[2] == htonl(0xffff));
}

/* A socket that talks to its own machine gets the other's address, unless it asks otherwise. */
static bool talks_to_itself(const struct inet_diag_sockid *id)
{
	struct in6_addr other;

	memcpy(&other, id->idiag_dst, sizeof(other));
	return !memcmp(id->idiag_src, &other, sizeof(other)) || IN6_IS_ADDR_LOOPBACK(&other) ||
	       (IN6_IS_ADDR_V4MAPPED(&other) && other.s6_addr[12] == IN_LOOPBACKNET);
}

/* Would @socket get what is sent to the source of @id? */
static bool is_bound_to(const struct waits_socket *socket, const struct inet_diag_sockid *id)
{
	return !memcmp(socket->id.idiag_src, id->idiag_src, sizeof(id->idiag_src)) ||
	       is_any_address(socket->id.idiag_src);
}

/* With SO_REUSEPORT there can be several, and nothing says which of them has the connection. */
static const struct waits_socket *only_listener(const struct waits_array *listeners,
						const struct inet_diag_sockid *id)
{
	const struct waits_socket *listener, *found = NULL;

	waits_array__for_each(listeners, listener) {
		if (!is_bound_to(listener, id))
			continue;

		/* One for IPv6 alone often stands beside one for IPv4. */
		if (found && found->family == listener->family)
			return NULL;
		if (!found ||
		    listener->family == (id->idiag_src[2] == htonl(0xffff) ? AF_INET : AF_INET6))
			found = listener;
	}

	return found;
}

/* A connected socket hears only from that address. */
static void find_udp_peers(struct waits_query *query, const struct waits_array *bound,
			   const struct inet_diag_sockid *reverse)
{
	const struct waits_socket *peer;

	waits_array__for_each(bound, peer) {
		if (is_bound_to(peer, reverse))
			add_owners(query, peer->ino);
	}
}

static void resolve_inet(struct waits_query *query, const struct waits_network *network,
			 const struct waits_socket *socket, bool has_peer)
{
	const struct inet_diag_sockid *id = &socket->id;
	struct inet_diag_sockid reverse = {
		.idiag_sport = id->idiag_dport,
		.idiag_dport = id->idiag_sport,
	};
	bool connects = socket->state == TCP_SYN_SENT, local = talks_to_itself(id);
	struct waits *waits = query->live->waits;
	const struct waits_socket *peer;
	const struct waits_array *bound;
	const char *remark = "";

	waits_query__say(query, "%s socket %s", socket->protocol == IPPROTO_TCP ? "TCP" : "UDP",
			 address_words(waits, id->idiag_src, id->idiag_sport));
	if (!id->idiag_dport)
		return;

	waits_query__say(query, "%s -> %s", query->thread->waits_for,
			 address_words(waits, id->idiag_dst, id->idiag_dport));
	memcpy(reverse.idiag_src, id->idiag_dst, sizeof(id->idiag_dst));
	memcpy(reverse.idiag_dst, id->idiag_src, sizeof(id->idiag_src));
	bound = waits__filed(network->by_port,
			     waits_socket__port(socket->protocol, id->idiag_dport));
	if (socket->protocol != IPPROTO_TCP) {
		if (local && has_peer && query->facts.reads)
			find_udp_peers(query, bound, &reverse);
		return;
	}

	/* While a backlog is full, the listener's half of a connection does not exist. */
	peer = waits__lookup(&network->by_address, (long)&reverse);
	if (!peer && !local) {
		remark = connects ? ", which does not answer" :
				    ", a peer outside this network namespace";
	} else if (!peer || !peer->ino) {
		/* TCP gives up on a handshake in the end. */
		query->open_ended |= !peer;
		peer = peer || socket->state == TCP_ESTABLISHED || connects ?
		       only_listener(bound, &reverse) : NULL;
		remark = connects ? ", not yet connected" : bound->nr ? ", not yet accepted" : "";
	} else {
		/* TCP may be holding back what the peer has already written. */
		query->open_ended |= query->facts.reads && peer->unsent;
	}

	waits_query__say(query, "%s%s", query->thread->waits_for, remark);
	query->peer = peer;
	if (peer && has_peer)
		add_owners(query, peer->ino);
}

void waits__resolve_socket(struct waits_query *query)
{
	const struct waits_network *network = waits_live__network(query->live, query->wait->tid);
	const struct waits_socket *socket = waits__lookup(&network->by_ino, query->wait->ino);
	bool has_peer = query->facts.kind == WAIT_SOCKET &&
			(query->facts.reads || query->facts.writes || query->facts.connects);
	const char *name;

	/* A socket stays where it was made, which for a service may be outside its namespace. */
	if (!socket) {
		network = waits_live__network(query->live, getpid());
		socket = waits__lookup(&network->by_ino, query->wait->ino);
	}

	query->socket = socket;
	query->role = socket ? waits_network__role(network, socket) : ROLE_NONE;
	name = socket && socket->family == AF_UNIX ? unix_destination(query) : NULL;
	if (name)
		resolve_unix_name(query, network, name);
	else if (waits_query__recall(query))
		return;
	else if (!socket)
		waits_query__say(query, "socket:[%" PRIu64 "]", (u64)query->wait->ino);
	else if (socket->family == AF_UNIX)
		resolve_unix(query, network, socket, has_peer);
	else
		resolve_inet(query, network, socket, has_peer);

	if (query->facts.kind == WAIT_ACCEPT || (socket && socket->listens))
		waits_query__say(query, "a connection on %s", query->thread->waits_for);
}
