/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_KVM_ARCHS_H
#define __PERF_CROSS_ARCH_KVM_ARCHS_H

struct exit_reasons_table;
struct kvm_reg_events_ops;
struct perf_env;
struct perf_kvm_stat;

/**
 * struct kvm_stat_arch - what 'perf kvm stat' knows about one architecture
 * @name: how perf_env__arch() begins for it
 * @events: the tracepoints to record, up to a NULL
 * @find_events: optional; fills @events from the running kernel. Reading a
 *	recording never calls it, so the decoders must not depend on it.
 * @entry_event: the tracepoint for entering the guest
 * @exit_event: the tracepoint for leaving it
 * @vcpu_id_field: the field of @entry_event that numbers the vcpu
 * @exit_reason_field: the field of @exit_event that says why
 * @reports: the decoder for each value of --event, up to one without a name
 * @skip_events: exits of an idle guest, which --duration leaves out, up to a NULL
 * @isa: the virtualization extension, for messages
 * @exit_reasons: the names of exits, unless the decoder picks a table for each
 * @pick_isa: optional; stands in for @isa and @exit_reasons where CPU vendors
 *	differ. Returns -ENOTSUP if it cannot tell.
 */
struct kvm_stat_arch {
	const char			*name;
	const char * const		*events;
	int				(*find_events)(struct perf_kvm_stat *kvm);
	const char			*entry_event;
	const char			*exit_event;
	const char			*vcpu_id_field;
	const char			*exit_reason_field;
	struct kvm_reg_events_ops	*reports;
	const char * const		*skip_events;
	const char			*isa;
	struct exit_reasons_table	*exit_reasons;
	int				(*pick_isa)(struct perf_kvm_stat *kvm, const char *cpuid);
};

extern const struct kvm_stat_arch kvm_stat_arm64;
extern const struct kvm_stat_arch kvm_stat_loongarch;
extern const struct kvm_stat_arch kvm_stat_powerpc;
extern const struct kvm_stat_arch kvm_stat_riscv;
extern const struct kvm_stat_arch kvm_stat_s390;
extern const struct kvm_stat_arch kvm_stat_x86;

/* These return NULL after telling the user why. */
const struct kvm_stat_arch *kvm_stat_arch__of_env(struct perf_env *env);
const struct kvm_stat_arch *kvm_stat_arch__for_recording(struct perf_kvm_stat *kvm);

void kvm_stat_arch__refuse_report(const struct kvm_stat_arch *arch, const char *report);

#endif /* __PERF_CROSS_ARCH_KVM_ARCHS_H */
