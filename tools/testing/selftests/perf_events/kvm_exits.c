// SPDX-License-Identifier: GPL-2.0
/*
 * kvm_exits VCPU ROUNDS: runs an x86 guest whose exits are known, for perf kvm
 * stat to count. Interrupts and first touches of memory add exits of other kinds.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <linux/kvm.h>

#define RAM_SIZE	4096
/* Three pages that Intel CPUs need in order to run real mode, away from the guest's. */
#define TSS_ADDRESS	0xfffbd000

#define OUT_PORT_10	"\xe6\x10"
#define IN_PORT_30	"\xe4\x30"
#define CPUID		"\x0f\xa2"
#define ECX_APIC_BASE	"\x66\xb9\x1b\x00\x00\x00"
#define RDMSR		"\x0f\x32"
#define STORE_8000	"\xa2\x00\x80"
#define LOAD_9000	"\xa0\x00\x90"
#define HLT		"\xf4"
#define JUMP_TO_0	"\xea\x00\x00\x00\x00"

/* One round, in real mode. Addresses beyond the RAM are MMIO. */
static const char guest[] =
	OUT_PORT_10 OUT_PORT_10 OUT_PORT_10 OUT_PORT_10 OUT_PORT_10
	IN_PORT_30 IN_PORT_30
	CPUID CPUID CPUID CPUID
	ECX_APIC_BASE RDMSR RDMSR RDMSR
	STORE_8000 STORE_8000 LOAD_9000
	HLT JUMP_TO_0;

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

#define kvm_ioctl(fd, request, arg) checked(ioctl(fd, request, arg), #request)

static void *map(size_t size, int flags, int fd)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, fd, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

static int create_vcpu(int kvm, int id)
{
	int vm = kvm_ioctl(kvm, KVM_CREATE_VM, 0), vcpu;
	void *ram = map(RAM_SIZE, MAP_ANONYMOUS, -1);
	struct kvm_userspace_memory_region region = {
		.memory_size = RAM_SIZE,
		.userspace_addr = (unsigned long)ram,
	};
	struct kvm_regs regs = { .rflags = 2 };
	struct kvm_sregs sregs;

	memcpy(ram, guest, sizeof(guest));
	kvm_ioctl(vm, KVM_SET_TSS_ADDR, TSS_ADDRESS);
	kvm_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);

	vcpu = kvm_ioctl(vm, KVM_CREATE_VCPU, id);
	kvm_ioctl(vcpu, KVM_GET_SREGS, &sregs);
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	kvm_ioctl(vcpu, KVM_SET_SREGS, &sregs);
	kvm_ioctl(vcpu, KVM_SET_REGS, &regs);
	return vcpu;
}

static int run_until_exit(int vcpu, const struct kvm_run *run)
{
	while (ioctl(vcpu, KVM_RUN, 0) < 0) {
		if (errno != EINTR)
			err(1, "KVM_RUN");
	}
	return run->exit_reason;
}

int main(int argc, char **argv)
{
	struct kvm_run *run;
	int kvm, vcpu;

	if (argc != 3)
		errx(2, "usage: kvm_exits VCPU ROUNDS");

	kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
	vcpu = create_vcpu(kvm, atoi(argv[1]));
	run = map(kvm_ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), 0, vcpu);

	for (int rounds = atoi(argv[2]); rounds > 0;) {
		int reason = run_until_exit(vcpu, run);

		if (reason == KVM_EXIT_HLT)
			rounds--;
		else if (reason != KVM_EXIT_IO && reason != KVM_EXIT_MMIO)
			errx(1, "the guest stopped for reason %d", reason);
	}

	/* An exit counts once the guest is entered again: the last hlt does, this one not. */
	run_until_exit(vcpu, run);
	return 0;
}
