// SPDX-License-Identifier: GPL-2.0
/*
 * Events whose user callchains are found by .eh_frame, and their samples.
 */
#include <linux/cleanup.h>
#include <linux/perf_event.h>
#include <linux/perf_overhead.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <linux/vmalloc.h>
#include <asm/tlb.h>

#include "eh_frame_cache.h"

struct eh_frame_cache __rcu *eh_frame_cache;
static DEFINE_MUTEX(users_lock);
static unsigned int nr_users;

static int add_user(void)
{
	struct eh_frame_cache *cache;

	guard(mutex)(&users_lock);
	if (!nr_users) {
		cache = vzalloc(sizeof(*cache));
		if (!cache)
			return -ENOMEM;

		rcu_assign_pointer(eh_frame_cache, cache);
		eh_frame_index_allow(true);
	}

	nr_users++;
	return 0;
}

void perf_eh_frame_free(struct perf_event *event)
{
	struct eh_frame_cache *cache;

	if (!event->eh_frame)
		return;

	guard(mutex)(&users_lock);
	if (--nr_users)
		return;

	eh_frame_index_allow(false);
	cache = rcu_replace_pointer(eh_frame_cache, NULL, lockdep_is_held(&users_lock));
	/* Under the lock, so that opening and closing in a loop cannot pile caches up. */
	synchronize_rcu();
	vfree(cache);
}

int perf_eh_frame_ioctl(struct perf_event *event, unsigned long flags)
{
	struct eh_frame_walk any = {};
	int err;

	lockdep_assert_held(&event->ctx->mutex);

	if (!perf_eh_frame_begin(&any))
		return -EOPNOTSUPP;
	if (flags & ~PERF_EH_FRAME_DEEP || !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return -EINVAL;

	err = event->eh_frame ? 0 : add_user();
	if (!err)
		WRITE_ONCE(event->eh_frame, flags | PERF_EH_FRAME_ON);
	return err;
}

static unsigned long current_caller(struct eh_frame_walk *walk, unsigned long sp, unsigned long ip)
{
#ifdef CONFIG_UPROBES
	if (!current->utask || ip != uprobe_get_trampoline_vaddr())
		return ip;

	for (struct return_instance *ri = current->utask->return_instances; ri; ri = ri->next) {
		if (ri->stack == sp)
			return ri->orig_ret_vaddr;
	}
#endif
	return ip;
}

static enum perf_stack_end walk_current(struct eh_frame_walk *walk,
					struct perf_callchain_entry_ctx *chain)
{
	struct perf_callchain_entry *entry = chain->entry;
	enum perf_stack_end end;

	/* An exec has changed the memory, but not yet the registers. */
	if (!current->mm->end_code || perf_callchain_store_context(chain, PERF_CONTEXT_USER))
		return PERF_STACK_UNKNOWN;

	walk->next = entry->ip + entry->nr;
	walk->end = walk->next + chain->max_stack - chain->nr;
	pagefault_disable();
	end = eh_frame_walk(walk);
	pagefault_enable();
	entry->nr = walk->next - entry->ip;
	return end;
}

static __always_inline struct perf_callchain_entry *
own_callchain(struct perf_event *event, struct pt_regs *regs, enum perf_stack_end *end)
{
	struct perf_callchain_entry_ctx chain = { .max_stack = event->attr.sample_max_stack };
	struct eh_frame_walk walk;
	int context;
	u64 mark;

	if (event->attr.exclude_callchain_user || !is_user_task(current) || !current->mm ||
	    perf_guest_state() || !nmi_uaccess_okay())
		return NULL;

	eh_frame_walk_init(&walk, current, current->mm,
			   user_mode(regs) ? regs : task_pt_regs(current));
	walk.caller = current_caller;
	if (!perf_eh_frame_begin(&walk))
		return NULL;

	chain.entry = get_callchain_entry(&context);
	if (!chain.entry)
		return NULL;

	mark = perf_overhead(perf_cost_begin());
	chain.entry->nr = 0;
	if (!event->attr.exclude_callchain_kernel && !user_mode(regs)) {
		perf_callchain_store_context(&chain, PERF_CONTEXT_KERNEL);
		perf_callchain_kernel(&chain, regs);
	}

	*end = walk_current(&walk, &chain);
	put_callchain_entry(context);
	perf_overhead(perf_cost_end(mark, event, PERF_OVERHEAD_CALLCHAIN));
	return chain.entry;
}

/* That of current, whatever task @event is on. NULL if it cannot be walked in this way. */
struct perf_callchain_entry *perf_eh_frame_callchain(struct perf_event *event,
						     struct pt_regs *regs, enum perf_stack_end *end)
{
	return own_callchain(event, regs, end);
}

/* Returns false if the sample has no such user frames, and is to get the usual callchain. */
bool perf_eh_frame_sample(struct perf_sample_data *data, struct perf_event *event,
			  struct pt_regs *regs)
{
	if (event->ctx->task && event->ctx->task != current)
		return false;

	data->callchain = own_callchain(event, regs, &data->stack_end);
	return data->callchain;
}
