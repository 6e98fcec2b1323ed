// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the maps of the kernel's own code and of its modules.
 */
#include <linux/buildid.h>
#include <linux/perf_event.h>
#include <asm/sections.h>

#include "kernel_map.h"
#include "replay.h"

static int perf_replay_kernel_map(struct perf_replay_call *call, struct perf_kernel_map *map)
{
	struct perf_event_header *from = &map->head.header, *to;

	to = perf_replay_reserve(call, from->type, from->misc, from->size, -1, -1);
	if (!to)
		return -ENOSPC;

	memcpy(to + 1, (void *)map + sizeof(*from), from->size - sizeof(*from));
	return 0;
}

int perf_replay_kernel(struct perf_replay_call *call)
{
	/* Tools look the name up in kallsyms, which may have only _stext to _etext. */
	bool all = IS_ENABLED(CONFIG_KALLSYMS_ALL);
	struct perf_code_range range = { .start = (unsigned long)(all ? _text : _stext) };
	u8 build_id[BUILD_ID_SIZE_MAX] = {};
	struct perf_kernel_map map;

	range.size = (unsigned long)(all ? _edata : _etext) - range.start;
	build_id_parse_buf(__start_notes, build_id, __stop_notes - __start_notes);

	perf_kernel_map_init(&map, "kernel.kallsyms",
			     range.start == (unsigned long)_text ? "_text" : "_stext", range,
			     build_id);
	map.head.pgoff = range.start;
	return perf_replay_kernel_map(call, &map);
}

int perf_replay_modules(struct perf_replay_call *call)
{
	u64 position = call->arg.addr;
	struct perf_kernel_map map;
	int err = 0;

	while (!err && perf_module_next_map(&position, &map)) {
		err = perf_replay_kernel_map(call, &map);
		if (err)
			break;

		call->arg.addr = position;
		err = perf_replay_breathe(call);
	}

	return err;
}
