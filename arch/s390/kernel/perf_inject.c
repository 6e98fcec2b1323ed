// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_inject.h>
#include <asm/page.h>

int perf_inject_get_relocate_offset(u64 *offset)
{
	/* Not zero even without KASLR: vmlinux is linked far below where it runs. */
	*offset = kaslr_offset();
	return 0;
}
