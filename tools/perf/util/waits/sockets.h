/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_SOCKETS_H
#define __PERF_WAITS_SOCKETS_H

#include <linux/inet_diag.h>

#include "waits.h"

struct waits_live;

struct waits_socket {
	u64 ino;
	int family, protocol;
	bool listens;
	/* A unix socket: its path, its peer, and who has yet to accept it. Inodes may be 0. */
	const char *name;
	u64 peer, listener;
	/* Any other: its addresses, with IPv4 mapped into IPv6, and what it has yet to send. */
	struct inet_diag_sockid id;
	u32 unsent;
};

/* The sockets of one network namespace. */
struct waits_network {
	u64 ino;
	/* Why some are missing, or 0. */
	int error;
	struct hashmap by_ino, by_address;
	struct waits_array listeners;
};

struct waits_network *waits_live__network(struct waits_live *live, u32 tid);
void waits_live__free_networks(struct waits_live *live);

#endif /* __PERF_WAITS_SOCKETS_H */
