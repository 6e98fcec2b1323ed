/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_FRAME_H
#define __PERF_UNWIND_FRAME_H

#include <stdbool.h>
#include <linux/types.h>

struct addr_location;
struct thread;

bool unwind_frame__is_code(const struct addr_location *al);
bool unwind_frame__is_generated(const struct addr_location *al);
bool unwind_frame__is_copy(const struct addr_location *al);
bool unwind_frame__is_last(const struct addr_location *al, bool has_file);
u64 thread__address_in_a_file(struct thread *thread, u64 after);

#endif /* __PERF_UNWIND_FRAME_H */
