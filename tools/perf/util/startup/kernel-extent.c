// SPDX-License-Identifier: GPL-2.0
/*
 * All that placing the kernel takes from kallsyms, in one pass over it.
 */
#include <limits.h>
#include <string.h>
#include <symbol/kallsyms.h>

#include "kernel-extent.h"
#include "util/machine.h"

struct extent_search {
	struct kernel_extent *extent;
	/* The names that the start may have, best first, and the index of the best one seen. */
	const char * const *names;
	int rank;
};

static int note_symbol(void *arg, const char *name, char type, u64 addr)
{
	struct extent_search *search = arg;
	struct kernel_extent *extent = search->extent;

	if (name[0] != '_')
		return 0;

	for (int i = 0; i < search->rank && search->names[i]; i++) {
		if ((kallsyms__is_function(type) || type == 'A') &&
		    !strcmp(name, search->names[i])) {
			extent->name = search->names[i];
			extent->start = addr;
			search->rank = i;
		}
	}

	if (!strcmp(name, "_entry_trampoline"))
		extent->has_trampoline = true;

	if (!strcmp(name, "_etext"))
		extent->text_end = addr;

	/* Symbols come by address, so _edata, where there is one, has the last word. */
	if (!strcmp(name, "_etext") || !strcmp(name, "_edata"))
		extent->end = addr;

	return extent->name && !strcmp(name, "_edata");
}

int kallsyms__find_extent(const char *filename, struct kernel_extent *extent)
{
	const char * const given[] = { extent->name, NULL };
	struct extent_search search = {
		.extent	= extent,
		.names	= extent->name ? given : ref_reloc_sym_names,
		.rank	= INT_MAX,
	};

	return kallsyms__parse(filename, &search, note_symbol) < 0 || !extent->name ? -1 : 0;
}
