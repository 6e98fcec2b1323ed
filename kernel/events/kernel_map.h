/* SPDX-License-Identifier: GPL-2.0 */
/* PERF_RECORD_MMAP2 records for the kernel's own code. */
#ifndef _KERNEL_EVENTS_KERNEL_MAP_H
#define _KERNEL_EVENTS_KERNEL_MAP_H

#include <linux/align.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/perf_module.h>
#include <linux/string.h>

#include "mapping.h"

/* An MMAP2 up to its name. An MMAP has its name where @id starts. */
struct perf_mmap2_head {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, pgoff;
	union {
		struct perf_mapping_inode inode;
		struct {
			u8 size;
			u8 reserved[3];
			u8 bytes[BUILD_ID_SIZE_MAX];
		} build;
	} id;
	u32 prot, flags;
};

struct perf_kernel_map {
	struct perf_mmap2_head head;
	char name[ALIGN(MODULE_NAME_LEN + sizeof("[].init.text"), sizeof(u64))];
} __aligned(sizeof(u64));

/* Makes a whole record, less its trailer, that is named "[@name]@suffix". */
static inline void perf_kernel_map_init(struct perf_kernel_map *map, const char *name,
					const char *suffix, struct perf_code_range range,
					const u8 *build_id)
{
	struct perf_mmap2_head *head = &map->head;
	int len;

	memset(map, 0, sizeof(*map));
	len = scnprintf(map->name, sizeof(map->name), "[%s]%s", name, suffix);

	head->header.type = PERF_RECORD_MMAP2;
	head->header.misc = PERF_RECORD_MISC_KERNEL;
	head->header.size = sizeof(*head) + ALIGN(len + 1, sizeof(u64));
	head->pid = -1;
	head->start = range.start;
	head->len = range.size;
	head->prot = PROT_READ | PROT_EXEC;

	if (memchr_inv(build_id, 0, BUILD_ID_SIZE_MAX)) {
		head->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		head->id.build.size = BUILD_ID_SIZE_MAX;
		memcpy(head->id.build.bytes, build_id, BUILD_ID_SIZE_MAX);
	}
}

#ifdef CONFIG_PERF_EVENTS_MODULE_MAPS
bool perf_module_next_map(u64 *position, struct perf_kernel_map *map);
#else
static inline bool perf_module_next_map(u64 *position, struct perf_kernel_map *map)
{
	return false;
}
#endif

#endif /* _KERNEL_EVENTS_KERNEL_MAP_H */
