/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_FIELD_SIGN_H
#define __PERF_CROSS_ARCH_FIELD_SIGN_H

#include <stddef.h>

struct tep_event;
struct tep_handle;

int trace_event__parse_format(struct tep_handle *tep, struct tep_event **event,
			      const char *buf, size_t size, const char *sys);

#endif /* __PERF_CROSS_ARCH_FIELD_SIGN_H */
