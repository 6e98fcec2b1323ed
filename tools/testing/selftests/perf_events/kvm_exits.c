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

/* Each round ends with hlt. Addresses beyond the RAM are MMIO. */
asm("	.pushsection .rodata\n"
"	.code16\n"
"guest_start:\n"
"	.rept 5\n"
"	outb %al, $0x10\n"
"	.endr\n"
"	.rept 2\n"
"	inb $0x30, %al\n"
"	.endr\n"
"	.rept 4\n"
"	xorl %eax, %eax\n"
"	cpuid\n"
"	.endr\n"
"	movl $0x1b, %ecx\n"
"	.rept 3\n"
"	rdmsr\n"
"	.endr\n"
"	.rept 2\n"
"	movb %al, 0x8000\n"
"	.endr\n"
"	movb 0x9000, %al\n"
"	hlt\n"
"	jmp guest_start\n"
"guest_end:\n"
#ifdef __x86_64__
"	.code64\n"
#else
"	.code32\n"
#endif
"	.popsection\n");

extern const char guest_start[], guest_end[];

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

	memcpy(ram, guest_start, guest_end - guest_start);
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
