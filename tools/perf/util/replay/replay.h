/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_REPLAY_H
#define __PERF_REPLAY_REPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include "util/recorder/splitter.h"
#include "util/synthetic-events.h"

struct evlist;
struct perf_replay;

/* Set by the commands that prefer the kernel's account of itself to /proc's. */
extern bool replay_kernel_maps;
/* A replay has had the symbols of BPF programs, so they need not be made up. */
extern bool replay_gave_bpf;

/* Where replayed records go. */
struct replay_output {
	const struct perf_tool *tool;
	struct machine *machine;
	perf_event__handler_t process;
	/* If set, takes many records at a time. */
	int (*write)(const struct perf_tool *tool, void *records, size_t size);
	/* If set, is called after each write(), so that no ring overflows during a long replay. */
	int (*drain)(const struct perf_tool *tool);
};

typedef int (*replay_batch_fn)(void *records, size_t size, void *data);

bool replay__possible(int fd, u32 flags);
int replay__run(int fd, u32 flags, replay_batch_fn fn, void *data);
int replay__run_with(int fd, struct perf_replay *arg, replay_batch_fn fn, void *data);
size_t replay__filter(void *records, size_t size, bool (*keep)(union perf_event *, void *),
		      void *data);
int replay_output__send(const struct replay_output *out, void *records, size_t size);
int evlist__tracking_fd(struct evlist *evlist, int thread);
void replay__note_ksymbol(const union perf_event *event);

/* These return -EOPNOTSUPP, having done nothing, if /proc has to serve instead. */
int machine__replay_kernel_map(struct machine *machine);
int machine__replay_modules(struct machine *machine, struct evlist *evlist);
int machine__replay_ksymbols(struct machine *machine, bool bpf);
int evlist__replay_cgroups(struct evlist *evlist, struct replay_output *out);

#endif /* __PERF_REPLAY_REPLAY_H */
