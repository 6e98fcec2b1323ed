// SPDX-License-Identifier: GPL-2.0
/*
 * The symbols of a module that has no file, from a kallsyms that lists it.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <symbol/kallsyms.h>

#include "module-files.h"
#include "module-kallsyms.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/util.h"

/* Wherever a module is loaded, its code has the same offset within a page this small. */
#define MIN_PAGE_SIZE	4096

struct module_symbols {
	const char *module;
	struct rb_root_cached symbols;
	u64 first_code;
};

static int collect_symbol(void *arg, const char *line, char type, u64 addr)
{
	struct module_symbols *found = arg;
	const char *module = strchr(line, '\t');
	char name[KSYM_NAME_LEN];
	struct symbol *sym;

	if (!module || strcmp(module + 1, found->module) || !addr || !kallsyms__is_function(type))
		return 0;

	found->first_code = min(found->first_code, addr);
	/* Arm's mapping symbols name no function. */
	if (line[0] == '$')
		return 0;

	scnprintf(name, sizeof(name), "%.*s", (int)(module - line), line);
	sym = symbol__new(addr, 0, kallsyms2elf_binding(type), kallsyms2elf_type(type), name);
	if (!sym)
		return -1;

	symbols__insert(&found->symbols, sym);
	return 0;
}

/*
 * A kallsyms that is known to list this very build may be from another load of
 * it. Any other has to have the module at the recorded address to be believed.
 */
static int load_from(struct dso *dso, struct map *map, const char *kallsyms, bool same_build)
{
	struct module_symbols found = {
		.module		= dso__short_name(dso),
		.symbols	= RB_ROOT_CACHED,
		.first_code	= UINT64_MAX,
	};
	u64 start;

	if (kallsyms__parse(kallsyms, &found, collect_symbol) || !rb_first_cached(&found.symbols))
		goto out_delete;

	start = found.first_code - found.first_code % MIN_PAGE_SIZE +
		map__start(map) % MIN_PAGE_SIZE;
	if (start > found.first_code || (!same_build && start != map__start(map)))
		goto out_delete;

	symbols__fixup_end(&found.symbols, false);
	symbols__fixup_duplicate(&found.symbols);
	for (struct rb_node *node = rb_first_cached(&found.symbols); node; node = rb_next(node)) {
		struct symbol *sym = rb_entry(node, struct symbol, rb_node);

		sym->start -= start;
		sym->end -= start;
	}

	symbols__delete(dso__symbols(dso));
	*dso__symbols(dso) = found.symbols;
	return 1;

out_delete:
	symbols__delete(&found.symbols);
	return 0;
}

/*
 * Is /proc/kallsyms worth caching for this module? One copy lists them all, so
 * @copy, of PATH_MAX bytes, notes where the first will be, and the rest get links.
 */
bool dso__prepare_module_kallsyms(struct dso *dso, char *copy)
{
	char id[SBUILD_ID_SIZE], path[PATH_MAX], *folder;

	if (symbol_conf.kptr_restrict || !dso__module_is_loaded(dso))
		return false;

	build_id__snprintf(dso__bid(dso), id, sizeof(id));
	folder = build_id_cache__cachedir(id, dso__long_name(dso), NULL, true, false);
	if (!folder)
		return false;

	path__join(path, sizeof(path), folder, "kallsyms");
	if (!copy[0] && access(path, F_OK))
		scnprintf(copy, PATH_MAX, "%s", path);
	else if (access(path, F_OK) && (mkdir_p(folder, 0755) || link(copy, path)))
		pr_debug("Cannot link %s to %s: %m\n", path, copy);

	free(folder);
	return true;
}

/*
 * For a module without a file, whether or not the core kernel's symbols have
 * been read, and wherever those come from. @dso's lock is held.
 */
int dso__load_module_kallsyms(struct dso *dso, struct map *map)
{
	char id[SBUILD_ID_SIZE], folder[PATH_MAX], path[PATH_MAX];
	struct machine *machine = map__module_machine(map);
	struct map *kernel;

	if (!machine || !machine__is_host(machine))
		return -1;
	if (symbol_conf.kallsyms_name)
		return load_from(dso, map, symbol_conf.kallsyms_name, false) ?: -1;
	if (!dso__has_build_id(dso))
		return load_from(dso, map, "/proc/kallsyms", false) ?: -1;
	if (dso__module_is_loaded(dso) && load_from(dso, map, "/proc/kallsyms", true))
		return 1;

	/* For a module without a file, perf record caches kallsyms under the module's id. */
	build_id__snprintf(dso__bid(dso), id, sizeof(id));
	path__join(path, sizeof(path), build_id_cache__linkname(id, folder, sizeof(folder)) ?: "",
		   "kallsyms");
	if (load_from(dso, map, path, true))
		return 1;

	kernel = machine__kernel_map(machine);
	if (kernel && dso__has_build_id(map__dso(kernel))) {
		build_id__snprintf(dso__bid(map__dso(kernel)), id, sizeof(id));
		if (build_id_cache__kallsyms_path(id, path, sizeof(path)) &&
		    load_from(dso, map, path, false))
			return 1;
	}

	/* What the core kernel's kallsyms left here belongs to another build or address. */
	symbols__delete(dso__symbols(dso));
	return -1;
}
