/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STARTUP_KERNEL_EXTENT_H
#define __PERF_STARTUP_KERNEL_EXTENT_H

#include <stdbool.h>
#include <linux/types.h>

/* Where kallsyms says that the kernel is. What it does not say is left as it was. */
struct kernel_extent {
	/* The symbol at @start. If it is not given, it is the best of ref_reloc_sym_names. */
	const char *name;
	/* @end is that of the data if kallsyms lists it, and otherwise of the text. */
	u64 start, text_end, end;
	bool has_trampoline;
};

int kallsyms__find_extent(const char *filename, struct kernel_extent *extent);

#endif /* __PERF_STARTUP_KERNEL_EXTENT_H */
