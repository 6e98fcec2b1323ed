// SPDX-License-Identifier: GPL-2.0
/*
 * The name of a static variable, from a recording that has only the mappings of code.
 * A file's data lies where its program headers say, relative to its code.
 */
#include <elf.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "lock.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/thread.h"

#ifdef HAVE_LIBELF_SUPPORT
#include <gelf.h>

#define HEADERS_SIZE	4096

struct search {
	u64 address;
	struct map *map;
};

static int keep_last_before(struct map *map, void *data)
{
	struct search *search = data;

	if (map__start(map) <= search->address && map__dso(map) &&
	    dso__long_name(map__dso(map))[0] == '/' &&
	    map__mapping_type(map) != MAPPING_TYPE__IDENTITY &&
	    (!search->map || map__start(map) > map__start(search->map))) {
		map__put(search->map);
		search->map = map__get(map);
	}

	return 0;
}

/* As perf's symbols go: by the offset that its segment would give it in the file. */
static bool find_offset(Elf *elf, struct map *map, u64 address, u64 *offset)
{
	bool has_bias = false;
	GElf_Phdr segment;

	for (int i = 0; !has_bias && gelf_getphdr(elf, i, &segment); i++) {
		has_bias = segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
			   segment.p_offset + segment.p_filesz > map__pgoff(map);
		if (has_bias)
			address += map__pgoff(map) - map__start(map) + segment.p_vaddr -
				   segment.p_offset;
	}

	for (int i = 0; has_bias && gelf_getphdr(elf, i, &segment); i++) {
		*offset = address - segment.p_vaddr + segment.p_offset;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    address - segment.p_vaddr < segment.p_memsz)
			return true;
	}

	return false;
}

static struct symbol *find_variable(struct thread *thread, u64 address, u64 *offset)
{
	struct search search = { .address = address };
	struct symbol *symbol = NULL;
	u64 headers[HEADERS_SIZE / sizeof(u64)];
	ssize_t size = 0;
	Elf *elf;

	maps__for_each_map(thread__maps(thread), keep_last_before, &search);
	if (search.map && !map__load(search.map))
		size = dso__data_read_offset(map__dso(search.map),
					     maps__machine(thread__maps(thread)), 0, (u8 *)headers,
					     sizeof(headers));

	elf = size > 0 ? elf_memory((char *)headers, size) : NULL;
	if (elf && find_offset(elf, search.map, address, offset))
		symbol = map__find_symbol(search.map, *offset);

	elf_end(elf);
	map__put(search.map);
	return symbol;
}
#else
static struct symbol *find_variable(struct thread *thread __maybe_unused,
				    u64 address __maybe_unused, u64 *offset __maybe_unused)
{
	return NULL;
}
#endif

/* Writes "name" or "name+offset", or returns false. */
bool thread__name_variable(struct thread *thread, u64 address, char *name, size_t size)
{
	u64 offset = 0;
	struct symbol *symbol = find_variable(thread, address, &offset);

	if (!symbol || symbol->stretched || symbol__type(symbol) != STT_OBJECT)
		return false;

	if (offset == symbol->start)
		scnprintf(name, size, "%s", symbol->name);
	else
		scnprintf(name, size, "%s+%#" PRIx64, symbol->name, offset - symbol->start);
	return true;
}
