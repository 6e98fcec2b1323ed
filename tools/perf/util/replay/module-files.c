// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the file, under /lib/modules, of a module that is known only as "[name]".
 */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "module-files.h"
#include "module-index.h"
#include "util/build-id.h"
#include "util/dso.h"
#include "util/env.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"

/* The machine whose kernel has @map as a module. NULL for a process's map of the same file. */
struct machine *map__module_machine(struct map *map)
{
	struct kmap *kmap = dso__is_kmod(map__dso(map)) ? __map__kmap(map) : NULL;

	return kmap && kmap->kmaps ? maps__machine(kmap->kmaps) : NULL;
}

static bool has_build_id(const char *path, const struct build_id *bid)
{
	struct build_id found = {};

	return filename__read_build_id(path, &found) > 0 &&
	       !memcmp(found.data, bid->data, sizeof(found.data));
}

/*
 * Among several files of one name, the build id decides. A single one is not
 * opened, as that may mean decompressing it. The result lives until perf exits.
 */
const char *machine__find_module_file(struct machine *machine, const char *name,
				      const struct build_id *bid)
{
	const char *release = machine->env ? machine->env->os_release : NULL;
	const struct module_file *file, *first;
	struct utsname uts;

	if (!release && !uname(&uts))
		release = uts.release;

	first = module_index__find(release, name);
	for (file = first; file && first->next; file = file->next) {
		if (has_build_id(file->path, bid))
			return file->path;
	}

	return first ? first->path : NULL;
}

/* A module that was loaded from elsewhere has no use for the installed file of its name. */
void dso__check_module_file(struct dso *dso)
{
	if (dso__long_name(dso)[0] != '/' || !dso__has_build_id(dso) ||
	    !dso__module_is_loaded(dso) || has_build_id(dso__long_name(dso), dso__bid(dso)))
		return;

	dso__set_long_name(dso, strdup(dso__short_name(dso)), true);
	dso__set_symtab_type(dso, DSO_BINARY_TYPE__SYSTEM_PATH_KMODULE);
	dso__set_comp(dso, 0);
}

/* Only with a build id, by which a file of the same name from another build is told apart. */
void dso__find_module_file(struct dso *dso, struct machine *machine)
{
	struct kmod_path kmod;
	const char *path;

	if (!machine || dso__symtab_type(dso) != DSO_BINARY_TYPE__SYSTEM_PATH_KMODULE ||
	    dso__long_name(dso)[0] != '[' || !dso__has_build_id(dso))
		return;

	path = machine__find_module_file(machine, dso__short_name(dso), dso__bid(dso));
	if (!path || !has_build_id(path, dso__bid(dso)) || kmod_path__parse_name(&kmod, path))
		return;

	dso__set_long_name(dso, path, false);
	dso__set_module_info(dso, &kmod, machine);
	free(kmod.name);
}

/* Is this very build in the running kernel? */
bool dso__module_is_loaded(struct dso *dso)
{
	const char *name = dso__short_name(dso);
	struct build_id bid = {};
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "/sys/module/%.*s/notes/.note.gnu.build-id",
		  (int)strlen(name) - 2, name + 1);
	return !sysfs__read_build_id(path, &bid) && dso__build_id_equal(dso, &bid);
}
