/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_STACK_HITS_H
#define __PERF_NAMES_STACK_HITS_H

struct perf_sample;
struct thread;

void thread__forget_stack_hits(struct thread *thread);
void thread__mark_stack_hit(struct thread *thread, const struct perf_sample *sample);

#endif /* __PERF_NAMES_STACK_HITS_H */
