// SPDX-License-Identifier: GPL-2.0
/*
 * Telling that a file or kernel on this machine is not the one in a recording,
 * where no build id settles it. What the recording leaves open counts as the same.
 */
#include <byteswap.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "other-machine.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/env.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/path.h"
#include "util/startup/kernel-extent.h"
#include "util/symbol.h"
#include "util/util.h"

/* The machine of the recording that @dso is in; NULL if this is a live session. */
static struct perf_env *recorded_env(struct dso *dso)
{
	struct dsos *dsos = dso__dsos(dso);
	struct perf_env *env = dsos ? container_of(dsos, struct machine, dsos)->env : NULL;

	return env && env->recorded ? env : NULL;
}

/* From what uname -m says alone. A recording's first thread may be a 32-bit program. */
static const char *kernel_arch(char *machine)
{
	struct perf_env env = { .arch = machine, .kernel_is_64_bit = -1 };

	return perf_env__arch(&env);
}

bool perf_env__is_other_arch(struct perf_env *env)
{
	struct utsname uts;

	if (!env || env->other_byte_order)
		return env;

	return env->arch && !uname(&uts) &&
	       strcmp(kernel_arch(env->arch), kernel_arch(uts.machine));
}

bool perf_env__can_unwind(struct perf_env *env)
{
	if (!perf_env__is_other_arch(env))
		return true;

	/* libunwind comes in builds for two targets besides the host. Stacks are not swapped. */
#if defined(HAVE_LIBUNWIND_SUPPORT) && defined(HAVE_LIBUNWIND_AARCH64_SUPPORT)
	if (!env->other_byte_order && !strcmp(perf_env__arch(env), "arm64"))
		return true;
#endif
#if defined(HAVE_LIBUNWIND_SUPPORT) && defined(HAVE_LIBUNWIND_X86_SUPPORT)
	if (!env->other_byte_order && !strcmp(perf_env__arch(env), "x86") &&
	    strcmp(env->arch, "x86_64"))
		return true;
#endif
	return false;
}

/* False only if both are known here, and @arch cannot run that code. */
static bool arch_may_run(const char *arch, u16 e_machine)
{
	static const struct {
		const char *arch;
		u16 e_machine;
	} runs[] = {
		{ "arm", EM_ARM },
		{ "arm64", EM_AARCH64 }, { "arm64", EM_ARM },
		{ "mips", EM_MIPS },
		{ "powerpc", EM_PPC64 }, { "powerpc", EM_PPC },
		{ "riscv64", EM_RISCV },
		{ "s390", EM_S390 },
		{ "sparc", EM_SPARCV9 }, { "sparc", EM_SPARC32PLUS }, { "sparc", EM_SPARC },
		{ "x86", EM_X86_64 }, { "x86", EM_386 },
	};
	bool known_arch = false, known_machine = false;

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		bool same_arch = !strcmp(runs[i].arch, arch);

		if (same_arch && runs[i].e_machine == e_machine)
			return true;

		known_arch |= same_arch;
		known_machine |= runs[i].e_machine == e_machine;
	}
	return !known_arch || !known_machine;
}

/* Whether @path is an ELF file that the recorded machine could not have run. */
bool dso__is_other_arch_file(struct dso *dso, const char *path)
{
	struct perf_env *env = recorded_env(dso);
	bool is_elf, swapped;
	/* As far as the 32-bit and 64-bit headers agree. */
	struct {
		u8 e_ident[EI_NIDENT];
		u16 e_type, e_machine;
	} elf;
	int fd;

	fd = env && is_regular_file(path) ? open(path, O_RDONLY | O_NONBLOCK) : -1;
	if (fd < 0)
		return false;

	is_elf = pread(fd, &elf, sizeof(elf), 0) == sizeof(elf) &&
		 !memcmp(elf.e_ident, ELFMAG, SELFMAG);
	close(fd);
	if (!is_elf)
		return false;

	swapped = (elf.e_ident[EI_DATA] == ELFDATA2MSB) != host_is_bigendian();
	if (swapped)
		elf.e_machine = bswap_16(elf.e_machine);
	if (swapped == env->other_byte_order &&
	    (!env->arch || arch_may_run(kernel_arch(env->arch), elf.e_machine)))
		return false;

	if (!strcmp(path, symbol_conf.vmlinux_name ?: ""))
		pr_err("%s is not for the architecture of the recording\n", path);
	else
		pr_debug("Ignoring %s, which is for another architecture\n", path);
	return true;
}

static bool is_running_release(const struct perf_env *env)
{
	struct utsname uts;

	return !env->os_release || uname(&uts) || !strcmp(env->os_release, uts.release);
}

/* Two builds of one release seldom have the same size, and KASLR does not change it. */
static bool is_running_size(struct map *map)
{
	struct kmap *kmap = __map__kmap(map);
	struct kernel_extent extent = {};
	u64 size = map__size(map);

	/* Old perfs ended the map at the first module, or at the end of memory. */
	if (!kmap || !kmap->ref_reloc_sym || kmap->ref_reloc_sym->addr != map__start(map) ||
	    !map__start(map) || size > SZ_256M)
		return true;

	extent.name = kmap->ref_reloc_sym->name;
	kallsyms__find_extent("/proc/kallsyms", &extent);

	return !extent.start || size == extent.text_end - extent.start ||
	       size == extent.end - extent.start;
}

static bool is_running_kernel(struct perf_env *env, struct map *map)
{
	return !perf_env__is_other_arch(env) && is_running_release(env) && is_running_size(map);
}

/* Whether @path, one of the usual places for a vmlinux, would hold some other kernel. */
bool dso__is_other_vmlinux(struct dso *dso, struct map *map, const char *path)
{
	struct perf_env *env = recorded_env(dso);

	/* One in the current directory was put there for the purpose. */
	if (!env || dso__has_build_id(dso) || path[0] != '/' || access(path, R_OK))
		return false;

	if (!is_running_release(env))
		return !strstr(path, env->os_release);

	return !is_running_kernel(env, map);
}

/* For a kernel without a build id. If /proc/kallsyms is not its own, says what to do. */
bool dso__refuse_running_kernel(struct dso *dso, struct map *map)
{
	struct perf_env *env = recorded_env(dso);

	if (!env || is_running_kernel(env, map))
		return false;

	pr_err("No kallsyms or vmlinux for the recorded kernel (%s, %s), which is not the running one: pass its vmlinux with -k, or its /proc/kallsyms with --kallsyms\n",
	       env->os_release ?: "unknown release", env->arch ?: "unknown architecture");
	return true;
}

/* Whether @dso is from a recording, with a build id not known to be the running kernel's. */
bool dso__has_other_kernel_id(struct dso *dso)
{
	struct build_id running;

	return recorded_env(dso) && (sysfs__read_build_id("/sys/kernel/notes", &running) ||
				     !dso__build_id_equal(dso, &running));
}
