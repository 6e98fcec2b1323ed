/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_KERNEL_EXTENT_H
#define __PERF_KERNEL_EXTENT_H

#include <stdbool.h>
#include <linux/types.h>

/* Where kallsyms says that the kernel is. What it does not say is left as it was. */
struct kernel_extent {
	/* The one of ref_reloc_sym_names that is at @start. */
	const char *name;
	u64 start, end;
	bool has_trampoline;
};

int kallsyms__find_extent(const char *filename, struct kernel_extent *extent);

#endif /* __PERF_KERNEL_EXTENT_H */
