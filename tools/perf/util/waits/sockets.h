/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_SOCKETS_H
#define __PERF_WAITS_SOCKETS_H

#include <linux/inet_diag.h>

#include "waits.h"

struct waits_live;

enum waits_role {
	ROLE_NONE,
	ROLE_LISTENS,
	/* It was accepted; or it was connected to a listener; or it is one of a pair. */
	ROLE_SERVES,
	ROLE_ASKS,
	ROLE_PAIR,
};

struct waits_socket {
	u64 ino;
	int family, protocol;
	/* As for TCP, whatever the protocol. */
	u8 state;
	bool listens;
	/* A unix socket: its name, the file of that name, and its peer. Inodes may be 0. */
	const char *name;
	u32 file_ino, file_device, cookie[2];
	u64 peer;
	/* Who has yet to accept it; or, for a listener, how many are queued and not listed. */
	u64 listener;
	u32 unlisted;
	/* Any other: its addresses, with IPv4 mapped into IPv6. */
	struct inet_diag_sockid id;
	/* In bytes. For a unix socket, @unsent is the memory that its peer has yet to read. */
	u32 unsent, unread;
	/* For TCP, which side has sent data last. */
	enum { WORD_UNKNOWN, WORD_OURS, WORD_THEIRS } last_word;
};

/* The sockets of one network namespace. */
struct waits_network {
	u64 ino;
	/* Why some are missing, or 0. */
	int error;
	struct hashmap by_ino, by_address;
	/* Lists of those that anybody can address, by waits_socket__port() or __name(). */
	struct hashmap *by_port, *by_name;
	struct waits_array unix_sockets;
};

static inline long waits_socket__port(int protocol, __be16 port)
{
	return protocol << 16 | port;
}

static inline long waits_socket__name(const char *name, u32 file_ino)
{
	return file_ino ?: (long)str_hash(name);
}

const char *waits__unix_name(struct waits *waits, const char *path, int length);
enum waits_role waits_network__role(const struct waits_network *network,
				    const struct waits_socket *socket);
struct waits_network *waits_live__network(struct waits_live *live, u32 tid);
void waits_live__free_networks(struct waits_live *live);

#endif /* __PERF_WAITS_SOCKETS_H */
