// SPDX-License-Identifier: GPL-2.0
/*
 * Module maps that the kernel has stated. Unlike those made from /proc/modules
 * they are exact, so a new one proves that whatever it overlaps is gone.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/string.h>
#include <perf/event.h>

#include "module-files.h"
#include "module-maps.h"
#include "util/build-id.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"

#define INIT_SUFFIX	".init.text"

/* The kernel's records have a protection; those that perf makes up do not. */
bool perf_event__is_module_map(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP2 &&
	       (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
	       event->mmap2.prot & PROT_EXEC &&
	       is_kernel_module(event->mmap2.filename, PERF_RECORD_MISC_KERNEL);
}

/* The length of "[name]" in "[name].init.text"; 0 for any other name. */
static size_t init_prefix(const char *name)
{
	const char *end = strchr(name, ']');

	return end && !strcmp(end + 1, INIT_SUFFIX) ? end + 1 - name : 0;
}

struct module_load {
	const char *name;
	struct build_id *bid;
	u64 start, end;
	/* With a reference: the latest DSO that is this build of this module. */
	struct dso *known;
	/* There is a DSO of this name, of whichever build. */
	bool seen;
};

/* Also true of an earlier load of the same module, and of the maps of its other sections. */
static bool is_superseded(struct map *map, void *data)
{
	const struct module_load *load = data;
	struct dso *dso = map__dso(map);

	if (load->seen && strstarts(dso__short_name(dso), load->name) && !__map__is_kernel(map))
		return true;

	return map__start(map) < load->end && map__end(map) > load->start && dso__is_kmod(dso);
}

static int find_known(struct dso *dso, void *data)
{
	struct module_load *load = data;

	if (strcmp(dso__short_name(dso), load->name) || !dso__is_kmod(dso))
		return 0;

	load->seen = true;
	if (load->bid && dso__has_build_id(dso) && !dso__build_id_equal(dso, load->bid))
		return 0;

	dso__put(load->known);
	load->known = dso__get(dso);
	return !dso__loaded(dso) && !dso__has_symbols(dso);
}

/*
 * Loading symbols also sets up the map that they are loaded through, and only
 * that one. A DSO that is loaded therefore cannot serve a second map.
 */
static struct dso *module_dso(struct machine *machine, struct module_load *load, const char *path)
{
	struct kmod_path kmod;
	struct dso *dso;

	if (dsos__for_each_dso(&machine->dsos, find_known, load))
		return load->known;

	if (load->known && path[0] != '/')
		path = dso__long_name(load->known);

	dso = kmod_path__parse(&kmod, path) ? NULL : dso__new(path);
	if (dso) {
		kmod.name = (char *)load->name;
		dso__set_module_info(dso, &kmod, machine);
		dso__set_kernel(dso, DSO_SPACE__KERNEL);
		dsos__add(&machine->dsos, dso);
	}

	dso__put(load->known);
	return dso;
}

/* @event is an MMAP or an MMAP2, which start alike. */
int machine__process_module_map(struct machine *machine, union perf_event *event,
				struct build_id *bid)
{
	const char *path = event->header.type == PERF_RECORD_MMAP ? event->mmap.filename :
								    event->mmap2.filename;
	struct maps *kmaps = machine__kernel_maps(machine);
	struct module_load load = {
		.start	= event->mmap.start,
		.end	= event->mmap.start + event->mmap.len,
	};
	struct map *map, *kernel = machine__kernel_map(machine);
	struct kmod_path kmod;
	struct dso *dso;
	int err = -ENOMEM;

	if (kmod_path__parse_name(&kmod, path))
		return err;

	/* Init code has no file, and so no build id, of its own. */
	load.name = kmod.name;
	load.bid = init_prefix(load.name) || !build_id__is_defined(bid) ? NULL : bid;
	dso = module_dso(machine, &load, path);
	maps__remove_maps(kmaps, is_superseded, &load);

	map = dso ? map__new2(load.start, dso) : NULL;
	if (map) {
		if (load.bid)
			dso__set_build_id(dso, load.bid);
		map__set_end(map, load.end);
		RC_CHK_ACCESS(map)->prot = PROT_READ | PROT_EXEC;
		map__kmap(map)->kmaps = kmaps;

		/* kcore has one map for all modules, in which this one makes a hole. */
		if (kernel && dso__is_kcore(map__dso(kernel)))
			err = maps__fixup_overlap_and_insert(kmaps, map);
		else
			err = maps__insert(kmaps, map);
	}

	map__put(map);
	dso__put(dso);
	free(kmod.name);
	return err;
}

/* May kcore, which has what is loaded now, take the place of @map? */
bool map__is_still_loaded(struct map *map, u64 address_now)
{
	struct dso *dso = map__dso(map);

	/* A stated map starts at .text, which on s390 comes after the GOT and the PLT. */
	if (map__start(map) - address_now >= page_size)
		return false;

	return !(map__prot(map) & PROT_EXEC) || !dso__has_build_id(dso) ||
	       dso__module_is_loaded(dso);
}

/* Other code has been put at @addr. No record says when a module, or its init code, is freed. */
void machine__forget_module_at(struct machine *machine, u64 addr)
{
	struct map *map = maps__find(machine__kernel_maps(machine), addr);

	if (map && dso__is_kmod(map__dso(map)) && map__prot(map) & PROT_EXEC)
		maps__remove(machine__kernel_maps(machine), map);
	map__put(map);
}

/* If @map is the init code of a module, that module's map, with a reference. */
static struct map *module_of_init(struct map *map)
{
	const char *name = dso__short_name(map__dso(map));
	char module[NAME_MAX];

	if (!map__module_machine(map) || !init_prefix(name))
		return NULL;

	snprintf(module, sizeof(module), "%.*s", (int)init_prefix(name), name);
	return maps__find_by_name(map__kmaps(map), module);
}

/*
 * Reading a module's file hands the symbols of each section to the map that is
 * named after it. Returns -ENOENT if @dso is not init code. @dso's lock is held.
 */
int dso__load_module_init(struct dso *dso, struct map *map, int *result)
{
	struct map *module = module_of_init(map);

	if (!module)
		return -ENOENT;

	map__load(module);
	map__put(module);
	*result = dso__has_symbols(dso) ? 1 : -1;
	return 0;
}

/* Other readers name a module's frames only if the recording has its path. */
void machine__mark_module_callers_hit(struct machine *machine, const struct ip_callchain *chain)
{
	struct map *kernel = machine__kernel_map(machine);

	if (!kernel || !chain || !chain->nr || chain->ips[0] != PERF_CONTEXT_KERNEL)
		return;

	for (u64 i = 1; i < chain->nr && chain->ips[i] < PERF_CONTEXT_MAX; i++) {
		struct map *map;

		if (chain->ips[i] - map__start(kernel) < map__size(kernel))
			continue;

		map = maps__find(machine__kernel_maps(machine), chain->ips[i]);
		if (map && map__prot(map) & PROT_EXEC && dso__is_kmod(map__dso(map)))
			map__mark_hit(map);
		map__put(map);
	}
}

static int mark_module_hit(struct map *map, void *data __maybe_unused)
{
	if (dso__is_kmod(map__dso(map)) && !init_prefix(dso__short_name(map__dso(map))))
		map__mark_hit(map);
	return 0;
}

void machine__mark_modules_hit(struct machine *machine)
{
	maps__for_each_map(machine__kernel_maps(machine), mark_module_hit, NULL);
}

/* What gets cached for a hit in a module, or in its init code, is the module's file. */
void map__mark_hit(struct map *map)
{
	struct map *module = module_of_init(map);
	struct dso *dso = map__dso(module ?: map);

	if (dso__is_kmod(dso) && !dso__hit(dso)) {
		dso__check_module_file(dso);
		dso__find_module_file(dso, map__module_machine(map));
	}

	dso__set_hit(dso);
	map__put(module);
}
