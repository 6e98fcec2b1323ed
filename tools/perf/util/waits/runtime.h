/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_RUNTIME_H
#define __PERF_WAITS_RUNTIME_H

#include "waits.h"

/* What the callers of a wait say about it. */
struct waits_sign {
	/* Is in the name of one of them. NULL if they say nothing. */
	const char *caller;
	const char *kind;
	/* If nobody is seen to end the wait. */
	enum waits_rank rank;
	const char *remark;
	/* The address would be of no use, so @kind is all. */
	bool no_address;
	/* A runtime's own thread waits for a task. Whoever ends that has not held it up. */
	bool chores;
	/* It wakes now and then, only to try again. */
	bool retries;
	/* The caller may be further away; and the call need not be a futex. */
	bool far, any_call;
};

bool waits_stack__is_called_from(const struct waits_stack *stack, const char *text);
const struct waits_sign *waits_stack__sign(const struct waits_stack *stack, bool futex);
bool waits_frame__is_of_program(const struct waits_frame *frame);
bool waits_frame__is_generated(const struct waits_frame *frame);
bool waits_stack__is_of_script(const struct waits_stack *stack);
bool waits_stack__has(const struct waits_stack *stack, const struct waits_frame *frame);
const char *waits_stack__function(const struct waits_stack *stack);
const char *waits_stack__library_call(const struct waits_stack *stack);
void waits__note_runtimes(struct waits *waits);

/* stall.c */
const char *waits_stack__stall(const struct waits_stack *stack);

#endif /* __PERF_WAITS_RUNTIME_H */
