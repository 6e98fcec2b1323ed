/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CONTINUOUS_RESTART_H
#define __PERF_CONTINUOUS_RESTART_H

void continuous__restart_for_new_cpus(void);

#endif /* __PERF_CONTINUOUS_RESTART_H */
