/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ORDER_H
#define __PERF_ORDER_H

/* -1, 0 or 1, for a comparison function. A difference of two u64 would not fit its int. */
#define ORDER(a, b)	(((a) > (b)) - ((a) < (b)))

#endif /* __PERF_ORDER_H */
