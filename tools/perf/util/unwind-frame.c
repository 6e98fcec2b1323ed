// SPDX-License-Identifier: GPL-2.0
/*
 * Which frames an unwinder can believe, and from which it can go on.
 */
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "addr_location.h"
#include "dso.h"
#include "map.h"
#include "maps.h"
#include "symbol.h"
#include "thread.h"
#include "unwind-frame.h"

/* The old form of an MMAP record has no protection. */
bool unwind_frame__is_code(const struct addr_location *al)
{
	return al->map && (!map__prot(al->map) || map__prot(al->map) & PROT_EXEC);
}

static bool is_generated(const struct map *map)
{
	return is_perf_pid_map_name(dso__long_name(map__dso(map)));
}

bool unwind_frame__is_generated(const struct addr_location *al)
{
	return al->map && is_generated(al->map);
}

static int has_original(struct map *map, void *data)
{
	struct map *part = data;

	return RC_CHK_EQUAL(map__dso(map), map__dso(part)) && map__prot(map) & PROT_EXEC &&
	       map__size(map) > map__size(part) &&
	       map__pgoff(part) - map__pgoff(map) <= map__size(map) - map__size(part);
}

/* V8 maps its builtins once more, near its generated code. No module of the file lies there. */
bool unwind_frame__is_copy(const struct addr_location *al)
{
	return maps__for_each_map(thread__maps(al->thread), has_original, al->map);
}

/* These are the bottom of a stack, or they call on with another stack than their caller's. */
static bool ends_go_stack(const char *name)
{
	static const char * const functions[] = {
		"asmcgocall", "cgocallback", "clone", "goexit", "gogo", "mcall", "morestack",
		"mstart", "nanotime1", "rt0_go", "systemstack", "walltime",
	};
	size_t length;

	if (!strstarts(name, "runtime."))
		return !strcmp(name, "gogo");

	name += strlen("runtime.");
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		length = strlen(functions[i]);
		if (!strncmp(name, functions[i], length) &&
		    (!name[length] || !strcmp(name + length, ".abi0")))
			return true;
	}

	return false;
}

/* JITs keep frame pointers. A file that cannot be read may well have none. */
bool unwind_frame__is_last(const struct addr_location *al, bool has_file)
{
	if (!has_file)
		return !unwind_frame__is_generated(al) && !unwind_frame__is_copy(al);

	return !al->map || (al->sym && ends_go_stack(al->sym->name));
}

static int find_file(struct map *map, void *data)
{
	u64 *after = data;

	if (map__start(map) <= *after || is_generated(map))
		return 0;

	*after = map__start(map);
	return 1;
}

/* The start of the first mapping of a file above @after, or 0. */
u64 thread__address_in_a_file(struct thread *thread, u64 after)
{
	return maps__for_each_map(thread__maps(thread), find_file, &after) ? after : 0;
}
