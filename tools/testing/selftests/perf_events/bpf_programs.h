/* SPDX-License-Identifier: GPL-2.0 */
/* BPF programs that do nothing, loaded without a compiler or a library. */
#ifndef SELFTESTS_PERF_EVENTS_BPF_PROGRAMS_H
#define SELFTESTS_PERF_EVENTS_BPF_PROGRAMS_H

#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <linux/btf.h>

/* The id of "int idle(void)" in the BTF below. */
#define IDLE_FUNC	3

static inline int sys_bpf(int command, union bpf_attr *attr)
{
	return syscall(__NR_bpf, command, attr, sizeof(*attr));
}

static inline int load_idle_btf(void)
{
	static const struct {
		struct btf_header header;
		struct btf_type integer;
		uint32_t bits;
		struct btf_type prototype, function;
		char names[sizeof("\0int\0idle")];
	} btf = {
		.header = {
			.magic = BTF_MAGIC, .version = BTF_VERSION, .hdr_len = sizeof(btf.header),
			.type_len = 3 * sizeof(btf.integer) + sizeof(btf.bits),
			.str_off = 3 * sizeof(btf.integer) + sizeof(btf.bits),
			.str_len = sizeof(btf.names),
		},
		.integer	= { .name_off = 1, .info = BTF_KIND_INT << 24, .size = 4 },
		.bits		= 32,
		.prototype	= { .info = BTF_KIND_FUNC_PROTO << 24, .type = 1 },
		.function	= { .name_off = 5, .info = BTF_KIND_FUNC << 24, .type = 2 },
		.names		= "\0int\0idle",
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.btf = (uintptr_t)&btf;
	attr.btf_size = btf.header.hdr_len + btf.header.str_off + btf.header.str_len;
	return sys_bpf(BPF_BTF_LOAD, &attr);
}

static inline int load_idle_program(union bpf_attr *attr, int type)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};

	attr->prog_type = type;
	attr->insns = (uintptr_t)code;
	attr->insn_cnt = 2;
	attr->license = (uintptr_t)"GPL";
	return sys_bpf(BPF_PROG_LOAD, attr);
}

/* Returns a descriptor, or -1. */
static inline int load_plain_program(void)
{
	struct bpf_func_info function = { .type_id = IDLE_FUNC };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_btf_fd = load_idle_btf();
	attr.func_info = (uintptr_t)&function;
	attr.func_info_rec_size = sizeof(function);
	attr.func_info_cnt = 1;
	return load_idle_program(&attr, BPF_PROG_TYPE_RAW_TRACEPOINT);
}

/* Makes a trampoline. Tracing a program, rather than the kernel, needs no BTF of the kernel's. */
static inline int trace_program(int fd)
{
	union bpf_attr attr, attach;

	memset(&attr, 0, sizeof(attr));
	attr.expected_attach_type = BPF_TRACE_FENTRY;
	attr.attach_prog_fd = fd;
	attr.attach_btf_id = IDLE_FUNC;

	memset(&attach, 0, sizeof(attach));
	attach.raw_tracepoint.prog_fd = load_idle_program(&attr, BPF_PROG_TYPE_TRACING);
	return sys_bpf(BPF_RAW_TRACEPOINT_OPEN, &attach);
}

#endif /* SELFTESTS_PERF_EVENTS_BPF_PROGRAMS_H */
