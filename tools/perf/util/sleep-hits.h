/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEP_HITS_H
#define __PERF_SLEEP_HITS_H

struct perf_sample;
struct thread;

void thread__mark_stack_hit(struct thread *thread, const struct perf_sample *sample);

#endif /* __PERF_SLEEP_HITS_H */
