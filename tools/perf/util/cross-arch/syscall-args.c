// SPDX-License-Identifier: GPL-2.0
/*
 * The arguments of a system call, from a recording of any byte order and word size.
 */
#include <event-parse.h>

#include "syscall-args.h"
#include "util/env.h"
#include "util/evsel.h"
#include "util/sample.h"

/* The tracepoint holds them as longs of the recorded machine. Returns @args. */
unsigned long *evsel__syscall_args(struct evsel *evsel, struct perf_sample *sample,
				   unsigned long *args, size_t nr)
{
	struct tep_format_field arg = *evsel__field(evsel, "args");

	arg.size /= nr;
	for (size_t i = 0; i < nr; i++, arg.offset += arg.size) {
		bool recorded = (u64)arg.offset + arg.size <= sample->raw_size;

		args[i] = recorded ? format_field__intval(&arg, sample, evsel->needs_swap) : 0;
	}
	return args;
}

static bool has_generic_flags(const char *arch)
{
	return !strcmp(arch, "x86") || !strcmp(arch, "s390");
}

/* Do the flags of open() and mmap(), and the numbers of ioctls, mean the same there as here? */
bool perf_env__has_our_flags(struct perf_env *env)
{
	const char *theirs = perf_env__arch(env), *ours = perf_env__arch(NULL);

	return !strcmp(theirs, ours) || (has_generic_flags(theirs) && has_generic_flags(ours));
}
