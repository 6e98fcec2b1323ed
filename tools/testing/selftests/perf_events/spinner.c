// SPDX-License-Identifier: GPL-2.0
/*
 * spinner HOW MS [NAME]: uses MS of CPU time in one function, which is somewhere that
 * a profiler may fail to name. It prints a line when it starts to.
 *
 * It is built several times, with the same code at the same place in the file and
 * another VARIANT in the names, so a profiler that reads the wrong file finds a wrong name.
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/time.h>

#include "bpf_programs.h"
#include "helpers.h"

#define JOIN_(a, b)	a##b
#define JOIN(a, b)	JOIN_(a, b)
#define hot		JOIN(hot_, VARIANT)
#define outer		JOIN(outer_, VARIANT)
#define OWN_FRAME	__attribute__((__noipa__))
#define ATTRIBUTES(...)	__attribute__((__VA_ARGS__))
#define OWN_PAGE	ATTRIBUTES(section("own_page"), aligned(PAGE))

#define PAGE		4096
#define CODE		(PROT_READ | PROT_EXEC)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS)

#define TEXT_(a)	#a
#define TEXT(a)		TEXT_(a)

/* A build id does not cover the names of symbols, so something else has to differ too. */
const char variant[] = TEXT(VARIANT);

static char **arguments;

/* A copy of this runs anywhere. */
OWN_FRAME OWN_PAGE void hot(void)
{
	for (;;)
		asm volatile("");
}

static void leave(int number)
{
	_exit(0);
}

static void start_clock(void)
{
	long ms = atol(arguments[2]);
	struct itimerval time = { .it_value = { ms / 1000, ms % 1000 * 1000 } };

	signal(SIGPROF, leave);
	setitimer(ITIMER_PROF, &time, NULL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
}

OWN_FRAME void outer(void (*code)(void))
{
	start_clock();
	code();
	exit(1);
}

static void *copy_of_hot(void *where)
{
	static char page[PAGE];
	char *code;

	memcpy(page, hot, PAGE);
	code = mmap(where, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS | (where ? MAP_FIXED : 0),
		    -1, 0);
	must(code != MAP_FAILED);
	memcpy(code, page, PAGE);
	__builtin___clear_cache(code, code + PAGE);
	must(!mprotect(code, PAGE, CODE));
	return code;
}

static void *listed(void *code)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	must(map);
	fprintf(map, "%lx 40 %s\n", (unsigned long)code, arguments[3]);
	fclose(map);
	return code;
}

static void *copy_in_memfd(void)
{
	int fd = memfd_create("code", 0);

	must(write(fd, hot, PAGE) == PAGE);
	return mmap(NULL, PAGE, CODE, MAP_SHARED, fd, 0);
}

static void run_from_memfd(void)
{
	int fd = memfd_create(arguments[3] ?: "program", MFD_CLOEXEC);
	int self = open("/proc/self/exe", O_RDONLY);

	while (sendfile(fd, self, NULL, 1 << 30) > 0)
		continue;
	arguments[1] = "plain";
	fexecve(fd, arguments, environ);
	exit(1);
}

/* In the program's file. */
static size_t offset_of_hot(void)
{
	return (unsigned long)hot - (getauxval(AT_PHDR) & -PAGE);
}

/* From the page of hot() to the end of its segment. */
static size_t rest_of_code(void)
{
	const Elf64_Phdr *segment = (void *)getauxval(AT_PHDR);

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	return ((segment->p_offset + segment->p_filesz + PAGE - 1) & -PAGE) - offset_of_hot();
}

/* Maps that and the page before it as a library's would be, with a free page after them. */
static char *map_as_library(void)
{
	int self = open("/proc/self/exe", O_RDONLY);
	size_t size = PAGE + rest_of_code();
	char *room = mmap(NULL, size + PAGE, PROT_NONE, ANONYMOUS, -1, 0);
	char *code = mmap(room, size, CODE, MAP_PRIVATE | MAP_FIXED, self, offset_of_hot() - PAGE);

	must(code != MAP_FAILED);
	return code + PAGE;
}

static void *copy_over_library(void)
{
	char *code = map_as_library();

	munmap(code - PAGE, PAGE + rest_of_code());
	return copy_of_hot(code);
}

static void under_a_large_frame(void)
{
	char room[20000];

	/* A stack dump ends at the first page that has not been touched. */
	memset(room, 1, sizeof(room));
	asm volatile("" : : "r" (room) : "memory");
	outer(hot);
	asm volatile("" : : "r" (room) : "memory");
}

static void in_bpf(void)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 2000 },
		{ .code = BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 },
		{ .code = BPF_JMP | BPF_JNE | BPF_K, .off = -2 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	char packet[64] = {};
	union bpf_attr load, run;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insns = (uintptr_t)code;
	load.insn_cnt = ARRAY_SIZE(code);
	load.license = (uintptr_t)"GPL";
	snprintf(load.prog_name, sizeof(load.prog_name), "%s", arguments[3]);

	memset(&run, 0, sizeof(run));
	run.test.prog_fd = sys_bpf(BPF_PROG_LOAD, &load);
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 1000;

	start_clock();
	while (!sys_bpf(BPF_PROG_TEST_RUN, &run) || errno == EINTR)
		continue;
}

int main(int argc, char **argv)
{
	const char *how = argc > 2 ? argv[1] : "";

	arguments = argv;
	if (!strcmp(how, "plain"))
		outer(hot);
	else if (!strcmp(how, "idle"))
		outer((void *)pause);
	else if (!strcmp(how, "deep"))
		under_a_large_frame();
	else if (!strcmp(how, "memfd"))
		run_from_memfd();
	else if (!strcmp(how, "moved"))
		outer(copy_of_hot(hot));
	else if (!strcmp(how, "moved-library"))
		outer(copy_of_hot(map_as_library()));
	else if (!strcmp(how, "after-library"))
		outer(copy_of_hot(map_as_library() + rest_of_code()));
	else if (!strcmp(how, "over-library"))
		outer(copy_over_library());
	else if (!strcmp(how, "unlisted"))
		outer(copy_of_hot(NULL));
	else if (argc > 3 && !strcmp(how, "jit"))
		outer(listed(copy_of_hot(NULL)));
	else if (argc > 3 && !strcmp(how, "jit-memfd"))
		outer(listed(copy_in_memfd()));
	else if (argc > 3 && !strcmp(how, "jit-in-program"))
		outer(listed(copy_of_hot(hot)));
	else if (argc > 3 && !strcmp(how, "bpf"))
		in_bpf();

	fprintf(stderr, "spinner: cannot spin as '%s'\n", how);
	return 1;
}
