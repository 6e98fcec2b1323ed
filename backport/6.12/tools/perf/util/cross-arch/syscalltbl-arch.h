/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H
#define __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H

struct perf_env;
struct syscalltbl;

int syscalltbl__use_env(struct syscalltbl *tbl, struct perf_env *env);

#endif /* __PERF_CROSS_ARCH_SYSCALLTBL_ARCH_H */
