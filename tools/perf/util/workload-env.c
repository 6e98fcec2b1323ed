// SPDX-License-Identifier: GPL-2.0
/* The variables that perf overwrites for itself, as the user gave them. */
#include <stdlib.h>
#include <linux/kernel.h>

#include "workload-env.h"

static struct {
	const char *name, *given;
} variables[] = {
	{ .name = "PREFIX" },
	{ .name = "PERF_BUILDID_DIR" },
	{ .name = "DEBUGINFOD_URLS" },
};

/* A constructor, as main() changes PREFIX first of all. setenv() frees no initial value. */
static void __attribute__((constructor)) workload_env__save(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		variables[i].given = getenv(variables[i].name);
}

void workload_env__restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (variables[i].given)
			setenv(variables[i].name, variables[i].given, 1);
		else
			unsetenv(variables[i].name);
	}
}
