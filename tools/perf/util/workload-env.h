/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WORKLOAD_ENV_H
#define __PERF_WORKLOAD_ENV_H

/* For the child that is about to become the workload. */
void workload_env__restore(void);

#endif /* __PERF_WORKLOAD_ENV_H */
