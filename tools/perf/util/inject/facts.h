/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_FACTS_H
#define __PERF_INJECT_FACTS_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct machine;
struct perf_record_inject;
struct perf_session;
struct perf_tool;
struct ref_reloc_sym;
union perf_event;

/* What the kernel of one machine has stated about itself. */
struct inject_facts {
	/* The PERF_INJECT_* bits of the fields that are valid. */
	u32 known;
	u64 hz;
	u64 offset;
};

void inject_facts__add(struct inject_facts *facts, const struct perf_record_inject *fact);
int perf_event__process_inject(const struct perf_tool *tool, struct perf_session *session,
			       union perf_event *event);

void perf_session__fprintf_facts(struct perf_session *session, FILE *fp);
void perf_tool__stop_after_facts(struct perf_tool *tool);

bool machine__knows_offset(const struct machine *machine);
void machine__relocate_ref_sym(const struct machine *machine, struct ref_reloc_sym *ref);
bool machine__warn_symbols_hidden(struct machine *machine);

#endif /* __PERF_INJECT_FACTS_H */
