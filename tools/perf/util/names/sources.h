/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_SOURCES_H
#define __PERF_NAMES_SOURCES_H

#include <stdbool.h>

#include "util/dso.h"

bool elf__has_symtab(const char *path);
const char *cache__path(const struct build_id *id, char *path);

const struct build_id *dso__id_in_cache(const struct dso *dso, bool is_debug);
bool dso__was_overwritten(struct dso *dso);
bool dso__refuses_source(const struct dso *dso, enum dso_binary_type type);
bool dso__may_take_build_id(const struct dso *dso);
bool dso__file_to_unwind(struct dso *dso, char *path, size_t size);

#endif /* __PERF_NAMES_SOURCES_H */
