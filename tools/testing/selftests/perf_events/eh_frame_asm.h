/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that no compiler would write. They work at any address, and the first three
 * call the function that is their first and fourth argument.
 *
 * framed    has no rules, but a frame pointer or a back chain
 * frameless has neither, and garbage in their place
 * liar      has a rule that takes some data for its return address
 * poser     spins for a while, and has a rule that takes its argument for its return address
 */
#ifndef SELFTESTS_PERF_EVENTS_EH_FRAME_ASM_H
#define SELFTESTS_PERF_EVENTS_EH_FRAME_ASM_H

/* For a function in C, which gets a section of its own as these do. */
#define LETTER(name)								\
	extern const char __start_##name##_text[], __stop_##name##_text[];	\
	static __attr(__noipa__) __section(#name "_text") void name

#define FUNCTION(name, code)							\
	asm(".pushsection " #name "_text, \"ax\"\n .balign 16\n"		\
	    ".globl " #name "\n .hidden " #name "\n" #name ":\n" code "\n nop\n .popsection");	\
	extern const char __start_##name##_text[], __stop_##name##_text[];	\
	void name(void *first, long second, long third, void *fourth)

#if defined(__x86_64__)
FUNCTION(framed, "push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret");
FUNCTION(frameless, "push %rbp; mov %rsp, %rbp; push %rsp; push %rsp; mov %rsp, %rbp; call *%rdi;"
		    "add $16, %rsp; pop %rbp; ret");
FUNCTION(liar, ".cfi_startproc; push %rsp; call *%rdi; pop %rdi; ret; .cfi_endproc");
FUNCTION(poser, ".cfi_startproc; .cfi_register rip, rdi; mov $20000, %eax;"
		"1: dec %eax; jnz 1b; ret; .cfi_endproc");
/* As Python's trampolines are. */
FUNCTION(trampoline, "sub $8, %rsp; call *%rcx; add $8, %rsp; ret");
/* As Go compiles a function that calls no other, and its caller. */
FUNCTION(leafy, "push %rbp; mov %rsp, %rbp; call 1f; pop %rbp; ret;"
		"1: mov $50, %eax; 2: dec %eax; jnz 2b; ret");
/* As Go's assembly is: long, and reached by a pointer and a jump. */
FUNCTION(distant, "push %rbp; mov %rsp, %rbp; lea 1f(%rip), %rax; call *%rax; pop %rbp; ret;"
		  ".balign 32, 0xcc; 1: jmp 2f; .balign 32, 0xcc; 2: .fill 1000, 1, 0x90; ret");
/* As Go before 1.21 makes a frame, and calls its routines for copying. */
FUNCTION(dated, "sub $40, %rsp; mov %rbp, 32(%rsp); lea 32(%rsp), %rbp;"
		"mov %rbp, -16(%rsp); lea -16(%rsp), %rbp; call 1f; mov (%rbp), %rbp;"
		"mov 32(%rsp), %rbp; add $40, %rsp; ret; 1: nop; nop; ret");
/* Its other ways to leave a frame. The endbr64 marks the start, as Go's padding would. */
#define LEAVER(name, size, leave)							\
	FUNCTION(name, "endbr64; sub $" #size ", %rsp; mov %rbp, " #size " - 8(%rsp);"	\
		       "lea " #size " - 8(%rsp), %rbp; mov (%rbp), %rbp;" leave "; ret")
LEAVER(padded, 24, "add $24, %rsp; nop");
LEAVER(padded_wide, 256, "add $256, %rsp; nop");
LEAVER(negated, 128, "sub $-128, %rsp");
LEAVER(padded_negated, 128, "sub $-128, %rsp; nop");
/* As it divides by ten, with a stale return address on top. The constant looks like padding. */
FUNCTION(divider, "push %rbp; mov %rsp, %rbp; push 8(%rbp); jmp 1f; .balign 32; .skip 22;"
		  "1: movabs $0xcccccccccccccccd, %rax; .fill 10, 1, 0x90; leave; ret");
/* As it checks for room for a large frame, in functions that no padding comes before. */
FUNCTION(checks, "push %rbp; mov %rsp, %rbp;"
		 ".balign 32; near_check: lea -24(%rsp), %r12; cmp 16(%r14), %r12; clc; ret;"
		 "push %rbp; mov %rsp, %rbp;"
		 ".balign 32; far_check: lea -512(%rsp), %r12; cmp 16(%r14), %r12; clc; ret");
FUNCTION(checker, "push %rbp; mov %rsp, %rbp; push %r12; push %r14; mov %rsp, %r14;"
		  "lea near_check(%rip), %rax; call *%rax; lea far_check(%rip), %rax; call *%rax;"
		  "pop %r14; pop %r12; pop %rbp; ret");
/* As it calls its write barrier. */
FUNCTION(barrier, "xchg %rax, %rdx; call *%rdi; xchg %rax, %rdx; ret");
/* As Go calls C: on the stack that is its second argument. */
FUNCTION(hopper, "push %rbp; mov %rsp, %rbp; call 1f; pop %rbp; ret;"
		 "1: push %rbp; mov %rsp, %rbp; mov %rsi, %rsp; call *%rdi; leave; ret");
/* As OpenSSL's AES-GCM is: its rule needs a scratch register, which its callee leaves alone. */
FUNCTION(trusting, ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register rax; and $-64, %rsp;"
		   "call 1f; mov %rax, %rsp; .cfi_def_cfa_register rsp; ret; .cfi_endproc;"
		   "1: .cfi_startproc; mov $50, %ecx; 2: dec %ecx; jnz 2b; ret; .cfi_endproc");
#elif defined(__aarch64__)
FUNCTION(framed, "stp x29, x30, [sp, -32]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 32; ret");
FUNCTION(frameless, "stp x29, x30, [sp, -32]!; add x29, sp, 16; stp x29, x29, [x29]; blr x0;"
		    "ldp x29, x30, [sp], 32; ret");
FUNCTION(liar, ".cfi_startproc; stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16;"
	       ".cfi_offset 30, -16; blr x0; ldp x29, x30, [sp], 16; ret; .cfi_endproc");
FUNCTION(poser, ".cfi_startproc; .cfi_register 30, 0; mov x1, 20000;"
		"1: subs x1, x1, 1; b.ne 1b; ret; .cfi_endproc");
#elif defined(__s390x__)
#define ENTER	"stmg %r14, %r15, 112(%r15); lgr %r1, %r15; aghi %r15, -160;"
#define CALL	"basr %r14, %r2; lmg %r14, %r15, 272(%r15); br %r14;"
FUNCTION(framed, ENTER "stg %r1, 0(%r15);" CALL);
FUNCTION(frameless, ENTER "aghi %r1, 8; stg %r1, 0(%r15);" CALL);
FUNCTION(liar, ".cfi_startproc;" ENTER ".cfi_def_cfa_offset 320; .cfi_offset 14, -40;"
	       CALL ".cfi_endproc");
FUNCTION(poser, ".cfi_startproc; .cfi_register 14, 2; lghi %r1, 20000;"
		"1: brctg %r1, 1b; br %r14; .cfi_endproc");
#endif

#endif /* SELFTESTS_PERF_EVENTS_EH_FRAME_ASM_H */
