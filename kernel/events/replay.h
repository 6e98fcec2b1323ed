/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_REPLAY_H
#define _KERNEL_EVENTS_REPLAY_H

#include <linux/bits.h>
#include <linux/bpf.h>
#include <linux/perf_replay.h>

#include "inject.h"
#ifdef CONFIG_PERF_EVENTS_SLEEPING_STACKS
#include "sleeping_user.h"
#endif

/* The kernel's ELF notes. vmlinux_build_id exists only in some configurations. */
extern const char __start_notes[], __stop_notes[];

/* LEADER, THREADS and MAPS are gone through for each process. */
enum perf_replay_stage {
	REPLAY_KERNEL,
	/* addr: the position of the last map done. */
	REPLAY_MODULES,
	/* addr: REPLAY_FORKED, as in the next stage. */
	REPLAY_LEADER,
	/* tid: the next thread. addr: twice its age, which survives its exit, and REPLAY_FORKED. */
	REPLAY_THREADS,
	/* addr: the end of the last mapping done. */
	REPLAY_MAPS,
	/* Comes after MODULES. addr: where the next symbol starts at the earliest. */
	REPLAY_BPF,
	/* These three follow. addr: the number of the next page, symbol or cgroup. */
	REPLAY_KPROBES,
	REPLAY_FTRACE,
	REPLAY_CGROUPS,
	REPLAY_STAGES
};

/* The task has its FORK, but no COMM yet. */
#define REPLAY_FORKED		1ULL

/* Between calls, the cursor's stage also carries the fields of these names. */
#define REPLAY_STAGE_MASK	GENMASK(7, 0)
#define REPLAY_STAGE_SCAN	BIT(8)
#define REPLAY_STAGE_TIMEOUTS	GENMASK(11, 9)
#define REPLAY_STAGE_MM_STUCK	BIT(12)

/* For a lock. It is long enough for a huge fork. */
#define REPLAY_PATIENCE_MS	512U

/* Pids, threads and mappings looked at in one call, whether or not they give a record. */
#define REPLAY_MAX_STEPS	8192
/* Passing over so many threads that have not changed counts as one step. */
#define REPLAY_SKIPS_PER_STEP	8
/* Processes of a scope that are picked out at a time. */
#define REPLAY_MAX_PICKED	256
/* Kernel frames in one sample. */
#define REPLAY_MAX_FRAMES	512U

/*
 * The state of one call. Functions that take it return 0 when their part is
 * complete, and -ENOSPC (no room) or -EAGAIN (no time) to end the call with the
 * cursor at the first thing that is not done.
 */
struct perf_replay_call {
	struct perf_event *event;
	struct perf_replay arg;
	/* Records are made here, as no lock can be held across a fault on the user's buffer. */
	void *buf;
	unsigned int room;
	unsigned int steps;
	bool perfmon;
	/* The process that arg.pid belongs to; 0 if there is none. */
	u32 top;
	/* The scope is too large to list, so every pid is tried instead. */
	bool scan;
	/* How often this replay has given up waiting for a lock. */
	unsigned int timeouts;
	/* It has done so for the mmap_lock of the process at the cursor. */
	bool mm_stuck;
	/* For how many jiffies this call has waited for that lock. */
	unsigned long mm_waited;
	/* A sample is cut short for want of this file; and until when the call waits for files. */
	u64 awaits;
	unsigned long deadline;
	/* The lowest pids in scope from the cursor on, in order; and whether there are no more. */
	struct {
		u32 pids[REPLAY_MAX_PICKED];
		unsigned int nr, next;
		bool complete;
	} picked;
	union {
		char path[PATH_MAX];
		struct bpf_ksym ksym;
#ifdef CONFIG_PERF_EVENTS_SLEEPING_STACKS
		struct {
			unsigned long frames[REPLAY_MAX_FRAMES];
			struct perf_user_returns returns;
		};
		u64 waker_words[REPLAY_MAX_FRAMES];
#endif
	};
};

void *perf_replay_reserve(struct perf_replay_call *call, u32 type, u16 misc, unsigned int size,
			  u32 pid, u32 tid);
int perf_replay_skip(struct perf_replay_call *call, struct task_struct *task,
		     enum perf_skipped_part part, enum perf_skipped_cause cause);
int perf_replay_breathe(struct perf_replay_call *call);

int perf_replay_lock(struct perf_replay_call *call, struct rw_semaphore *lock,
		     unsigned int patience);
bool perf_replay_visible(struct perf_replay_call *call, struct task_struct *task);
int perf_replay_begin_look(struct perf_replay_call *call, struct task_struct *leader);
bool perf_replay_allowed(struct perf_replay_call *call, struct task_struct *task);
void perf_replay_end_look(struct perf_replay_call *call, struct task_struct *leader);

int perf_replay_find_top(struct perf_replay_call *call);
struct task_struct *perf_replay_only_task(struct perf_replay_call *call);
bool perf_replay_in_scope(struct perf_replay_call *call, struct task_struct *task);
bool perf_replay_process_in_scope(struct perf_replay_call *call, struct task_struct *leader);
u32 perf_replay_next_pid(struct perf_replay_call *call);

int perf_replay_kernel(struct perf_replay_call *call);
int perf_replay_modules(struct perf_replay_call *call);

int perf_replay_bpf(struct perf_replay_call *call);
int perf_replay_kprobes(struct perf_replay_call *call);
int perf_replay_ftrace(struct perf_replay_call *call);
int perf_replay_symbol(struct perf_replay_call *call);
int perf_replay_module_symbols(struct perf_replay_call *call);

int perf_replay_cgroups(struct perf_replay_call *call);
int perf_replay_namespaces(struct perf_replay_call *call, struct task_struct *task, u32 tid);

int perf_replay_tasks(struct perf_replay_call *call);
int perf_replay_maps(struct perf_replay_call *call, struct task_struct *leader);
int perf_replay_one_vma(struct perf_replay_call *call, struct vm_area_struct *vma);

#ifdef CONFIG_PERF_EVENTS_REPLAY_VMA_LOCKS
int perf_replay_busy_mm(struct perf_replay_call *call, struct mm_struct *mm);
#else
static inline int perf_replay_busy_mm(struct perf_replay_call *call, struct mm_struct *mm)
{
	return -EBUSY;
}
#endif

#ifdef CONFIG_PERF_EVENTS_SLEEPING_STACKS
int perf_replay_check_sleeping(struct perf_event *event, u32 flags);
int perf_replay_sleeping(struct perf_replay_call *call, struct task_struct *task, u32 tid);
int perf_replay_sample(struct perf_replay_call *call, struct task_struct *task, u32 tid,
		       bool in_exec);
bool perf_replay_may_trace(struct perf_replay_call *call, struct task_struct *task);
#else
static inline int perf_replay_check_sleeping(struct perf_event *event, u32 flags)
{
	return -EOPNOTSUPP;
}

static inline int perf_replay_sleeping(struct perf_replay_call *call, struct task_struct *task,
				       u32 tid)
{
	return -EOPNOTSUPP;
}
#endif

static inline bool perf_replay_kernel_frames(const struct perf_event_attr *attr)
{
	return !attr->exclude_kernel && !attr->exclude_callchain_kernel;
}

/* Only for a call with PERF_REPLAY_WAITS, which needs CONFIG_PERF_EVENTS_WAITS. */
int perf_replay_wait(struct perf_replay_call *call, struct task_struct *task, u32 tid,
		     bool in_exec);
bool perf_replay_slept_through(struct perf_replay_call *call, struct task_struct *task);

static inline bool perf_replay_wants_waits(struct perf_replay_call *call)
{
	return IS_ENABLED(CONFIG_PERF_EVENTS_WAITS) && call->arg.flags & PERF_REPLAY_WAITS;
}

/* Only for a call with PERF_REPLAY_WAKERS, which needs CONFIG_PERF_EVENTS_WAKERS. */
int perf_wakers_mark(struct perf_event *event, struct task_struct *task, unsigned long switches);
int perf_replay_wakers(struct perf_replay_call *call);
int perf_replay_wakers_of(struct perf_replay_call *call, struct task_struct *task);

static inline bool perf_replay_wants_wakers(struct perf_replay_call *call)
{
	return IS_ENABLED(CONFIG_PERF_EVENTS_WAKERS) && call->arg.flags & PERF_REPLAY_WAKERS;
}

/* Does the caller know all about @task from an earlier replay? */
static inline bool perf_replay_unchanged(struct perf_replay_call *call, struct task_struct *task)
{
	return IS_ENABLED(CONFIG_PERF_EVENTS_WAITS) && call->arg.flags & PERF_REPLAY_CHANGED &&
	       perf_replay_slept_through(call, task);
}

#endif /* _KERNEL_EVENTS_REPLAY_H */
