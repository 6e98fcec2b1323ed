/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_MODULE_SYMBOLS_H
#define __PERF_NAMES_MODULE_SYMBOLS_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/types.h>

struct perf_record_mmap2;

/* The functions of the modules that were loaded during a recording. */
struct module_symbols {
	/* An event to ask the kernel through. */
	int fd;
	struct list_head modules;
	size_t bytes;
	/* Some have yet to be fetched. */
	bool due;
};

void module_symbols__start(struct module_symbols *symbols, int fd);
void module_symbols__hear(struct module_symbols *symbols, const struct perf_record_mmap2 *map);
void module_symbols__fetch(struct module_symbols *symbols);
void module_symbols__save(struct module_symbols *symbols);
void module_symbols__exit(struct module_symbols *symbols);

#endif /* __PERF_NAMES_MODULE_SYMBOLS_H */
