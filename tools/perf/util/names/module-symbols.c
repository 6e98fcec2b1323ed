// SPDX-License-Identifier: GPL-2.0
/*
 * A module's symbols leave the kernel with it, and its file may be nowhere that perf
 * looks, or of a later build. So they are fetched while it is loaded. If it has gone
 * by the end, they go to the build-id cache, as a kallsyms under the module's id.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/perf_replay.h>
#include <linux/sizes.h>

#include "util/build-id.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/path.h"
#include "util/periodic.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/replay/part.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/util.h"

#define MAX_BYTES	SZ_64M
/* A module is announced a moment before it is in sysfs. */
#define PATIENCE_NS	(5 * NSEC_PER_SEC)
/* So that fetching does not delay the start. */
#define DELAY_NS	(100 * NSEC_PER_MSEC)

struct module {
	struct list_head node;
	struct build_id bid;
	/* Where it is loaded, if its symbols are still to be fetched. */
	u64 addr;
	u64 heard_at;
	/* KSYMBOL records. */
	struct strbuf records;
	/* In brackets. */
	char name[];
};

static LIST_HEAD(modules);
static size_t bytes;
/* Some have yet to be fetched; but not before this time, by CLOCK_MONOTONIC. */
static bool due;
static u64 not_before;

static int add_records(void *records, size_t size, void *data)
{
	return strbuf_add(data, records, size);
}

static bool is_loaded(const struct module *module)
{
	struct build_id bid = {};
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%.*s/notes/.note.gnu.build-id",
		 (int)strlen(module->name) - 2, module->name + 1);
	return !sysfs__read_build_id(path, &bid) &&
	       !memcmp(bid.data, module->bid.data, module->bid.size);
}

static void fetch(struct module *module)
{
	struct perf_replay arg = {
		.flags	= PERF_REPLAY_SYMBOL | PERF_REPLAY_MODULES,
		.addr	= module->addr,
	};

	if (!is_loaded(module) && clock__ns(CLOCK_MONOTONIC) - module->heard_at < PATIENCE_NS) {
		due = true;
		return;
	}

	module->addr = 0;
	if (bytes > MAX_BYTES || !replay__possible(record_code.fd, arg.flags))
		return;

	/* If it went meanwhile, these may be a part of its symbols, or those of its successor. */
	if (replay__run_with(record_code.fd, &arg, add_records, &module->records) ||
	    !is_loaded(module))
		strbuf_release(&module->records);
	bytes += module->records.len;
}

/* For each map of a module. That of its init code is called "[name].init.text". */
static void hear(const struct perf_record_mmap2 *map)
{
	struct module *module;

	if (!map->build_id_size || strstr(map->filename, "]."))
		return;

	list_for_each_entry(module, &modules, node) {
		if (memcmp(module->bid.data, map->build_id, map->build_id_size))
			continue;

		module->addr = module->records.len ? 0 : map->start;
		module->heard_at = clock__ns(CLOCK_MONOTONIC);
		due = true;
		return;
	}

	module = calloc(1, sizeof(*module) + strlen(map->filename) + 1);
	if (!module)
		return;

	build_id__init(&module->bid, map->build_id, map->build_id_size);
	module->addr = map->start;
	module->heard_at = clock__ns(CLOCK_MONOTONIC);
	module->records = (struct strbuf)STRBUF_INIT;
	memcpy(module->name, map->filename, strlen(map->filename));
	list_add_tail(&module->node, &modules);
	due = true;
}

static int after_drain(enum record_occasion occasion)
{
	struct module *module;

	if (occasion != RECORD_TURN || !due || clock__ns(CLOCK_MONOTONIC) < not_before)
		return 0;

	due = false;
	list_for_each_entry(module, &modules, node) {
		if (module->addr)
			fetch(module);
	}

	return 0;
}

/* Readers take the offsets alone, so the file need not give away where the module was. */
static int write_kallsyms(const struct module *module, const char *path)
{
	void *records = module->records.buf;
	FILE *file = fopen(path, "we");
	u64 first = UINT64_MAX;

	if (!file)
		return -1;

	for_each_record(event, records, module->records.len)
		first = min_t(u64, first, event->ksymbol.addr);

	for_each_record(event, records, module->records.len) {
		const char *name = event->ksymbol.name;

		fprintf(file, "%016" PRIx64 " t %.*s\t%s\n",
			(u64)event->ksymbol.addr - round_down(first, SZ_4K) + SZ_4K,
			(int)strcspn(name, " "), name, module->name);
	}

	return fclose(file);
}

static void save(const struct module *module)
{
	char id[SBUILD_ID_SIZE], path[PATH_MAX], *folder;

	build_id__snprintf(&module->bid, id, sizeof(id));
	folder = build_id_cache__cachedir(id, module->name, NULL, true, false);
	if (!folder || build_id_cache__cached(id))
		goto out;

	path__join(path, sizeof(path), folder, "kallsyms");
	if (mkdir_p(folder, 0700) || write_kallsyms(module, path) ||
	    build_id_cache__add(id, module->name, NULL, NULL, true, false, NULL, NULL)) {
		pr_warning("Cannot keep the symbols of the module %s: %m\n", module->name);
		unlink(path);
	}
out:
	free(folder);
}

static int ready(void)
{
	if (!recorder.no_buildid && !recorder.no_buildid_cache)
		record_code.hear_module = hear;
	not_before = clock__ns(CLOCK_MONOTONIC) + DELAY_NS;
	return 0;
}

/* After the cache has got the files of modules, which are better than this. */
static int finish_file(enum record_stage stage)
{
	struct module *module;

	list_for_each_entry(module, &modules, node) {
		if (stage == RECORD_WHOLE && module->records.len && !is_loaded(module))
			save(module);
	}

	return 0;
}

static void free_modules(void)
{
	struct module *module, *next;

	list_for_each_entry_safe(module, next, &modules, node) {
		strbuf_release(&module->records);
		free(module);
	}
}

const struct record_part module_symbols_part = {
	.ready		= ready,
	.after_drain	= after_drain,
	.finish_file	= finish_file,
	.exit		= free_modules,
};
