// SPDX-License-Identifier: GPL-2.0
/*
 * Waits in which the kernel holds a thread back on purpose. They look like I/O or like
 * a sleep, and only the kernel's frames tell them apart.
 */
#include <string.h>
#include <linux/kernel.h>

#include "runtime.h"

#define DIRTY	"dirty pages to be written, as the kernel throttles its writes"
#define MEMORY	"memory, as its cgroup is at its limit"
#define FROZEN	"its frozen file system to be thawed"

/* Each is a part of a frame's name, and then one of a frame that has called it. */
static const struct {
	const char *frame, *caller, *words;
} stalls[] = {
	{ "balance_dirty_pages",		"",			DIRTY },
	{ "mem_cgroup_handle_over_high",	"",			MEMORY },
	{ "try_to_free_mem_cgroup_pages",	"charge",		MEMORY },
	{ "percpu_rwsem_wait",			"vfs_write",		FROZEN },
	{ "percpu_rwsem_wait",			"mnt_want_write",	FROZEN },
	{ "percpu_rwsem_wait",			"page_mkwrite",		FROZEN },
};

static bool is_at(const struct waits_stack *stack, u32 at, const char *text)
{
	return at < stack->nr && stack->frames[at]->kernel && strstr(stack->frames[at]->name, text);
}

/* What such a thread waits for, or NULL. A write to a cgroup's file has another rwsem, deeper. */
const char *waits_stack__stall(const struct waits_stack *stack)
{
	for (u32 at = 0; is_at(stack, at, ""); at++) {
		u32 caller = at + 1 + is_at(stack, at + 1, "percpu_down_read");

		for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
			if (is_at(stack, at, stalls[i].frame) &&
			    is_at(stack, caller, stalls[i].caller))
				return stalls[i].words;
		}
	}

	return NULL;
}
