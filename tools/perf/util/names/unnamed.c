// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a report: how many samples have no name, why, and what to do about it.
 */
#include <errno.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "file-note.h"
#include "sources.h"
#include "unnamed.h"
#include "util/addr_location.h"
#include "util/cross-arch/other-machine.h"
#include "util/evlist.h"
#include "util/map.h"
#include "util/path.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"

static const struct shortfall_reason by_fate[] = {
	[FILE_ID_ONLY] = {
		"it is gone or has changed, and was not saved",
		"Add it with 'perf buildid-cache -a'. Unless perf record had -N, its warnings say why.",
	},
	[FILE_NOT_COPIED] = {
		"it is gone or has changed, has no build id, and was not saved",
		"Give it with --symfs. Unless perf record had -N, its warnings say why.",
	},
	[FILE_MISSED] = {
		"it was gone before perf record could save it",
		"Give the file with --symfs, or keep it for a second after it has run.",
	},
	[FILE_DENIED] = {
		"perf record was not permitted to read it",
		"Record as root, or give the file with --symfs.",
	},
	[FILE_NO_ROOM] = {
		"it went away, and perf record could hold no more files",
		"Give it with --symfs.",
	},
	[FILE_REWRITTEN] = {
		"it was changed before perf record could save it",
		"Give the file that ran with --symfs, or keep it for a second after it has run.",
	},
	[FILE_STUCK] = {
		"its file system did not answer perf record",
		"Give the file with --symfs.",
	},
};

static const struct shortfall_reason not_found = {
	"not found",
	"Unpack the recording machine's 'perf archive' here, or give the file with --symfs.",
}, unreadable = {
	"not readable",
	"Run the report as a user who may read it.",
}, other_build = {
	"its build id differs from the recorded one",
	"Add the file that ran with 'perf buildid-cache -a', or unpack a 'perf archive'.",
}, other_contents = {
	"the file at this path is not the one that ran, and the cache has no copy",
	"Unpack the recording machine's 'perf archive' here, or pass its --buildid-dir.",
}, stripped = {
	"stripped",
	"Install its debug symbols, or add an unstripped copy with 'perf buildid-cache -u'.",
}, between_symbols = {
	"no symbol covers these addresses",
	"Sort by 'dso,sym' to see them. Assembly functions need a type and a size.",
}, no_perf_map = {
	"JIT code without a map",
	"Have the runtime write this file: 'jcmd PID Compiler.perfmap', 'node --perf-basic-prof'.",
}, not_in_perf_map = {
	"JIT code that its map does not list",
	"Have the runtime write the map again just before the recording ends.",
}, kernel_hidden = {
	"kernel.kptr_restrict hides the kernel's addresses",
	"Set it to 1 or less and record as root, or pass the kernel's vmlinux with -k.",
}, kernel_not_found = {
	"the symbols of the recorded kernel were not found",
	"Pass its vmlinux with -k, or its /proc/kallsyms with --kallsyms.",
}, module_not_found = {
	"the symbols of this build of the module were not found",
	"Add its file with 'perf buildid-cache -a', or load it again.",
}, kernel_unmapped = {
	"no record describes this code",
	"Record with -a and net.core.bpf_jit_kallsyms=1, and without --no-bpf-event.",
}, maps_lost = {
	"its mappings were lost when a ring overflowed",
	"Record with a larger -m, or at a lower rate.",
}, maps_unrecorded = {
	"no mapping was recorded for these addresses",
	"Record as root or with CAP_SYS_PTRACE, in the pid namespace of the host, and without --synth.",
}, guest = {
	"a guest or a hypervisor was running",
	"Use 'perf kvm --guest'.",
}, cut_short = {
	"cut short by the size of the stack dump",
	"Record with a larger one, up to --call-graph dwarf,65528.",
};

/* For each sample that is in the report, once its callchain has been resolved. */
void unnamed__count(struct unnamed *unnamed, const struct addr_location *al,
		    const struct perf_sample *sample)
{
	if (al->filtered)
		return;

	unnamed->samples++;
	/* Some events have no address, and some samples only account for time. */
	if (al->sym || !sample->ip)
		unnamed->cut_short += sample->user_stack.cut_short;
	else if (al->map)
		shortfall_counts__add(&unnamed->in_dso, map__dso(al->map));
	else if (al->cpumode == PERF_RECORD_MISC_USER)
		unnamed->user_unmapped++;
	else if (al->cpumode == PERF_RECORD_MISC_KERNEL)
		unnamed->kernel_unmapped++;
	else
		unnamed->in_guest++;
}

static bool kernel_is_hidden(struct machine *machine)
{
	struct map *kernel = machine__kernel_map(machine);
	struct kmap *kmap = kernel ? __map__kmap(kernel) : NULL;

	/* From the recording's user, or from the report's. */
	return !kmap || !kmap->ref_reloc_sym || !kmap->ref_reloc_sym->addr ||
	       (symbol_conf.kptr_restrict && !map__has_symbols(kernel));
}

static const struct shortfall_reason *reason_in_kernel(struct dso *dso, struct machine *machine)
{
	if (kernel_is_hidden(machine))
		return &kernel_hidden;
	if (dso__has_symbols(dso))
		return &between_symbols;

	return dso__is_kmod(dso) ? &module_not_found : &kernel_not_found;
}

/* Loading passes over a file that has no table of symbols at all, as if it were not there. */
static bool is_there(struct dso *dso)
{
	char path[PATH_MAX];

	if (dso__fate(dso) == FILE_COPIED &&
	    dso__build_id_filename(dso, path, sizeof(path), false) && !access(path, R_OK))
		return true;

	return dso__file_to_unwind(dso, path, sizeof(path)) && is_regular_file(path) &&
	       !access(path, R_OK) && !dso__is_other_arch_file(dso, path);
}

static const struct shortfall_reason *reason_in_file(struct dso *dso)
{
	int err = *dso__load_errno(dso);
	unsigned int fate = dso__fate(dso);

	if (is_perf_pid_map_name(dso__long_name(dso)))
		return dso__has_symbols(dso) ? &not_in_perf_map : &no_perf_map;
	if (dso__symtab_type(dso) != DSO_BINARY_TYPE__NOT_FOUND)
		return dso__symsrc_filename(dso) ? &between_symbols : &stripped;
	if (dso__note(dso) && is_there(dso))
		return &stripped;
	if (fate < ARRAY_SIZE(by_fate) && by_fate[fate].cause)
		return &by_fate[fate];
	if (!access(dso__long_name(dso), R_OK) &&
	    dso__refuses_source(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO))
		return &other_contents;
	if (err == DSO_LOAD_ERRNO__MISMATCHING_BUILDID ||
	    err == DSO_LOAD_ERRNO__CANNOT_READ_BUILDID)
		return &other_build;
	if (is_there(dso))
		return &stripped;

	return err == EACCES ? &unreadable : &not_found;
}

static const struct shortfall_reason *reason_for(struct dso *dso, void *machine)
{
	return dso__kernel(dso) ? reason_in_kernel(dso, machine) : reason_in_file(dso);
}

void unnamed__fprintf(struct unnamed *unnamed, struct perf_session *session, FILE *out)
{
	struct machine *machine = &session->machines.host;
	bool lost = evlist__stats(session->evlist)->nr_events[PERF_RECORD_LOST];
	struct shortfall shortfall = {};

	shortfall__add(&shortfall, unnamed->user_unmapped, "user code",
		       lost ? &maps_lost : &maps_unrecorded);
	shortfall__add(&shortfall, unnamed->kernel_unmapped, "kernel code",
		       kernel_is_hidden(machine) ? &kernel_hidden : &kernel_unmapped);
	shortfall__add(&shortfall, unnamed->in_guest, "other code", &guest);
	shortfall__add(&shortfall, unnamed->cut_short, "callchains", &cut_short);
	shortfall__add_counts(&shortfall, &unnamed->in_dso, reason_for, machine);
	shortfall__flush(&shortfall, "Names", unnamed->samples, out);
}

void unnamed__exit(struct unnamed *unnamed)
{
	shortfall_counts__exit(&unnamed->in_dso);
	*unnamed = (struct unnamed){};
}
