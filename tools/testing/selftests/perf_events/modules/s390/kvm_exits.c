// SPDX-License-Identifier: GPL-2.0
/*
 * Fires KVM's own tracepoints as a guest with known exits would, when loaded.
 * It is for machines without SIE, such as emulators, where no guest can run.
 */
#include <linux/cleanup.h>
#include <linux/kvm_host.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <asm/sigp.h>

static int vcpu_id, rounds = 1;
module_param(vcpu_id, int, 0);
MODULE_PARM_DESC(vcpu_id, "The vcpu that exits");
module_param(rounds, int, 0);
MODULE_PARM_DESC(rounds, "How often it goes through its exits");

#define IPA_STSI	0xb27d
#define IPA_SIGP	0xae00
#define IPA_DIAG	0x8300
/* The rest of this opcode is in the last byte of the instruction. */
#define IPA_LCTLG	0xeb00
#define IPB_LCTLG	0x2f

static const struct known_exit {
	int times;
	u8 icptcode;
	u16 ipa;
	u32 ipb;
	u16 detail;	/* the sigp order, diagnose code or interruption code */
} known_exits[] = {
	{ 7, ICPT_WAIT },
	{ 6, ICPT_INST, IPA_STSI },
	{ 5, ICPT_INST, IPA_LCTLG, IPB_LCTLG },
	{ 4, ICPT_INST, IPA_SIGP, .detail = SIGP_EXTERNAL_CALL },
	{ 3, ICPT_INST, IPA_DIAG, .detail = 0x500 },
	{ 2, ICPT_PROGI, .detail = PGM_SPECIFICATION },
	{ 1, ICPT_EXTINT },
};

/* KVM exports none of its tracepoints, so they are looked up and called by hand. */
enum { ENTER, EXIT, INSTRUCTION, SIGP, DIAG, PROG };

static struct {
	const char *name;
	void *iterator;
} points[] = {
	[ENTER]		= { "kvm_s390_sie_enter" },
	[EXIT]		= { "kvm_s390_sie_exit" },
	[INSTRUCTION]	= { "kvm_s390_intercept_instruction" },
	[SIGP]		= { "kvm_s390_handle_sigp" },
	[DIAG]		= { "kvm_s390_handle_diag" },
	[PROG]		= { "kvm_s390_intercept_prog" },
};

static void note_tracepoint(struct tracepoint *tp, void *unused)
{
	for (int i = 0; i < ARRAY_SIZE(points); i++) {
		if (!strcmp(tp->name, points[i].name))
			points[i].iterator = tp->iterator;
	}
}

static void enter_guest(struct kvm_vcpu *vcpu)
{
	int (*enter)(void *, struct kvm_vcpu *, int) = points[ENTER].iterator;

	guard(preempt)();
	enter(NULL, vcpu, 0);
}

static void leave_guest(struct kvm_vcpu *vcpu, const struct known_exit *why)
{
	int (*leave)(void *, struct kvm_vcpu *, u8) = points[EXIT].iterator;
	int (*instruction)(void *, struct kvm_vcpu *, u16, u32) = points[INSTRUCTION].iterator;
	int (*sigp)(void *, struct kvm_vcpu *, u8, u16, u32) = points[SIGP].iterator;
	int (*diag)(void *, struct kvm_vcpu *, u16) = points[DIAG].iterator;
	int (*prog)(void *, struct kvm_vcpu *, u16) = points[PROG].iterator;

	guard(preempt)();
	leave(NULL, vcpu, why->icptcode);
	if (why->icptcode == ICPT_INST)
		instruction(NULL, vcpu, why->ipa, why->ipb);
	if (why->ipa == IPA_SIGP)
		sigp(NULL, vcpu, why->detail, 0, 0);
	if (why->ipa == IPA_DIAG)
		diag(NULL, vcpu, why->detail);
	if (why->icptcode == ICPT_PROGI)
		prog(NULL, vcpu, why->detail);
}

static int __init kvm_exits_init(void)
{
	/* The tracepoints read only the vcpu's number and its PSW. */
	static struct kvm_s390_sie_block sie_block;
	static struct kvm_vcpu vcpu;

	for_each_kernel_tracepoint(note_tracepoint, NULL);
	for (int i = 0; i < ARRAY_SIZE(points); i++) {
		if (!points[i].iterator) {
			pr_err("kvm_exits: no tracepoint %s: needs CONFIG_KVM=y\n", points[i].name);
			return -ENODEV;
		}
	}

	vcpu.vcpu_id = vcpu_id;
	vcpu.arch.sie_block = &sie_block;

	enter_guest(&vcpu);
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < ARRAY_SIZE(known_exits); i++) {
			for (int n = 0; n < known_exits[i].times; n++) {
				leave_guest(&vcpu, &known_exits[i]);
				enter_guest(&vcpu);
			}
		}
		cond_resched();
	}
	return 0;
}
module_init(kvm_exits_init);

static void __exit kvm_exits_exit(void)
{
}
module_exit(kvm_exits_exit);

MODULE_DESCRIPTION("Known exits for perf kvm stat to count");
MODULE_LICENSE("GPL");
