// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on a socket: the holders are the processes that have its peer open, if that is here.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <string.h>

#include "resolve.h"
#include "sockets.h"

static void add_owners(struct waits_query *query, u64 ino)
{
	struct waits_descriptors *descriptors = waits_query__descriptors(query);
	const struct waits_descriptor *end;

	for (size_t i = waits_descriptors__first(descriptors, ino); i < descriptors->all.nr; i++) {
		end = descriptors->all.items[i];
		if (end->ino != ino)
			break;
		if (end->is_socket)
			waits_query__add_holder(query, end->pid);
	}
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

/* With SO_REUSEPORT there can be several, and nothing says which of them has the connection. */
static const struct waits_socket *only_listener(const struct waits_network *network,
						const struct inet_diag_sockid *id)
{
	const struct waits_socket *listener, *found = NULL;

	waits_array__for_each(&network->listeners, listener) {
		if (listener->id.idiag_sport != id->idiag_sport ||
		    (memcmp(listener->id.idiag_src, id->idiag_src, sizeof(id->idiag_src)) &&
		     !is_any_address(listener->id.idiag_src)))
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

static void resolve_inet(struct waits_query *query, const struct waits_network *network,
			 const struct waits_socket *socket, bool has_peer)
{
	const struct inet_diag_sockid *id = &socket->id;
	struct inet_diag_sockid reverse = {
		.idiag_sport = id->idiag_dport,
		.idiag_dport = id->idiag_sport,
	};
	struct waits *waits = query->live->waits;
	const struct waits_socket *peer;

	waits_query__say(query, "%s socket %s", socket->protocol == IPPROTO_TCP ? "TCP" : "UDP",
			 address_words(waits, id->idiag_src, id->idiag_sport));
	if (!id->idiag_dport)
		return;

	memcpy(reverse.idiag_src, id->idiag_dst, sizeof(id->idiag_dst));
	memcpy(reverse.idiag_dst, id->idiag_src, sizeof(id->idiag_src));
	peer = waits__lookup(&network->by_address, (long)&reverse);
	waits_query__say(query, "%s -> %s%s", query->thread->waits_for,
			 address_words(waits, id->idiag_dst, id->idiag_dport),
			 socket->protocol != IPPROTO_TCP ? "" : !peer ? ", a remote peer" :
			 peer->ino ? "" : ", not yet accepted");
	if (!peer || !has_peer || socket->protocol != IPPROTO_TCP)
		return;

	/* TCP may be holding back what the peer has already written. */
	query->open_ended |= query->facts.reads && peer->unsent;
	peer = peer->ino ? peer : only_listener(network, &reverse);
	if (peer)
		add_owners(query, peer->ino);
}

void waits__resolve_socket(struct waits_query *query)
{
	const struct waits_network *network = waits_live__network(query->live, query->wait->tid);
	const struct waits_socket *socket = waits__lookup(&network->by_ino, query->wait->ino);
	bool has_peer = query->facts.kind == WAIT_SOCKET &&
			(query->facts.reads || query->facts.writes);

	if (!socket)
		waits_query__say(query, "socket:[%" PRIu64 "]", (u64)query->wait->ino);
	else if (socket->family == AF_UNIX)
		resolve_unix(query, network, socket, has_peer);
	else
		resolve_inet(query, network, socket, has_peer);

	if (query->facts.kind == WAIT_ACCEPT || (socket && socket->listens))
		waits_query__say(query, "a connection on %s", query->thread->waits_for);
}
