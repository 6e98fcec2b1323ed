// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_inject.h>
#include <asm/memory.h>

int perf_inject_get_relocate_offset(u64 *offset)
{
	/* Right without KASLR too: the image keeps its offset within the 2 MiB it was loaded to. */
	*offset = kaslr_offset();
	return 0;
}
