// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinding the stacks of many threads with the call frame information that libdw reads.
 *
 * perf's unwinder for samples sets up all of a process's files anew for each one,
 * which takes longer than a debugger does. Here the rules for an address are worked
 * out once, for every thread and process that is found there. Code that has none,
 * as a JIT's, is crossed by its frame pointers.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <perf_regs.h>
#include <linux/kernel.h>

#include "live.h"
#include "util/event.h"
#include "util/perf_regs.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/vdso.h"

/* For each of DWARF's registers, perf's number. FP is -1 where no frame record exists. */
#if defined(__x86_64__)
#define R(name)	PERF_REG_X86_##name
static const u8 perf_regs[] = {
	R(AX), R(DX), R(CX), R(BX), R(SI), R(DI), R(BP), R(SP),
	R(R8), R(R9), R(R10), R(R11), R(R12), R(R13), R(R14), R(R15), R(IP),
};

enum { SP = 7, FP = 6, PERF_PC = R(IP), SP_IS_CFA = 1, RECORD_ENDS_FRAME = 1, ADDRESS_BITS = 64 };
#elif defined(__aarch64__)
static const u8 perf_regs[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
	24, 25, 26, 27, 28, 29, PERF_REG_ARM64_LR, PERF_REG_ARM64_SP,
};

/* The bits above an address may hold a signature. */
enum { SP = 31, FP = 29, PERF_PC = PERF_REG_ARM64_PC, SP_IS_CFA = 1, RECORD_ENDS_FRAME = 0,
	ADDRESS_BITS = 48 };
#else
#define F(n)	PERF_REG_S390_FP##n
static const u8 perf_regs[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, F(0), F(2), F(4), F(6),
	F(1), F(3), F(5), F(7), F(8), F(10), F(12), F(14), F(9), F(11), F(13), F(15),
};

enum { SP = 15, FP = -1, PERF_PC = PERF_REG_S390_PC, SP_IS_CFA = 0, RECORD_ENDS_FRAME = 0,
	ADDRESS_BITS = 64 };
#endif

#define NR_REGS		((int)ARRAY_SIZE(perf_regs))
#define CFA		NR_REGS

struct waits_cfi {
	Elf *elf;
	Dwarf_CFI *frames;
};

/* The register @to gets @base plus @offset, and then what is stored there, @loads times. */
struct rule {
	u8 to, base, loads;
	s64 offset;
};

struct waits_rules {
	enum { NO_RULES, HAS_RULES, OUTERMOST } kind;
	/* A signal's frame: what it returns to is not after a call. */
	bool signal;
	u8 return_address, nr;
	struct rule cfa, regs[];
};

struct cursor {
	const struct stack_dump *dump;
	u64 dump_start, pc, regs[NR_REGS + 1];
	bool beyond_dump, lost_sp;
};

void waits_live__free_cfis(struct waits_live *live)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&live->images), entry, bucket) {
		struct waits_cfi *cfi = ((struct waits_image *)entry->pvalue)->cfi;

		if (cfi) {
			dwarf_cfi_end(cfi->frames);
			elf_end(cfi->elf);
		}
	}
}

static struct waits_cfi *open_cfi(struct waits_live *live, const struct waits_image *image)
{
	struct waits_cfi *cfi = waits__zalloc(live->waits, sizeof(*cfi));
	unsigned long vdso = getauxval(AT_SYSINFO_EHDR);
	int fd = image->path ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

	/* Only 64-bit tasks are unwound, and their vdso is ours. */
	if (is_vdso_map(image->mmap->filename) && vdso)
		cfi->elf = elf_memory((char *)vdso, image->mmap->len);
	else if (fd >= 0)
		cfi->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (cfi->elf && fd >= 0)
		elf_cntl(cfi->elf, ELF_C_FDREAD);
	close(fd);
	cfi->frames = cfi->elf ? dwarf_getcfi_elf(cfi->elf) : NULL;
	return cfi;
}

static Dwarf_Frame *find_frame(const struct waits_cfi *cfi, u64 offset)
{
	Dwarf_Frame *frame;
	GElf_Phdr part;

	for (int i = 0; cfi->frames && gelf_getphdr(cfi->elf, i, &part); i++) {
		if (part.p_type == PT_LOAD && offset - part.p_offset < part.p_filesz &&
		    !dwarf_cfi_addrframe(cfi->frames, offset - part.p_offset + part.p_vaddr,
					 &frame))
			return frame;
	}

	return NULL;
}

/* Compilers use no more of DWARF's expressions than this, outside the PLT. */
static bool compile(struct rule *rule, const Dwarf_Op *ops, size_t nr, bool is_location)
{
	u64 base = CFA;

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 && !rule->loads) {
			base = op->atom - DW_OP_breg0;
			rule->offset = op->number;
		} else if (op->atom == DW_OP_bregx && !rule->loads) {
			base = op->number;
			rule->offset = op->number2;
		} else if (op->atom == DW_OP_plus_uconst && !rule->loads) {
			rule->offset += op->number;
		} else if (op->atom == DW_OP_regx) {
			base = op->number;
			is_location = false;
		} else if (op->atom == DW_OP_stack_value) {
			is_location = false;
		} else if (op->atom == DW_OP_deref) {
			rule->loads++;
		} else if (op->atom != DW_OP_call_frame_cfa) {
			return false;
		}
	}

	rule->base = base;
	rule->loads += is_location;
	return nr && base <= CFA;
}

static void compile_frame(struct waits_rules *rules, Dwarf_Frame *frame)
{
	int return_address = dwarf_frame_info(frame, NULL, NULL, &rules->signal);
	Dwarf_Op room[3], *ops;
	size_t nr;

	rules->kind = OUTERMOST;
	rules->return_address = return_address;
	if (return_address < 0 || return_address >= NR_REGS || dwarf_frame_cfa(frame, &ops, &nr) ||
	    !compile(&rules->cfa, ops, nr, false))
		return;

	for (int reg = 0; reg < NR_REGS; reg++) {
		struct rule rule = { .to = reg };

		if (dwarf_frame_register(frame, reg, room, &ops, &nr))
			return;

		/* Without operations, a register is unchanged if @ops is NULL, or else lost. */
		if (compile(&rule, ops, nr, true))
			rules->regs[rules->nr++] = rule;
		else if (reg == return_address && ops)
			return;
	}

	rules->kind = HAS_RULES;
}

static const struct waits_rules *rules_at(struct waits_live *live, struct waits_site *site)
{
	Dwarf_Frame *frame;

	if (site->rules)
		return site->rules;

	site->image->cfi = site->image->cfi ?: open_cfi(live, site->image);
	site->rules = waits__zalloc(live->waits,
				    sizeof(*site->rules) + NR_REGS * sizeof(struct rule));
	frame = find_frame(site->image->cfi, site->offset);
	if (frame)
		compile_frame(site->rules, frame);
	free(frame);
	return site->rules;
}

static bool load(struct cursor *at, u64 address, u64 *value)
{
	u64 offset = address - at->dump_start;

	if (offset >= at->dump->size || at->dump->size - offset < sizeof(*value)) {
		at->beyond_dump = address > at->dump_start;
		return false;
	}

	memcpy(value, at->dump->data + offset, sizeof(*value));
	return true;
}

static bool apply(struct cursor *at, const struct rule *rule, u64 *value)
{
	*value = at->regs[rule->base] + rule->offset;
	for (int i = 0; i < rule->loads; i++) {
		if (!load(at, *value, value))
			return false;
	}

	return true;
}

static bool step_by_rules(struct cursor *at, const struct waits_rules *rules)
{
	u64 values[NR_REGS], cfa, sp = at->regs[SP], pc = at->pc;

	if (!apply(at, &rules->cfa, &cfa))
		return false;

	/* An epilogue's rules can still point below the stack, for a register that is restored. */
	at->regs[CFA] = cfa;
	for (int i = 0; i < rules->nr; i++) {
		if (apply(at, &rules->regs[i], &values[i]))
			continue;
		if (rules->regs[i].to == rules->return_address)
			return false;
		values[i] = at->regs[rules->regs[i].to];
	}

	if (SP_IS_CFA)
		at->regs[SP] = cfa;
	for (int i = 0; i < rules->nr; i++)
		at->regs[rules->regs[i].to] = values[i];

	at->pc = at->regs[rules->return_address];
	return at->regs[SP] > sp || (at->regs[SP] == sp && at->pc != pc);
}

static bool step_by_frame_pointer(struct cursor *at)
{
	u64 *fp = &at->regs[FP < 0 ? 0 : FP], record = *fp;

	if (FP < 0 || record < at->regs[SP] || !load(at, record + sizeof(u64), &at->pc) ||
	    !load(at, record, fp))
		return false;

	/* Where a record can be anywhere in its frame, this is only a floor from now on. */
	at->regs[SP] = record + 2 * sizeof(u64);
	at->lost_sp = !RECORD_ENDS_FRAME;
	return true;
}

/* Also adds the address of each frame to @chain. */
u32 waits_live__unwind(struct waits_live *live, struct waits_thread *thread,
		       struct perf_sample *sample, const struct waits_frame **frames, u32 room,
		       struct ip_callchain *chain)
{
	struct cursor at = { .dump = &sample->user_stack };
	u64 word = thread->wait->args[0], sp;
	const struct waits_image *library = NULL;
	u64 by_number[64] = {}, *value = sample->user_regs->regs;
	bool after_call = false, more = true;
	const struct waits_rules *rules;
	struct waits_site *site;
	u32 nr = 0;

	/* perf_reg_value() would count through the mask again for each one. */
	for (u64 mask = sample->user_regs->mask; mask; mask &= mask - 1)
		by_number[__builtin_ctzll(mask)] = *value++;
	for (int reg = 0; reg < NR_REGS; reg++)
		at.regs[reg] = by_number[perf_regs[reg]];
	at.pc = by_number[PERF_PC];
	at.dump_start = at.regs[SP];

	while (more && nr < room) {
		at.pc &= ~0ULL >> (64 - ADDRESS_BITS);
		site = waits_live__site(live, thread->process, at.pc - after_call);
		if (!site)
			break;

		frames[nr++] = site->frame;
		chain->ips[chain->nr++] = at.pc - after_call;
		if (sample->user_regs->abi != PERF_SAMPLE_REGS_ABI_64)
			break;

		/* A file that cannot be read may well have no frame pointers. */
		rules = rules_at(live, site);
		at.beyond_dump = false;
		library = library ?: site->image;
		sp = at.regs[SP];
		if (rules->kind == HAS_RULES && !at.lost_sp)
			more = step_by_rules(&at, rules);
		else if (rules->kind == OUTERMOST || (site->image->mmap->ino && !site->image->map))
			more = false;
		else
			more = step_by_frame_pointer(&at);
		after_call = !rules->signal;
		if (nr == 2 && more && site->image == library)
			thread->waits_on_local = word >= sp && word < at.regs[SP];
	}

	if (!more && at.beyond_dump && nr < room &&
	    at.dump->size >= live->evsel->core.attr.sample_stack_user)
		frames[nr++] = waits__frame(live->waits, "[beyond the stack dump]", "", false);
	return nr;
}
