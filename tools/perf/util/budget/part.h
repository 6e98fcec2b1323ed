/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BUDGET_PART_H
#define __PERF_BUDGET_PART_H

#include "budget.h"

/* That of perf record, which the other parts ask before they look at the target. */
extern struct budget record_budget;

#endif /* __PERF_BUDGET_PART_H */
