// SPDX-License-Identifier: GPL-2.0
/*
 * Picks the architecture whose KVM tracepoints 'perf kvm stat' is to decode.
 * It is the one that made the recording, whichever one perf was built for.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/env.h"
#include "util/kvm-stat.h"

static const struct kvm_stat_arch * const arches[] = {
	&kvm_stat_arm64,
	&kvm_stat_loongarch,
	&kvm_stat_powerpc,
	&kvm_stat_riscv,
	&kvm_stat_s390,
	&kvm_stat_x86,
};

/* A NULL @env is the running kernel's. */
const struct kvm_stat_arch *kvm_stat_arch__of_env(struct perf_env *env)
{
	const char *name = perf_env__arch(env) ?: "unknown";

	/* By prefix, as perf_env__arch() leaves the word size on "riscv64". */
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
		if (strstarts(name, arches[i]->name))
			return arches[i];
	}

	pr_err("perf kvm stat does not support the %s architecture.\n", name);
	return NULL;
}

/* The running kernel's architecture, with its events ready to be opened. */
const struct kvm_stat_arch *kvm_stat_arch__for_recording(struct perf_kvm_stat *kvm)
{
	const struct kvm_stat_arch *arch = kvm_stat_arch__of_env(NULL);

	if (arch && arch->find_events && arch->find_events(kvm) < 0) {
		pr_err("Unable to setup the kvm tracepoints\n");
		return NULL;
	}
	return arch;
}

void kvm_stat_arch__refuse_report(const struct kvm_stat_arch *arch, const char *report)
{
	char known[128] = "";
	size_t len = 0;

	for (const struct kvm_reg_events_ops *ops = arch->reports; ops->name; ops++)
		len += scnprintf(known + len, sizeof(known) - len, " %s", ops->name);

	/* In one piece: the browser keeps only the last message. */
	pr_err("There is no --event=%s on %s, which has:%s\n", report, arch->name, known);
}
