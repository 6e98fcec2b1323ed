/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ATTR_SWAP_H
#define __PERF_ATTR_SWAP_H

#include <byteswap.h>
#include <linux/perf_event.h>

#include "util/session.h"

/* perf_event__attr_swap() does this last, and only in the host's layout. */
static inline void swap_precise_ip(struct perf_event_attr *attr)
{
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
}

/* perf_event__attr_swap() goes only to host order. This goes from it. */
static inline void perf_event_attr__swap_back(struct perf_event_attr *attr)
{
	attr->size = bswap_32(attr->size);
	swap_precise_ip(attr);
	perf_event__attr_swap(attr);
	swap_precise_ip(attr);
	attr->size = bswap_32(attr->size);
}

#endif /* __PERF_ATTR_SWAP_H */
