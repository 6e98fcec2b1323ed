// SPDX-License-Identifier: GPL-2.0
/*
 * From a task's registers to its callers, one rule at a time.
 *
 * Functions that take a step return 0 if they have, and otherwise why the walk ends.
 * A frame is stored only once its address has been found in executable memory.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "eh_frame_cache.h"

/* Signals and coroutines change stacks. Any more often than this, it is taken for a loop. */
#define MAX_DESCENTS	8
/* The code that starts a program has no caller, and has used little of its stack. */
#define FIRST_FRAME	512

static_assert(ARRAY_SIZE(((struct eh_frame_walk *)NULL)->kept) == EH_FRAME_KEPT);

/**
 * eh_frame_walk_read - read from the memory of the task that is being walked
 * @walk: the walk
 * @addr: an address in that task, which need not be valid
 * @to: receives the bytes
 * @size: how many
 *
 * Return: whether all of them were in memory.
 */
bool eh_frame_walk_read(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size)
{
	if (walk->read)
		return walk->read(walk, addr, to, size);

	return !copy_from_user_nofault(to, (const void __user *)addr, size) ||
	       eh_frame_read_hidden(walk, addr, to, size);
}

static __always_inline bool read_word(struct eh_frame_walk *walk, unsigned long addr,
				      unsigned long *value)
{
	unsigned long word;

	if (likely(!walk->read && !get_user(*value, (const unsigned long __user *)addr)))
		return true;
	if (!(walk->read ?: eh_frame_read_hidden)(walk, addr, &word, sizeof(word)))
		return false;

	*value = word;
	return true;
}

static __always_inline bool kept_value(struct eh_frame_walk *walk, int i, unsigned long *value)
{
	const struct eh_frame_kept *kept = &walk->kept[i];

	*value = kept->word;
	return kept->holds == EH_FRAME_VALUE ||
	       (kept->holds == EH_FRAME_SAVED_AT && read_word(walk, kept->word, value));
}

/**
 * eh_frame_walk_code - read code, from the file if it is in the mapping that the walk has come to
 * @walk: the walk
 * @addr: an address, which need not be valid
 * @to: receives the bytes
 * @size: how many
 *
 * Return: whether all of them were there.
 */
bool eh_frame_walk_code(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size)
{
	const struct eh_frame_code *code = walk->code;

	if (eh_frame_walk_read(walk, addr, to, size))
		return true;

	return code->id && addr - code->start < code->size &&
	       code->start + code->size - addr >= size && eh_frame_read_code(walk, addr, to, size);
}

/**
 * eh_frame_walk_reg - a register of the frame that the walk has come to
 * @walk: the walk
 * @reg: which
 * @value: receives it
 *
 * Return: whether it is known.
 */
bool eh_frame_walk_reg(struct eh_frame_walk *walk, unsigned int reg, unsigned long *value)
{
	if (reg == walk->abi->sp) {
		*value = walk->sp;
		return !walk->sp_lost;
	}

	for (int i = 0; i < EH_FRAME_KEPT; i++) {
		if (reg == walk->abi->kept[i])
			return kept_value(walk, i, value);
	}

	return reg < EH_FRAME_REGS && walk->intact & BIT(reg) &&
	       perf_eh_frame_register(walk, reg, value);
}

/* For the registers of a sample, or of the code that a signal has interrupted. */
static enum perf_stack_end take_registers(struct eh_frame_walk *walk)
{
	walk->intact = U32_MAX;
	walk->interrupted = true;
	walk->by_record = false;
	walk->sp_lost = false;
	for (int i = 0; i < EH_FRAME_KEPT; i++) {
		walk->kept[i].holds = EH_FRAME_VALUE;
		if (!perf_eh_frame_register(walk, walk->abi->kept[i], &walk->kept[i].word))
			return PERF_STACK_NO_MEMORY;
	}

	return perf_eh_frame_register(walk, EH_FRAME_IP, &walk->ip) &&
	       perf_eh_frame_register(walk, walk->abi->sp, &walk->sp) ? 0 : PERF_STACK_NO_MEMORY;
}

static enum perf_stack_end step_to(struct eh_frame_walk *walk, unsigned long ip, unsigned long sp,
				   u32 changed)
{
	/* Only a function that has made no call can do without a frame. */
	if (unlikely(sp <= walk->sp) &&
	    (sp == walk->sp ? !walk->interrupted : ++walk->descents > MAX_DESCENTS))
		return PERF_STACK_BAD_RULE;

	ip &= walk->address_mask;
	/* The trampoline of uretprobes is at the start of a page. */
	if (unlikely(!offset_in_page(ip))) {
		if (!ip)
			return PERF_STACK_WHOLE;
		ip = walk->caller(walk, sp - walk->abi->pushed, ip);
	}

	walk->ip = ip;
	walk->sp = sp;
	/* A caller whose rule needs a scratch register knows that its callee leaves that alone. */
	walk->intact &= ~changed & ~(walk->abi->pushed ? 0 : BIT(walk->abi->link));
	walk->interrupted = false;
	walk->by_record = false;
	walk->sp_lost = false;
	return 0;
}

/**
 * eh_frame_step_to - go to a caller that has been found without a rule
 * @walk: the walk
 * @ip: its return address
 * @sp: its stack pointer
 *
 * Return: 0, or why the walk ends. All other registers are lost.
 */
enum perf_stack_end eh_frame_step_to(struct eh_frame_walk *walk, unsigned long ip, unsigned long sp)
{
	enum perf_stack_end end = step_to(walk, ip, sp, U32_MAX);

	for (int i = 0; i < EH_FRAME_KEPT; i++)
		walk->kept[i].holds = EH_FRAME_LOST;
	return end && end != PERF_STACK_WHOLE ? PERF_STACK_NO_RULE : end;
}

/**
 * eh_frame_step_out - leave a function that has changed none of its caller's registers
 * @walk: the walk
 * @pushed: how much it has put on the stack
 *
 * Return: 0, or why the walk ends.
 */
enum perf_stack_end eh_frame_step_out(struct eh_frame_walk *walk, unsigned int pushed)
{
	unsigned long sp = walk->sp + pushed, ip;

	if (walk->abi->pushed ? !read_word(walk, sp, &ip) :
				!eh_frame_walk_reg(walk, walk->abi->link, &ip))
		return PERF_STACK_NO_RULE;

	return ip ? step_to(walk, ip, sp + walk->abi->pushed, 0) : PERF_STACK_NO_RULE;
}

/*
 * Until it has led somewhere, the frame pointer may be in use for anything. One that points below
 * the stack is believed only of code that has changed stacks, as Go does to call C.
 */
static bool is_left_behind(struct eh_frame_walk *walk, unsigned long record, unsigned long next,
			   unsigned long ip)
{
	ip &= walk->address_mask;
	return next > record && ip - walk->code->start < walk->code->size &&
	       perf_eh_frame_follows_call(walk, ip);
}

/**
 * eh_frame_step_by_record - follow the frame pointer to the caller's, and to the return address
 * @walk: the walk
 *
 * Return: 0, or why the walk ends.
 */
enum perf_stack_end eh_frame_step_by_record(struct eh_frame_walk *walk)
{
	unsigned long record, next, ip;
	enum perf_stack_end end;

	if (!eh_frame_walk_reg(walk, walk->abi->kept[0], &record))
		return PERF_STACK_NO_RULE;

	if (!record && walk->by_record)
		return PERF_STACK_WHOLE;
	if (!IS_ALIGNED(record, sizeof(long)) || !read_word(walk, record, &next) ||
	    !read_word(walk, record + sizeof(long), &ip) || !ip ||
	    (record < walk->sp && !walk->by_record && !is_left_behind(walk, record, next, ip)))
		return PERF_STACK_NO_RULE;

	end = eh_frame_step_to(walk, ip, record + 2 * sizeof(long));
	walk->kept[0] = (struct eh_frame_kept){ EH_FRAME_VALUE, next };
	walk->by_record = true;
	/* Where a call pushes nothing, the record can be anywhere in its frame. */
	walk->sp_lost = !walk->abi->pushed;
	return end;
}

static enum perf_stack_end find_cfa(struct eh_frame_walk *walk, const struct eh_frame_rule *rule,
				    unsigned long *cfa)
{
	const struct eh_frame_cfa *how = &rule->cfa;
	unsigned long index = 0;

	/* A function that has a record of its own points to it, wherever its rule has it. */
	if (walk->sp_lost && how->reg == walk->abi->sp) {
		if (rule->kept[0].how != EH_FRAME_AT_CFA || walk->kept[0].word < walk->sp ||
		    rule->return_address.offset - (long)rule->kept[0].offset != sizeof(long))
			return PERF_STACK_BAD_RULE;

		*cfa = walk->kept[0].word - rule->kept[0].offset;
		return 0;
	}

	if (!eh_frame_walk_reg(walk, how->reg, cfa))
		return PERF_STACK_BAD_RULE;

	if (how->indirect) {
		if (how->index != EH_FRAME_NO_REG && !eh_frame_walk_reg(walk, how->index, &index))
			return PERF_STACK_BAD_RULE;
		if (!read_word(walk, *cfa + how->slot + index * 8, cfa))
			return PERF_STACK_NO_MEMORY;
	}

	*cfa += how->offset;
	return 0;
}

/* A saved register is not read until some rule needs it, which few do. */
static struct eh_frame_kept in_caller(struct eh_frame_walk *walk, struct eh_frame_place place,
				      unsigned long cfa)
{
	unsigned long base;

	if (place.how == EH_FRAME_AT_CFA)
		return (struct eh_frame_kept){ EH_FRAME_SAVED_AT, cfa + place.offset };
	if ((place.how != EH_FRAME_AT_REG && place.how != EH_FRAME_IN_REG) ||
	    !eh_frame_walk_reg(walk, place.reg, &base))
		return (struct eh_frame_kept){ EH_FRAME_LOST };

	return (struct eh_frame_kept){
		.holds	= place.how == EH_FRAME_AT_REG ? EH_FRAME_SAVED_AT : EH_FRAME_VALUE,
		.word	= base + place.offset,
	};
}

static enum perf_stack_end step_by_rule(struct eh_frame_walk *walk,
					const struct eh_frame_rule *rule)
{
	struct eh_frame_kept ip, frame_pointer;
	enum perf_stack_end end;
	unsigned long cfa;

	if (unlikely(rule->return_address.how == EH_FRAME_UNDEFINED))
		return PERF_STACK_WHOLE;

	end = find_cfa(walk, rule, &cfa);
	if (end)
		return end;

	ip = in_caller(walk, rule->return_address, cfa);
	if (unlikely(ip.holds == EH_FRAME_LOST))
		return PERF_STACK_BAD_RULE;
	if (ip.holds == EH_FRAME_SAVED_AT && !read_word(walk, ip.word, &ip.word))
		return PERF_STACK_NO_MEMORY;

	/* The second may be placed by the first, as it is before this step. */
	frame_pointer = rule->kept[0].how == EH_FRAME_SAME ? walk->kept[0] :
							     in_caller(walk, rule->kept[0], cfa);
	if (rule->kept[1].how != EH_FRAME_SAME)
		walk->kept[1] = in_caller(walk, rule->kept[1], cfa);
	walk->kept[0] = frame_pointer;

	/* On arm64, the rules of glibc's lazy binding leave out what the PLT has pushed. */
	if (unlikely(rule->return_address.how == EH_FRAME_AT_CFA &&
		     rule->return_address.offset >= 0))
		cfa += rule->return_address.offset + sizeof(long);

	return step_to(walk, ip.word, cfa + walk->abi->cfa_to_sp, rule->changed);
}

/**
 * eh_frame_stub_is_at - match a stub
 * @stub: the stub
 * @ip: a copy of the code at an instruction pointer, with %EH_FRAME_NEAR bytes on each side
 *
 * Return: whether the instruction pointer is in such a stub.
 */
bool eh_frame_stub_is_at(const struct eh_frame_stub *stub, const u8 *ip)
{
	for (unsigned long at = stub->at; at; at &= at - 1) {
		const u8 *start = ip - __ffs(at);
		unsigned int i = 0;

		while (i < stub->length && ((u8)stub->code[i] == start[i] || stub->code[i] == '?'))
			i++;
		if (i == stub->length)
			return true;
	}

	return false;
}

static const struct eh_frame_stub *find_stub(const struct eh_frame_stub *stub, const u8 *ip)
{
	while (stub->length && !eh_frame_stub_is_at(stub, ip))
		stub++;

	return stub->length ? stub : NULL;
}

/* What is not there to read is taken for zeroes. No caller's stub begins before its address. */
static void read_near(struct eh_frame_walk *walk, u8 *ip)
{
	size_t before = walk->interrupted ? min_t(size_t, walk->ip - walk->code->start,
						  EH_FRAME_NEAR) : 0;
	size_t after = min_t(size_t, walk->code->start + walk->code->size - walk->ip,
			     walk->interrupted ? EH_FRAME_NEAR : EH_FRAME_NEAR / 2);

	if (!eh_frame_walk_code(walk, walk->ip - before, ip - before, before + after))
		memset(ip - before, 0, before + after);
}

static enum perf_stack_end find_rule(struct eh_frame_walk *walk, unsigned long addr,
				     struct eh_frame_row *row)
{
	u64 offset = addr + walk->code->to_offset;
	const struct eh_frame_slot *slot;
	enum perf_stack_end end;
	u32 sequence;

	row->rule.missing = !walk->code->id;
	if (row->rule.missing)
		return 0;

	slot = eh_frame_cache_find(walk->cache, walk->code->id, offset, &sequence);
	if (slot) {
		/* A torn copy is not used. */
		row->rule = data_race(slot->rule);
		if (eh_frame_slot_held(slot, sequence))
			return 0;
	}

	end = eh_frame_read_row(walk, addr, row);
	if (!end)
		eh_frame_cache_add(walk, offset, row);
	return end;
}

/* makecontext() and its like make a stack's first function return to the start of another. */
static bool was_never_called(struct eh_frame_walk *walk)
{
	struct eh_frame_row row;

	return !walk->interrupted && walk->ip - walk->code->start < walk->code->size &&
	       !find_rule(walk, walk->ip, &row) && !row.rule.missing &&
	       !perf_eh_frame_follows_call(walk, walk->ip);
}

/* Where the rule may not be all there is to know. */
static noinline enum perf_stack_end step_with_care(struct eh_frame_walk *walk,
						   const struct eh_frame_rule *rule)
{
	u64 near[2 * EH_FRAME_NEAR / sizeof(u64)] = {};
	u8 *ip = (u8 *)near + EH_FRAME_NEAR;
	const struct eh_frame_stub *stub;
	enum perf_stack_end end;

	read_near(walk, ip);
	stub = find_stub(walk->abi->signals, ip);
	if (stub) {
		/* The kernel has aligned the frame, and put a record of its own above it. */
		if (walk->sp_lost)
			return PERF_STACK_NO_RULE;

		walk->signal_regs = walk->sp + stub->offset;
		return ++walk->descents > MAX_DESCENTS ? PERF_STACK_BAD_RULE : take_registers(walk);
	}

	if ((rule->missing || rule->ends_function) && was_never_called(walk))
		return PERF_STACK_WHOLE;

	if (!rule->missing) {
		/* A call that never returns can be the last instruction. Name its function. */
		if (rule->ends_function && !walk->interrupted)
			walk->next[-1]--;

		end = step_by_rule(walk, rule);
		walk->interrupted = rule->signal;
		return end;
	}

	walk->guessed = walk->next;
	walk->guessed_at = walk->sp;
	stub = find_stub(walk->interrupted ? walk->abi->stubs : walk->abi->callers, ip);
	return stub ? eh_frame_step_out(walk, stub->offset) : perf_eh_frame_guess(walk, ip);
}

/* An instruction pointer is a fact, wherever it is. A bad call may have led there. */
static enum perf_stack_end step_from_nowhere(struct eh_frame_walk *walk, enum perf_stack_end end)
{
	/* The highest values mark contexts. */
	if (walk->ip >= (u64)PERF_CONTEXT_MAX || walk->next == walk->end)
		return end;

	*walk->next++ = walk->ip;
	*walk->code = (struct eh_frame_code){};
	if (end != PERF_STACK_NO_CODE || eh_frame_step_out(walk, 0))
		return end;

	return perf_eh_frame_follows_call(walk, walk->ip) ? 0 : end;
}

static noinline enum perf_stack_end find_code(struct eh_frame_walk *walk, unsigned long addr)
{
	unsigned int nr = min_t(unsigned int, walk->nr_code, ARRAY_SIZE(walk->seen));
	enum perf_stack_end end;
	struct inode *inode;

	for (walk->code = walk->seen; walk->code < walk->seen + nr; walk->code++) {
		if (addr - walk->code->start < walk->code->size)
			return 0;
	}

	walk->code = &walk->seen[walk->nr_code++ % ARRAY_SIZE(walk->seen)];
	scoped_guard(rcu)
		end = eh_frame_find_code(walk->mm, addr, walk->code, &inode);
	return end && walk->interrupted ? step_from_nowhere(walk, end) : end;
}

/* Stores the frame that the walk has come to, and goes on to its caller. */
static noinline enum perf_stack_end step(struct eh_frame_walk *walk, unsigned long addr)
{
	struct eh_frame_row row;
	const struct eh_frame_rule *rule = &row.rule;
	enum perf_stack_end end;

	if (walk->next == walk->end)
		return PERF_STACK_TOO_DEEP;

	*walk->next++ = walk->ip;
	end = find_rule(walk, addr, &row);
	if (end)
		return end;

	if (rule->missing || rule->signal || rule->ends_function || walk->code->image)
		return step_with_care(walk, rule);
	return step_by_rule(walk, rule);
}

/*
 * Does what step() does for as many frames as are in one mapping and have brief rules in the
 * cache, in a third of the instructions. It leaves every doubt to step().
 */
static noinline void hurry(struct eh_frame_walk *walk)
{
	const struct eh_frame_code *code = walk->code;
	unsigned long ip = walk->ip, sp = walk->sp;
	u64 *next = walk->next;

	for (; next < walk->end && ip - 1 - code->start < code->size; next++) {
		const struct eh_frame_slot *slot;
		unsigned long cfa, caller;
		union eh_frame_brief brief;
		u32 sequence;

		slot = eh_frame_cache_find(walk->cache, code->id, ip - 1 + code->to_offset,
					   &sequence);
		if (!slot)
			break;

		brief.word = READ_ONCE(slot->brief.word);
		if (!eh_frame_slot_held(slot, sequence))
			break;

		if (likely(brief.frame > 0))
			cfa = sp + brief.frame * EH_FRAME_UNIT;
		else if (brief.frame && kept_value(walk, 0, &caller))
			cfa = caller - brief.frame * EH_FRAME_UNIT;
		else
			break;

		if (!read_word(walk, cfa + brief.return_address, &caller) ||
		    !offset_in_page(caller) || cfa + walk->abi->cfa_to_sp <= sp)
			break;

		for (int i = 0; i < EH_FRAME_KEPT; i++) {
			if (brief.kept[i])
				walk->kept[i] = (struct eh_frame_kept){ EH_FRAME_SAVED_AT,
									cfa + brief.kept[i] };
		}

		*next = ip;
		ip = caller & walk->address_mask;
		sp = cfa + walk->abi->cfa_to_sp;
	}

	if (next != walk->next) {
		walk->next = next;
		walk->ip = ip;
		walk->sp = sp;
		walk->intact = 0;
		walk->by_record = false;
	}
}

static enum perf_stack_end walk_frames(struct eh_frame_walk *walk)
{
	enum perf_stack_end end = take_registers(walk) ?: find_code(walk, walk->ip);
	const u64 *hurried = NULL;

	while (!end) {
		/* A return address may be in the next function, or even beyond the mapping. */
		unsigned long addr = walk->ip - !walk->interrupted;

		if (addr - walk->code->start >= walk->code->size) {
			end = find_code(walk, addr);
			hurried = NULL;
		} else if (hurried == walk->next || walk->interrupted || walk->sp_lost ||
			   walk->code->image) {
			end = step(walk, addr);
		} else {
			hurry(walk);
			hurried = walk->next;
		}
	}

	return end;
}

/* After perf_eh_frame_begin(). For current, page faults have to be disabled. */
enum perf_stack_end eh_frame_walk(struct eh_frame_walk *walk)
{
	enum perf_stack_end end;

	/* A walk that may sleep is that of an ioctl, whose event keeps the cache. */
	walk->cache = rcu_dereference_check(eh_frame_cache, walk->task != current);
	if (!walk->cache)
		return PERF_STACK_BUSY;

	end = walk_frames(walk);
	if (end == PERF_STACK_NO_CODE && walk->guessed == walk->next)
		end = PERF_STACK_NO_RULE;
	if (end == PERF_STACK_NO_RULE && walk->mm->start_stack - walk->guessed_at < FIRST_FRAME)
		end = PERF_STACK_WHOLE;
	return end;
}

/**
 * perf_eh_frame_begin - say how a task's functions call each other
 * @walk: has the task's registers, or else none when the question is about any task
 *
 * Sets @walk->abi and @walk->address_mask, and @walk->read if current's memory is out of reach.
 *
 * Return: false if the task is to be walked as it would be without .eh_frame.
 */
bool __weak perf_eh_frame_begin(struct eh_frame_walk *walk)
{
	return false;
}

/**
 * perf_eh_frame_register - a register of the code that was interrupted last
 * @walk: has the registers in @walk->regs, or at @walk->signal_regs if that is not 0
 * @reg: its number in DWARF, or %EH_FRAME_IP
 * @value: receives it
 *
 * Return: whether it could be read.
 */
bool __weak perf_eh_frame_register(struct eh_frame_walk *walk, unsigned int reg,
				   unsigned long *value)
{
	return false;
}

/**
 * perf_eh_frame_follows_call - whether an address can be a return address
 * @walk: the walk
 * @ip: the address
 *
 * Return: false if the code before it is no call, or cannot be read.
 */
bool __weak perf_eh_frame_follows_call(struct eh_frame_walk *walk, unsigned long ip)
{
	return true;
}

/**
 * perf_eh_frame_guess - take a step in code that has no rule and is no stub
 * @walk: the walk
 * @ip: a copy of the code at @walk->ip, as for eh_frame_stub_is_at()
 *
 * Return: 0, or why the walk ends.
 */
enum perf_stack_end __weak perf_eh_frame_guess(struct eh_frame_walk *walk, const u8 *ip)
{
	return PERF_STACK_NO_RULE;
}
