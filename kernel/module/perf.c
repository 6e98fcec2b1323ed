// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a module's code and build id for perf, while its ELF headers are at hand.
 */
#include <linux/module.h>
#include <linux/perf_module.h>
#include <linux/string.h>

#include "internal.h"

/*
 * Tools place a module by the address of a named section, and that need not
 * be the start of its region: on s390 the GOT and the PLT come first.
 */
static struct perf_code_range code_range(const struct module_memory *mem,
					 const struct load_info *info, const char *section)
{
	struct perf_code_range range = { (unsigned long)mem->base, mem->size };

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const Elf_Shdr *shdr = &info->sechdrs[i];
		unsigned long offset = shdr->sh_addr - range.start;

		if (offset < range.size && !strcmp(info->secstrings + shdr->sh_name, section))
			return (struct perf_code_range){ shdr->sh_addr, range.size - offset };
	}

	return range;
}

/* @mod is COMING, and none of its code has run yet. */
int module_perf_add(struct module *mod, const struct load_info *info)
{
	struct perf_module_layout layout = {
		.text		= code_range(&mod->mem[MOD_TEXT], info, ".text"),
		.init_text	= code_range(&mod->mem[MOD_INIT_TEXT], info, ".init.text"),
	};

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const Elf_Shdr *shdr = &info->sechdrs[i];

		if (shdr->sh_type == SHT_NOTE && shdr->sh_flags & SHF_ALLOC &&
		    !build_id_parse_buf((void *)shdr->sh_addr, layout.build_id, shdr->sh_size))
			break;
	}

	return perf_module_add(mod, &layout);
}
