// SPDX-License-Identifier: GPL-2.0
/*
 * Waits on several files. An event loop watches all of its files whether it is idle or not,
 * so its holders are only those from whom it expects something in particular.
 */
#include <inttypes.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>

#include "resolve.h"
#include "sockets.h"
#include "watched.h"

/* Of each rank. A proxy may have a hundred thousand. */
#define MAX_LISTED	32

struct census {
	/* Of the files that have the best rank so far: the first one's words, and all holders. */
	enum waits_rank rank;
	const char *words;
	size_t nr_of_rank[RANK_IDLE + 1];
	struct waits_array holders, watches[RANK_IDLE + 1];
	size_t listeners, sockets, pipes, others;
	const char *listener;
};

static bool is_child(struct waits_query *query, u32 pid)
{
	const struct waits_listed *listed = waits_live__listed(query->live, pid);

	return listed && listed->ppid == query->wait->pid;
}

static void keep_children(struct waits_query *file)
{
	size_t kept = 0;

	for (size_t i = 0; i < file->holders.nr; i++) {
		if (is_child(file, (unsigned long)file->holders.items[i]))
			file->holders.items[kept++] = file->holders.items[i];
	}

	file->holders.nr = kept;
}

/* Has it asked something over this connection, and not had the answer? */
static bool awaits_reply(struct waits_query *file)
{
	const struct waits_socket *socket = file->socket, *peer = file->peer;
	void *pid;

	if (socket->state == TCP_SYN_SENT || (peer && (peer->unread || peer->listens)))
		return true;
	if (socket->state != TCP_ESTABLISHED || socket->last_word == WORD_THEIRS)
		return false;
	if (socket->last_word == WORD_OURS)
		return true;

	/* A server that is ready for the next request has answered the last. */
	waits_array__for_each(&file->holders, pid) {
		if (waits_live__is_watching(file->live, (unsigned long)pid, peer->ino))
			return false;
	}

	return file->holders.nr;
}

static enum waits_rank rank_of_file(struct waits_query *file, const struct waits_watched *watched)
{
	enum waits_role role = file->socket ? file->role : ROLE_PAIR;

	if (role == ROLE_LISTENS || role == ROLE_NONE)
		return RANK_IDLE;
	if (watched->writes || (role == ROLE_ASKS && watched->reads && awaits_reply(file)))
		return RANK_BLOCKED;
	if (role != ROLE_PAIR)
		return role == ROLE_SERVES ? RANK_CLIENT : RANK_IDLE;

	return RANK_FOLLOWS;
}

static const char *line_of(struct waits_query *file, enum waits_rank rank)
{
	struct waits *waits = file->live->waits;
	const char *line = file->thread->waits_for;
	const struct waits_socket *socket = file->socket;
	u32 pid = file->holders.nr ? (unsigned long)file->holders.items[0] : 0;

	if (pid)
		line = waits__text(waits, "%s, to process %u (%s)%s", line, pid,
				   (char *)waits__lookup(&file->live->comms, pid) ?: "",
				   file->holders.nr > 1 ? " and others" : "");
	if (socket && !socket->listens)
		line = waits__text(waits, "%s; %u bytes to read, %u on their way", line,
				   socket->unread,
				   socket->unsent + (file->peer && !file->peer->listens &&
						     socket->family != AF_UNIX ?
						     file->peer->unread : 0));

	return rank == RANK_BLOCKED ? waits__text(waits, "%s; awaited", line) : line;
}

static void count_file(struct census *census, struct waits_query *file,
		       const struct waits_watched *watched)
{
	struct waits *waits = file->live->waits;
	enum waits_rank rank = rank_of_file(file, watched);
	const char *line = line_of(file, rank);
	void *pid;

	/* Of the other ends of a pipe, only a child can be expected to write. */
	if (rank == RANK_FOLLOWS)
		keep_children(file);
	if (rank == RANK_FOLLOWS && !file->holders.nr)
		rank = RANK_IDLE;

	if (census->nr_of_rank[rank]++ < MAX_LISTED)
		waits__append(waits, &census->watches[rank], line);
	if (rank < census->rank) {
		census->rank = rank;
		census->holders.nr = 0;
		census->words = waits__text(waits, "%s %s", rank == RANK_FOLLOWS ?
					    "a child's output on" : watched->writes ?
					    "room to write to" : "a reply on",
					    file->thread->waits_for);
	}

	waits_array__for_each(&file->holders, pid) {
		if (rank == census->rank && rank <= RANK_FOLLOWS)
			waits__append(waits, &census->holders, pid);
	}
}

/* As if the thread waited on this file alone. */
static void look_at_file(struct census *census, struct waits_query *query,
			 const struct waits_watched *watched)
{
	struct perf_record_wait wait = *query->wait;
	struct waits_thread thread = *query->thread;
	struct waits_query file = {
		.live		= query->live,
		.thread		= &thread,
		.wait		= &wait,
		.facts		= { watched->mode == S_IFSOCK ? WAIT_SOCKET : WAIT_PIPE, "poll",
				    .reads = watched->reads || !watched->writes,
				    .writes = watched->writes },
		.in_passing	= true,
	};

	wait.fd = watched->fd;
	wait.ino = watched->ino;
	if (watched->mode == S_IFSOCK)
		waits__resolve_socket(&file);
	else
		waits__find_pipe_ends(&file);

	if (file.role == ROLE_LISTENS && !census->listeners++)
		census->listener = thread.waits_for;
	census->sockets += watched->mode == S_IFSOCK && file.role != ROLE_LISTENS;
	census->pipes += watched->mode == S_IFIFO;
	count_file(census, &file, watched);
}

static const char *and_count(struct waits *waits, const char *words, size_t nr, const char *noun)
{
	return !nr ? words :
		     waits__text(waits, "%s%s%zu %s%s", words, words[0] ? ", " : "", nr, noun,
				 nr > 1 ? "s" : "");
}

static void sum_up(struct census *census, struct waits_query *query, const char *call)
{
	struct waits *waits = query->live->waits;
	size_t clients = census->nr_of_rank[RANK_CLIENT];
	const char *words = "", *line;

	if (census->rank <= RANK_FOLLOWS) {
		words = and_count(waits, census->words, census->nr_of_rank[census->rank] - 1,
				  "other");
		waits_query__say(query, "%s, in %s", words, call);
	} else {
		words = and_count(waits, words, clients, "client");
		if (census->listener)
			words = waits__text(waits, "%s%s%s", words, clients ? ", " : "",
					    census->listener);
		words = and_count(waits, words, census->listeners - !!census->listener,
				  "other listener");
		words = and_count(waits, words, census->sockets - clients, "quiet socket");
		words = and_count(waits, words, census->pipes, "pipe");
		words = and_count(waits, words, census->others, "other file");
		waits_query__say(query, "events of %s%s%s", call, words[0] ? ": " : "", words);
	}

	for (int rank = 0; rank <= RANK_IDLE; rank++) {
		waits_array__for_each(&census->watches[rank], line)
			waits__append(waits, &query->thread->watches, line);
	}
}

/* The threads of a pool share an epoll. */
static long key_of_epoll(const struct perf_record_wait *wait)
{
	return wait->pid + ((long)(u32)wait->args[0] << 22);
}

void waits__resolve_poll(struct waits_query *query)
{
	bool epoll = query->facts.kind == WAIT_EPOLL;
	struct census census = { .rank = RANK_IDLE };
	struct waits_thread *thread = query->thread;
	struct waits_live *live = query->live;
	struct waits_thread *first =
		epoll ? waits__lookup(live->epolls, key_of_epoll(query->wait)) : NULL;
	struct waits_watched *watched;
	struct waits_array list = {};

	/* Any of its other files could end the wait. */
	query->open_ended = true;
	if (first) {
		thread->waits_for = first->waits_for;
		thread->watches = first->watches;
		thread->rank = first->rank;
		thread->nr_holders = first->nr_holders;
		thread->holders = first->holders;
		return;
	}

	waits_live__list_watched(live, query->wait, &query->facts, &list);
	waits_array__for_each(&list, watched) {
		if (watched->mode)
			look_at_file(&census, query, watched);
		else
			census.others++;
	}

	sum_up(&census, query, epoll ? "an epoll" : "a poll");
	thread->rank = census.rank;
	query->holders = census.holders;
	waits_query__settle(query);
	if (epoll) {
		first = waits__zalloc(live->waits, sizeof(*first));
		*first = *thread;
		waits__index(live->epolls, key_of_epoll(query->wait), first);
	}
}
