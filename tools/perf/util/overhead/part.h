/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OVERHEAD_PART_H
#define __PERF_OVERHEAD_PART_H

#include "meter.h"

/* That of perf record, to which the other parts charge their work. */
extern struct overhead_meter record_meter;

#endif /* __PERF_OVERHEAD_PART_H */
