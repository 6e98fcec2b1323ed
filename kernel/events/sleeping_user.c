// SPDX-License-Identifier: GPL-2.0
/*
 * Reading another task's stack. Whatever has that task stuck, be it userfaultfd,
 * swap or its mmap_lock, must not catch the profiler too. So nothing is faulted in,
 * a chain ends where that would be, and the wait for the lock is short.
 */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>
#include <linux/uprobes.h>

#include "eh_frame.h"
#include "replay.h"

/* How far into a function without a frame its system call is looked for. */
#define MAX_LEAF_SIZE	1024
/* Less than for maps, since snapshots come again and again. */
#define PATIENCE_MS	(REPLAY_PATIENCE_MS / 4)

/* Only @task changes its list, so the caller has to keep it from running. */
void perf_user_returns_save(struct perf_user_returns *returns, struct task_struct *task)
{
	returns->nr = 0;
#ifdef CONFIG_UPROBES
	for (struct return_instance *ri = task->utask ? task->utask->return_instances : NULL;
	     ri && returns->nr < PERF_USER_MAX_RETURNS; ri = ri->next) {
		returns->calls[returns->nr].sp = ri->stack;
		returns->calls[returns->nr++].ip = ri->orig_ret_vaddr;
	}
#endif
}

/* The threads of a process share the patience, or a slow writer could delay each of them. */
static int perf_user_stack_lock(struct perf_replay_call *call, struct mm_struct *mm)
{
	unsigned long start = jiffies;
	int err;

	if (call->mm_stuck)
		return down_read_trylock(&mm->mmap_lock) ? 0 : -ETIME;

	err = perf_replay_lock(call, &mm->mmap_lock, PATIENCE_MS);
	call->mm_waited += jiffies - start;
	call->mm_stuck = err == -ETIME || call->mm_waited > msecs_to_jiffies(PATIENCE_MS);
	return err;
}

/* The caller has checked that it may trace @task. Returns -EAGAIN for a signal. */
int perf_user_stack_open(struct perf_user_stack *stack, struct perf_replay_call *call,
			 struct task_struct *task, const struct perf_user_returns *returns)
{
	int err;

	lockdep_assert_held(&task->signal->exec_update_lock);

	*stack = (struct perf_user_stack){ .mm = get_task_mm(task), .returns = returns };
	err = stack->mm ? perf_user_stack_lock(call, stack->mm) : 0;
	if (err) {
		mmput_async(stack->mm);
		stack->mm = NULL;
	}

	return err == -ETIME ? 0 : err;
}

void perf_user_stack_close(struct perf_user_stack *stack)
{
	if (stack->page)
		put_page(stack->page);

	if (stack->mm) {
		up_read(&stack->mm->mmap_lock);
		mmput_async(stack->mm);
	}
}

static bool perf_user_stack_seek(struct perf_user_stack *stack, unsigned long page_addr)
{
	struct page *page;

	if (stack->page && stack->page_addr == page_addr)
		return true;

	/* GUP complains about an address just below a stack. */
	if (!vma_lookup(stack->mm, page_addr) ||
	    get_user_pages_remote(stack->mm, page_addr, 1, FOLL_NOFAULT, &page, NULL) != 1)
		return false;

	if (stack->page)
		put_page(stack->page);
	stack->page = page;
	stack->page_addr = page_addr;
	return true;
}

/* Returns how many bytes were there to copy. */
size_t perf_user_stack_copy(struct perf_user_stack *stack, unsigned long addr, void *to,
			    size_t size)
{
	size_t done = 0;

	if (!stack->mm)
		return 0;

	addr = untagged_addr_remote(stack->mm, addr);
	while (done < size && perf_user_stack_seek(stack, (addr + done) & PAGE_MASK)) {
		size_t offset = offset_in_page(addr + done);
		size_t part = min_t(size_t, size - done, PAGE_SIZE - offset);
		void *page = kmap_local_page(stack->page);

		copy_from_user_page(vma_lookup(stack->mm, addr + done), stack->page, addr + done,
				    to + done, page + offset, part);
		kunmap_local(page);
		done += part;
	}

	return done;
}

/**
 * perf_user_stack_read - read from the memory of the task that is being walked
 * @stack: the walk
 * @addr: an address in that task, which need not be valid
 * @to: receives the bytes
 * @size: how many
 *
 * Return: whether all of them were in memory.
 */
bool perf_user_stack_read(struct perf_user_stack *stack, unsigned long addr, void *to, size_t size)
{
	return perf_user_stack_copy(stack, addr, to, size) == size;
}

static bool perf_user_stack_is_trampoline(struct perf_user_stack *stack, unsigned long ip)
{
	struct vm_area_struct *vma = stack->mm ? vma_lookup(stack->mm, ip) : NULL;

	return vma && vma->vm_start == ip && vma->vm_ops && vma->vm_ops->name &&
	       !strcmp(vma->vm_ops->name(vma) ?: "", "[uprobes]");
}

/**
 * perf_user_stack_caller - see through a uretprobe
 * @stack: the walk
 * @sp: the stack pointer with which a function was entered
 * @ip: its return address
 *
 * Going by @sp, not by order, stays right if the walk skips a probed function.
 *
 * Return: where the function will return to in the end.
 */
unsigned long perf_user_stack_caller(struct perf_user_stack *stack, unsigned long sp,
				     unsigned long ip)
{
	for (unsigned int i = 0; i < stack->returns->nr; i++) {
		if (stack->returns->calls[i].sp == sp && perf_user_stack_is_trampoline(stack, ip))
			return stack->returns->calls[i].ip;
	}

	return ip;
}

/**
 * perf_user_stack_link - what a link register says about the innermost function
 * @stack: the walk
 * @ip: where that function is
 * @link: the register, which perf_user_stack_read() has shown to follow a call
 * @target: where that call goes, or 0 if it is indirect
 *
 * A leaf function leaves its return address in the register and never on the stack.
 * In any other, the register may be left over from a call that the function made.
 *
 * Return: which of the two it is, as far as can be told without symbols.
 */
enum perf_user_link perf_user_stack_link(struct perf_user_stack *stack, unsigned long ip,
					 unsigned long link, unsigned long target)
{
	if (vma_lookup(stack->mm, link) != vma_lookup(stack->mm, ip))
		return PERF_USER_LINK_CALLER;
	if (!target)
		return PERF_USER_LINK_UNKNOWN;

	/* The function reaches from the target to @ip at least, and its caller is outside. */
	if (ip - target < MAX_LEAF_SIZE && (link <= target || link > ip))
		return PERF_USER_LINK_CALLER;

	return PERF_USER_LINK_LEFT_OVER;
}

/*
 * Copies the stack for an unwinder, and returns how many bytes were there. Where a
 * call pushes its return address, the copy gets the one that a uretprobe has hidden.
 */
size_t perf_user_stack_dump(struct perf_user_stack *stack, unsigned long sp, void *to, size_t size)
{
	size = perf_user_stack_copy(stack, sp, to, size);

	for (unsigned int i = 0; size >= sizeof(long) && i < stack->returns->nr; i++) {
		unsigned long offset = stack->returns->calls[i].sp - sp, *slot = to + offset;

		if (offset <= size - sizeof(long) &&
		    perf_user_stack_is_trampoline(stack, get_unaligned(slot)))
			put_unaligned(stack->returns->calls[i].ip, slot);
	}

	return size;
}

/**
 * perf_user_stack_store - add a frame to the callchain
 * @stack: the walk
 * @ip: the frame's return address
 *
 * Return: false if the chain is full or @ip is 0, so that the walk should end.
 */
bool perf_user_stack_store(struct perf_user_stack *stack, unsigned long ip)
{
	/* The highest values mark a change of context in a chain. */
	if (!ip || ip >= (u64)PERF_CONTEXT_MAX || stack->next == stack->end)
		return false;

	*stack->next++ = ip;
	return true;
}

struct sleeping_walk {
	struct eh_frame_walk walk;
	struct perf_user_stack *stack;
};

#define stack_of(walk) (container_of(walk, struct sleeping_walk, walk)->stack)

static bool read_for_walk(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size)
{
	return perf_user_stack_read(stack_of(walk), addr, to, size);
}

static unsigned long caller_for_walk(struct eh_frame_walk *walk, unsigned long sp, unsigned long ip)
{
	return perf_user_stack_caller(stack_of(walk), sp, ip);
}

/* Returns false, and stores nothing, if the task cannot be walked in that way. */
bool perf_user_stack_walk_by_eh_frame(struct perf_user_stack *stack, struct task_struct *task,
				      struct pt_regs *regs)
{
	struct sleeping_walk sleeper = { .stack = stack };
	struct eh_frame_walk *walk = &sleeper.walk;

	eh_frame_walk_init(walk, task, stack->mm, regs);
	if (!IS_ENABLED(CONFIG_PERF_EVENTS_EH_FRAME) || !stack->mm || !perf_eh_frame_begin(walk))
		return false;

	walk->read = read_for_walk;
	walk->caller = caller_for_walk;
	walk->next = stack->next;
	walk->end = stack->end;
	/* This walk can be interrupted, and may be the only one. */
	walk->steps *= 8;
	stack->why = eh_frame_walk(walk);
	stack->next = walk->next;
	stack->awaits = stack->why == PERF_STACK_WHOLE ? 0 : walk->awaits;
	return true;
}

/**
 * perf_sleeping_walk_user - find the callers of a sleeping task's user code
 * @stack: the walk, which already has the instruction pointer
 * @regs: a copy of the task's user registers
 *
 * The walkers that serve samples read the memory of current, and so are no use
 * here. Without an override, the chain is the instruction pointer alone.
 */
void __weak perf_sleeping_walk_user(struct perf_user_stack *stack, struct pt_regs *regs)
{
}

/**
 * perf_sleeping_reg_value - perf_reg_value() for a task that is not current
 * @task: the task
 * @regs: a copy of its user registers
 * @idx: which register
 *
 * Return: its value. Needs an override where some registers are not in @regs.
 */
u64 __weak perf_sleeping_reg_value(struct task_struct *task, struct pt_regs *regs, int idx)
{
	return perf_reg_value(regs, idx);
}
