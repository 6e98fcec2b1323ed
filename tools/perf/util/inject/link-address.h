/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_LINK_ADDRESS_H
#define __PERF_INJECT_LINK_ADDRESS_H

#include <linux/types.h>

struct map;

u64 map__printed_address(struct map *map, u64 addr);

#endif /* __PERF_INJECT_LINK_ADDRESS_H */
