/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EH_FRAME_ENDS_H
#define __PERF_EH_FRAME_ENDS_H

#include <linux/perf_eh_frame.h>

#include "util/shortfall.h"

struct addr_location;
struct perf_sample;

#define NR_STACK_ENDS	((PERF_RECORD_MISC_STACK_END_MASK >> PERF_RECORD_MISC_STACK_END_SHIFT) + 1)

/*
 * The samples of a report whose stacks end early, by why and in which file. Under
 * PERF_STACK_UNKNOWN are those whose frame pointers have led astray.
 */
struct stack_ends {
	u64 samples, unmapped[NR_STACK_ENDS];
	struct shortfall_counts counts[NR_STACK_ENDS];
};

static inline unsigned int stack_end__of(u16 misc)
{
	return (misc & PERF_RECORD_MISC_STACK_END_MASK) >> PERF_RECORD_MISC_STACK_END_SHIFT;
}

const char *stack_end__cause(unsigned int end);
void stack_ends__count(struct stack_ends *ends, const struct addr_location *al,
		       const struct perf_sample *sample, u16 misc, int max_stack);
void stack_ends__fprintf(struct stack_ends *ends, FILE *out);
void stack_ends__exit(struct stack_ends *ends);

#endif /* __PERF_EH_FRAME_ENDS_H */
