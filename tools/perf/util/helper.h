/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HELPER_H
#define __PERF_HELPER_H

#include <stdbool.h>
#include <sys/types.h>

struct perf_session;

pid_t helper__fork(struct perf_session *session);
bool helper__sent_sigchld(void);

#endif /* __PERF_HELPER_H */
