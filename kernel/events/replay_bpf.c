// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the KSYMBOL records of BPF programs, trampolines and dispatchers.
 */
#include <linux/filter.h>
#include <linux/string.h>

#include "replay.h"

static int replay_ksymbol(struct perf_replay_call *call, const struct bpf_ksym *ksym)
{
	unsigned int size = ALIGN(strlen(ksym->name) + 1, sizeof(u64));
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

	record->addr = ksym->start;
	record->len = ksym->end - ksym->start;
	record->type = PERF_RECORD_KSYMBOL_TYPE_BPF;
	record->flags = 0;
	strscpy_pad(record->name, ksym->name, size);
	return 0;
}

int perf_replay_bpf(struct perf_replay_call *call)
{
	int err = 0;

	/* Hardening hides these from kallsyms, and so from here. */
	while (!err && bpf_jit_kallsyms_enabled() &&
	       bpf_ksym_copy_next(min_t(u64, call->arg.addr, ULONG_MAX), &call->ksym)) {
		err = replay_ksymbol(call, &call->ksym);
		if (err)
			break;

		call->arg.addr = call->ksym.start + 1;
		err = perf_replay_breathe(call);
	}

	return err;
}
