// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: KSYMBOL records, for code that the kernel has made and for functions.
 */
#include <linux/cleanup.h>
#include <linux/filter.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/module_symbol.h>
#include <linux/string.h>
#include <linux/threads.h>

#include "replay.h"

static int replay_ksymbol(struct perf_replay_call *call, u16 type, unsigned long addr, u32 len,
			  const char *name)
{
	unsigned int size = ALIGN(strlen(name) + 1, sizeof(u64));
	struct {
		struct perf_event_header header;
		u64 addr;
		u32 len;
		u16 type, flags;
		char name[];
	} *record;

	record = perf_replay_reserve(call, PERF_RECORD_KSYMBOL, 0, sizeof(*record) + size, -1, -1);
	if (!record)
		return -ENOSPC;

	record->addr = addr;
	record->len = len;
	record->type = type;
	record->flags = 0;
	strscpy_pad(record->name, name, size);
	return 0;
}

int perf_replay_bpf(struct perf_replay_call *call)
{
	struct bpf_ksym *ksym = &call->ksym;
	int err = 0;

	/* Hardening hides these from kallsyms, and so from here. */
	while (!err && bpf_jit_kallsyms_enabled() &&
	       bpf_ksym_copy_next(min_t(u64, call->arg.addr, ULONG_MAX), ksym)) {
		err = replay_ksymbol(call, PERF_RECORD_KSYMBOL_TYPE_BPF, ksym->start,
				     ksym->end - ksym->start, ksym->name);
		if (err)
			break;

		call->arg.addr = ksym->start + 1;
		err = perf_replay_breathe(call);
	}

	return err;
}

/* Finding an entry by its number walks a list, which has to count as work too. */
static int replay_next_number(struct perf_replay_call *call)
{
	call->steps += ++call->arg.addr / REPLAY_SKIPS_PER_STEP;
	return perf_replay_breathe(call);
}

int perf_replay_kprobes(struct perf_replay_call *call)
{
	unsigned long addr;
	int err = 0;
	char type;

	while (!err && !kprobe_get_kallsym(min_t(u64, call->arg.addr, UINT_MAX), &addr, &type,
					   call->path))
		err = replay_ksymbol(call, PERF_RECORD_KSYMBOL_TYPE_OOL, addr, PAGE_SIZE,
				     call->path) ?: replay_next_number(call);

	return err;
}

int perf_replay_ftrace(struct perf_replay_call *call)
{
	char type, module[MODULE_NAME_LEN];
	int exported, err = 0;
	unsigned long addr;

	while (!err && !ftrace_mod_get_kallsym(min_t(u64, call->arg.addr, UINT_MAX), &addr, &type,
					       call->path, module, &exported)) {
		/* The others are init functions of modules, whose code has been freed. */
		if (!exported)
			err = replay_ksymbol(call, PERF_RECORD_KSYMBOL_TYPE_OOL, addr, PAGE_SIZE,
					     call->path);
		err = err ?: replay_next_number(call);
	}

	return err;
}

/* For a reader that needs a few names, and would otherwise parse all of /proc/kallsyms. */
int perf_replay_symbol(struct perf_replay_call *call)
{
	unsigned long addr = call->arg.addr, size, offset;

	BUILD_BUG_ON(sizeof(call->path) < KSYM_SYMBOL_LEN);

	/* This keeps a module from going away. */
	scoped_guard(preempt) {
		if (addr != call->arg.addr || !kernel_text_address(addr) ||
		    (is_bpf_text_address(addr) && !bpf_jit_kallsyms_enabled()) ||
		    !kallsyms_lookup_size_offset(addr, &size, &offset))
			return 0;
		sprint_symbol_no_offset(call->path, addr);
	}

	return replay_ksymbol(call, PERF_RECORD_KSYMBOL_TYPE_UNKNOWN, addr - offset, size,
			      call->path);
}

#if defined(CONFIG_MODULES) && defined(CONFIG_KALLSYMS)
/* Gives the cursor's symbol if it is a function. Returns 1 if there are no more. */
static int replay_module_symbol(struct perf_replay_call *call)
{
	const struct mod_kallsyms *table;
	const struct module *mod;
	const Elf_Sym *sym;
	const char *name;

	/* This keeps the module from going away. */
	guard(preempt)();
	mod = call->arg.addr <= ULONG_MAX ? __module_text_address(call->arg.addr) : NULL;
	if (!mod)
		return 1;

	/* mod->kallsyms would change, and its numbers with it, when the init code is freed. */
	table = &mod->core_kallsyms;
	if (call->arg.tid >= min_t(u32, table->num_symtab, PID_MAX_LIMIT))
		return 1;

	sym = &table->symtab[call->arg.tid];
	name = table->strtab + sym->st_name;
	if (!name[0] || is_mapping_symbol(name) ||
	    !within_module_mem_type(kallsyms_symbol_value(sym), mod, MOD_TEXT))
		return 0;

	snprintf(call->path, sizeof(call->path), "%.*s [%s]", KSYM_NAME_LEN - 1, name, mod->name);
	return replay_ksymbol(call, PERF_RECORD_KSYMBOL_TYPE_UNKNOWN, kallsyms_symbol_value(sym),
			      sym->st_size, call->path);
}
#else
static int replay_module_symbol(struct perf_replay_call *call)
{
	return 1;
}
#endif

/* For a reader that wants to name a module's samples after the module has gone. */
int perf_replay_module_symbols(struct perf_replay_call *call)
{
	int err;

	while (!(err = replay_module_symbol(call))) {
		call->arg.tid++;
		err = perf_replay_breathe(call);
		if (err)
			break;
	}

	return min(err, 0);
}
