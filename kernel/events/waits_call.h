/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_WAITS_CALL_H
#define _KERNEL_EVENTS_WAITS_CALL_H

struct perf_record_wait;
struct task_struct;

void perf_wait_describe_call(struct perf_record_wait *wait, struct task_struct *task);

#endif /* _KERNEL_EVENTS_WAITS_CALL_H */
