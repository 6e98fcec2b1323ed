// SPDX-License-Identifier: GPL-2.0
/*
 * Asking the running kernel for its facts, and writing them to a recording.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <linux/capability.h>
#include <linux/perf_inject.h>

#include "query.h"
#include "util/cap.h"
#include "util/debug.h"
#include "util/envelope.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/util.h"

/*
 * Opens an event that counts nothing and only carries questions. It is not part
 * of the recording, so it can be used before the real events exist, and whatever
 * their rings look like.
 */
int inject_query__open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->disabled = 1;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;

	return syscall(__NR_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Fills in what the kernel will say. Returns 0, or why it did not give the offset. */
int machine__ask_for_facts(struct machine *machine)
{
	struct perf_event_attr attr = {};
	struct perf_event_mmap_page *ring;
	struct perf_record_inject *fact;
	int err = 0, fd = inject_query__open(&attr, 0, -1);

	if (fd < 0)
		return -errno;

	ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		err = -errno;
		goto out_close;
	}

	/* One at a time, since a refusal of either would cancel both. */
	if (ioctl(fd, PERF_EVENT_IOC_INJECT, PERF_INJECT_HZ) ||
	    ioctl(fd, PERF_EVENT_IOC_INJECT, PERF_INJECT_RELOCATE_OFFSET))
		err = -errno;

	fact = (void *)ring + page_size;
	for (u64 i = 0; i < ring->data_head / sizeof(*fact); i++)
		inject_facts__add(&machine->facts, &fact[i]);

	munmap(ring, 2 * page_size);
out_close:
	close(fd);
	if (err)
		pr_debug("The kernel does not state its relocation offset: %s\n", strerror(-err));
	return err;
}

static int synthesize_fact(const struct perf_tool *tool, perf_event__handler_t process,
			   const struct inject_facts *facts, u32 id, u64 value)
{
	struct perf_record_inject fact = {
		.header.type	= PERF_RECORD_INJECT,
		.header.size	= sizeof(fact),
		.id		= id,
		.value		= value,
	};

	return facts->known & id ? perf_event__synthesize_wrapped(tool, &fact, process) : 0;
}

int perf_event__synthesize_facts(const struct perf_tool *tool, perf_event__handler_t process,
				 const struct machine *machine)
{
	const struct inject_facts *facts = &machine->facts;

	return synthesize_fact(tool, process, facts, PERF_INJECT_HZ, facts->hz) ?:
	       synthesize_fact(tool, process, facts, PERF_INJECT_RELOCATE_OFFSET, facts->offset);
}

/* The kernel says only EACCES, so go through its rule to find the part that failed. */
static const char *refusing_setting(void)
{
	const char *setting = "a security module";
	int kptr_restrict = 0;
	char *lockdown;
	size_t size;

	sysctl__read_int("kernel/kptr_restrict", &kptr_restrict);
	if (kptr_restrict >= 2)
		return "kernel.kptr_restrict = 2";

	if (!sysfs__read_str("kernel/security/lockdown", &lockdown, &size)) {
		bool locked = strstr(lockdown, "[confidentiality]");

		free(lockdown);
		if (locked)
			return "kernel lockdown (confidentiality)";
	}

	if (perf_cap__capable(CAP_PERFMON) || perf_cap__capable(CAP_SYS_ADMIN))
		return setting;

	if (perf_event_paranoid() > 1)
		return "kernel.perf_event_paranoid > 1, without CAP_PERFMON";

	return kptr_restrict ? "kernel.kptr_restrict = 1, without CAP_PERFMON" : setting;
}

/* For a recording with kernel samples. Silent if kallsyms has placed the kernel anyway. */
void machine__warn_offset_refused(struct machine *machine)
{
	struct map *map = machine__kernel_map(machine);
	struct ref_reloc_sym *ref = map ? map__kmap(map)->ref_reloc_sym : NULL;

	if (!ref || !ref->addr)
		pr_warning("Kernel samples cannot be named: the relocation offset was refused by %s.\n",
			   refusing_setting());
}
