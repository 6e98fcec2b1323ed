/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hooks that time what is done for perf events. All are safe in an NMI, and
 * are called with preemption disabled, unless they say otherwise. They cost a
 * static branch each until somebody asks for accounting.
 */
#ifndef _LINUX_PERF_OVERHEAD_H
#define _LINUX_PERF_OVERHEAD_H

#include <linux/errno.h>
#include <linux/jump_label_ratelimit.h>
#include <uapi/linux/perf_overhead.h>

struct hlist_head;
struct perf_callchain_entry;
struct perf_event;
struct perf_event_context;
struct perf_event_cost;
struct perf_event_pmu_context;
struct perf_overhead;
struct perf_sample_data;
struct pt_regs;
struct task_struct;

/* A span in which the task may sleep. Zeroes mean that accounting was off. */
struct perf_task_span {
	u64 mark, runtime;
	unsigned long switches;
	/* At an exit: whether an event is being taken apart, and a reference to its account. */
	bool has_event;
	struct perf_overhead *payer;
};

#ifdef CONFIG_PERF_EVENTS_OVERHEAD
extern struct static_key_false_deferred perf_overhead_key;
#define perf_overhead_on()	static_branch_unlikely(&perf_overhead_key.key)

int perf_overhead_ioctl(struct perf_event *event, struct perf_overhead_query __user *uarg);
int perf_overhead_inherit(struct perf_event *child);
void perf_overhead_sync_child(struct perf_event *child);
void perf_overhead_close(struct perf_event *event);
#define perf_cost_of(event)	READ_ONCE((event)->cost)
void perf_cost_free(struct perf_event_cost *cost, u64 mark);
void perf_cost_end_exit(struct perf_task_span *span);
void perf_note_throttled(struct perf_event *event, bool throttled);
#define perf_is_throttled(event)	unlikely(atomic64_read(&(event)->time_throttled) & 1)
#else
#define perf_overhead_on()	false

static inline int perf_overhead_ioctl(struct perf_event *event,
				      struct perf_overhead_query __user *uarg)
{
	return -ENOTTY;
}

static inline int perf_overhead_inherit(struct perf_event *child)
{
	return 0;
}

static inline struct perf_event_cost *perf_cost_of(struct perf_event *event)
{
	return NULL;
}

static inline void perf_overhead_sync_child(struct perf_event *child) { }
static inline void perf_overhead_close(struct perf_event *event) { }
static inline void perf_cost_free(struct perf_event_cost *cost, u64 mark) { }
static inline void perf_cost_end_exit(struct perf_task_span *span) { }
static inline void perf_note_throttled(struct perf_event *event, bool throttled) { }

static inline bool perf_is_throttled(struct perf_event *event)
{
	return false;
}
#endif

/* Evaluates @call only while accounting is on; to 0 otherwise, if it has a value. */
#define perf_overhead(call)	(perf_overhead_on() ? (call) : (typeof(call))0)
#define perf_budget(call)	(IS_ENABLED(CONFIG_PERF_EVENTS_BUDGET) ? perf_overhead(call) : 0)

/*
 * A span starts with perf_cost_begin(), or one of its kin, and is charged by the
 * function that is given the mark. A mark of 0 means that accounting was off.
 */
u64 perf_cost_begin(void);
void perf_cost_end(u64 mark, struct perf_event *event, enum perf_overhead_type type);
void perf_cost_end_interrupt(u64 mark, struct perf_event *event, struct pt_regs *regs);
void perf_cost_count_sample(struct perf_event *event, unsigned int size);

/* A whole span: a mark kept by the caller would make it save registers while accounting is off. */
struct perf_callchain_entry *perf_cost_callchain(struct pt_regs *regs, bool kernel, bool user,
						 bool crosstask, struct perf_event *event,
						 u64 defer_cookie);

/* Charged only if a record was begun in between. */
u64 perf_cost_begin_side_band(void);
void perf_cost_note_record(struct perf_event *event);
void perf_cost_end_side_band(u64 mark, struct perf_event *event);

/* Around building a record and offering it to all events. The outer two may be preempted. */
void perf_cost_begin_record(enum perf_overhead_type type);
void perf_cost_note_offered(void);
void perf_cost_end_record(void);

/* Around what a task's events need at its fork, exec and exit. These may be preempted. */
void perf_cost_begin_task(struct perf_task_span *span);
void perf_cost_end_task(struct perf_task_span *span, struct task_struct *task);
/* Before each event of an exiting task. perf_cost_end_exit() has to follow in any case. */
void perf_cost_exit_event(struct perf_task_span *span, struct perf_event *event);

/*
 * These keep their marks to themselves, which spares the hottest paths a register.
 * A tracepoint's events are each charged from the one before, or from the probe.
 */
void perf_cost_begin_tracepoint(void);
void perf_cost_end_tracepoint(struct perf_event *event, struct pt_regs *regs, int rctx);
bool perf_cost_begin_software(struct perf_event *event, struct perf_sample_data *data);
void perf_cost_end_software(struct perf_event *event, struct pt_regs *regs);
void perf_cost_count_steps(struct hlist_head *events);

/* Split among the events that are noted in between. Interrupts are disabled throughout. */
u64 perf_cost_begin_shared(void);
void perf_cost_note_moved(struct perf_event *event, bool active);
void perf_cost_note_pmu(struct perf_event_pmu_context *pmu_ctx);
void perf_cost_note_context(struct perf_event_context *ctx);
void perf_cost_end_shared(u64 mark, enum perf_overhead_type type);

/* Times all of @call, even its prologue, if @task has events. Shared spans inside it join it. */
#define perf_cost_switch(task, call)						\
do {										\
	if (perf_overhead_on() && rcu_access_pointer((task)->perf_event_ctxp)) {	\
		u64 __mark = perf_cost_begin_shared();				\
										\
		call;								\
		perf_cost_end_shared(__mark, PERF_OVERHEAD_SWITCH);		\
	} else {								\
		call;								\
	}									\
} while (0)

u64 perf_cost_begin_handler(void);
void perf_cost_end_handler(u64 mark);

/*
 * For a PMU's driver, with interrupts disabled. The overflows in @call count as one
 * interrupt, and their events share the time that the driver takes.
 */
#define perf_cost_handler(call)							\
do {										\
	u64 __mark = perf_overhead(perf_cost_begin_handler());			\
										\
	call;									\
	if (IS_ENABLED(CONFIG_PERF_EVENTS_OVERHEAD) && __mark)			\
		perf_cost_end_handler(__mark);					\
} while (0)

u64 perf_budget_extra_period(struct perf_event *event, u64 period);

#endif /* _LINUX_PERF_OVERHEAD_H */
