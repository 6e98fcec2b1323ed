/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_LIVE_H
#define __PERF_WAITS_LIVE_H

#include <sys/types.h>
#include <linux/perf_waits.h>

#include "kind.h"
#include "waits.h"

struct evlist;
struct evsel;
struct machine;

/* A process as the kernel lists it, whether or not it is in the snapshot. */
struct waits_listed {
	u32 pid, ppid;
	/* One of its other threads, if it has any; the first may have exited. */
	u32 tid;
};

/* A file with code in it, or the code that one process has generated. */
struct waits_image {
	const struct perf_record_mmap2 *mmap;
	u32 pid;
	/* Both are NULL if the file's mount does not answer. */
	struct map *map;
	const char *path;
	/* By offset, the frame of each address that was met. */
	struct hashmap frames;
};

/* What it takes to make a snapshot of the running system. */
struct waits_live {
	struct waits *waits;
	struct evlist *evlist;
	struct evsel *evsel;
	/* The event of @evsel, and one that replays data mappings too. */
	int fd, data_fd;

	/* The kernel's records, for a recording: each item is a struct waits_batch. */
	struct waits_array batches;
	struct hashmap comms;
	/* Processes of other users, and threads of which only a part could be seen. */
	unsigned long hidden, denied, in_exec, mm_locked;
	/* All processes, once holders were looked for; and why there may be more. */
	struct waits_array everyone;
	struct hashmap *listed;
	bool holders_hidden, holders_outside;
	/* Processes that are looked into without joining the snapshot. */
	struct hashmap *strangers;
	/* For the resolvers: answers by object, and threads of any namespace by their own ids. */
	struct hashmap *answers, *namesakes;
	/* Also the first thread in each epoll, and by pid the sockets that are being read. */
	struct hashmap *epolls, *readers;
	struct waits_array namespaces;

	struct machine *machine;
	struct hashmap images, kernel_frames, mounts;
	struct waits_descriptors *descriptors;
	struct waits_array networks;
};

struct waits_batch {
	void *records;
	size_t size;
};

/* live.c */
int waits_live__open(struct waits_live *live, struct waits *waits);
void waits_live__close(struct waits_live *live);

/* snapshot.c */
int waits_live__list(struct waits_live *live, u32 pid, u32 flags, struct waits_array *list);
const struct waits_array *waits_live__everyone(struct waits_live *live);
const struct waits_listed *waits_live__listed(struct waits_live *live, u32 pid);
int waits_live__add(struct waits_live *live, u32 pid, bool descendants);
struct waits_process *waits_live__process(struct waits_live *live, u32 pid);
struct waits_thread *waits_live__thread(struct waits_live *live, u32 tid);
const struct waits_array *waits_live__data_maps(struct waits_live *live,
						struct waits_process *process);
const struct waits_array *waits_live__maps_of(struct waits_live *live, u32 tid);
const struct perf_record_mmap2 *waits_maps__find(const struct waits_array *maps, u64 address,
						 size_t *index);
void waits_live__look_again(struct waits_live *live, struct waits_process *process);
void waits_live__glance(struct waits_live *live, u32 pid,
			void (*fn)(struct waits_live *live, const struct perf_record_wait *wait,
				   void *data), void *data);
bool waits_live__has_left_cpu(struct waits_live *live, struct waits_thread *thread);
void waits_live__note_gaps(struct waits_live *live);

/* images.c */
void waits_live__init_images(struct waits_live *live);
void waits_live__free_images(struct waits_live *live);
const struct waits_frame *waits_live__frame(struct waits_live *live, struct waits_process *process,
					    u64 address);
const char *waits_live__variable(struct waits_live *live, struct waits_process *process,
				 u64 address);

/* running.c and stacks.c */
void waits_live__sample_running(struct waits_live *live, size_t from);
void waits_live__name_stack(struct waits_live *live, struct waits_thread *thread);

/* resolve.c, deadlock.c and save.c */
void waits_live__resolve(struct waits_live *live);
void waits_live__find_deadlocks(struct waits_live *live);
int waits_live__save(struct waits_live *live, const char *path);

#endif /* __PERF_WAITS_LIVE_H */
