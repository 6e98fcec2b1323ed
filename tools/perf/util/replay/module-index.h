/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_MODULE_INDEX_H
#define __PERF_REPLAY_MODULE_INDEX_H

struct module_file {
	/* Another file for a module of the same name. */
	const struct module_file *next;
	char path[];
};

const struct module_file *module_index__find(const char *release, const char *name);

#endif /* __PERF_REPLAY_MODULE_INDEX_H */
