/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H
#define __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H

#include <stddef.h>

struct evsel;
struct perf_env;
struct perf_sample;
struct syscalltbl;

int syscalltbl__use_env(struct syscalltbl *tbl, struct perf_env *env);
unsigned long *evsel__syscall_args(struct evsel *evsel, struct perf_sample *sample,
				   unsigned long *args, size_t nr);

#endif /* __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H */
