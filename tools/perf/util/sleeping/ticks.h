/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SLEEPING_TICKS_H
#define __PERF_SLEEPING_TICKS_H

#include <linux/types.h>

struct periodic;

void ticks__shift(struct periodic *periodic);
u64 ticks__memoryless(u64 mean_ns);

#endif /* __PERF_SLEEPING_TICKS_H */
