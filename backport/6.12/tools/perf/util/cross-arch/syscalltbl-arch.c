// SPDX-License-Identifier: GPL-2.0
/*
 * The system calls of the architecture that a recording was made on.
 */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <linux/kernel.h>

#include "other-machine.h"
#include "syscalltbl-arch.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/syscalltbl.h"

#ifdef HAVE_SYSCALL_TABLE_SUPPORT
/* Last, because arm64's table redefines this architecture's numbers. */
#include "syscalltbl-names.h"
#endif

#define TABLE(pattern, name)	{ pattern, syscalltbl_##name, ARRAY_SIZE(syscalltbl_##name) }

static const struct {
	/* As uname -m has it. */
	const char *machine;
	const char *const *names;
	int nr;
} tables[] = {
#ifdef HAVE_SYSCALL_TABLE_SUPPORT
	TABLE("x86_64", x86_64),
	TABLE("i?86", x86),
	TABLE("s390x", s390_64),
	TABLE("ppc64*", powerpc_64),
	TABLE("aarch64*", arm64),
#endif
	{}
};

/* Has syscalltbl__name() answer for the machine that @env describes. */
int syscalltbl__use_env(struct syscalltbl *tbl, struct perf_env *env)
{
	for (int i = 0; env->arch && tables[i].machine; i++) {
		if (!fnmatch(tables[i].machine, env->arch, 0)) {
			tbl->names = tables[i].names;
			tbl->syscalls.max_id = tables[i].nr - 1;
			return 0;
		}
	}

	if (!perf_env__is_other_arch(env))
		return 0;

	pr_err("The system calls of %s are not known to this perf\n",
	       env->arch ?: "the recording's architecture");
	return -ENOTSUP;
}
