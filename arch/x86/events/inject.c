// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_inject.h>
#include <asm/setup.h>

int perf_inject_get_relocate_offset(u64 *offset)
{
	/* Right without KASLR too: a boot loader may have moved a 32-bit kernel. */
	*offset = kaslr_offset();
	return 0;
}
