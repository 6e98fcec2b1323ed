/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_SYSCALL_ARGS_H
#define __PERF_CROSS_ARCH_SYSCALL_ARGS_H

#include <stdbool.h>
#include <stddef.h>

struct evsel;
struct perf_env;
struct perf_sample;

unsigned long *evsel__syscall_args(struct evsel *evsel, struct perf_sample *sample,
				   unsigned long *args, size_t nr);
bool perf_env__has_our_flags(struct perf_env *env);

#endif /* __PERF_CROSS_ARCH_SYSCALL_ARGS_H */
