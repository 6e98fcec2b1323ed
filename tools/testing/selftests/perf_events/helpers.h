/* SPDX-License-Identifier: GPL-2.0 */
/* Events, rings, settings and privileges, for the tests in this directory. */
#ifndef SELFTESTS_PERF_EVENTS_HELPERS_H
#define SELFTESTS_PERF_EVENTS_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/capability.h>
#include <linux/perf_event.h>

#include "../kselftest_harness.h"

/* Emulated machines and debug kernels are slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	1800

#define NOBODY		65534
#define CAP(name)	(1ULL << CAP_##name)
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define KPTR_RESTRICT	"/proc/sys/kernel/kptr_restrict"
#define TRACEFS		"/sys/kernel/tracing"
#define MSEC		1000000ULL
#define __own_frame	__attribute__((__noipa__, __optimize__("O0")))
#define __attr(what)	__attribute__((what))
#define __section(name)	__attr(__section__(name))
#define __packed	__attr(__packed__)

/* The programs that the tests profile use these helpers too, and have no tests. */
static int test_harness_run(int argc, char **argv) __attr(__unused__);

/* Helpers end the test on an error that is not what the test is about. */
#define must(ok) ((ok) ? (void)0 : \
	(void)(ksft_print_msg("%s:%d: %s: %m\n", __FILE__, __LINE__, #ok), abort()))

/* 0, or the errno that a call failed with. */
#define errno_of(call) ((call) < 0 ? errno : 0)

static inline int read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	int value = -1;

	if (file) {
		must(fscanf(file, "%d", &value) == 1);
		fclose(file);
	}
	return value;
}

static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_APPEND);
	int err = fd < 0 ? errno : errno_of(write(fd, text, strlen(text)));

	close(fd);
	return err;
}

static inline void write_number(const char *path, int value)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", value);
	must(!write_text(path, text));
}

/* A test skips for what the kernel is said to lack, and never for what it finds. */
static inline bool kernel_has(const char *option)
{
	char command[160];

	snprintf(command, sizeof(command),
		 "(zcat /proc/config.gz || cat /boot/config-$(uname -r)) 2>/dev/null | grep -qx CONFIG_%s=y",
		 option);
	return !system(command);
}

static inline uint64_t now(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1000 * MSEC + ts.tv_nsec;
}

static inline void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(!sched_setaffinity(0, sizeof(set), &set));
}

/* There must be just one of that name. */
static inline pid_t kernel_thread(const char *name)
{
	char command[64];
	FILE *found;
	pid_t pid;

	snprintf(command, sizeof(command), "grep -lsx %s /proc/[0-9]*/comm", name);
	found = popen(command, "r");
	must(fscanf(found, "/proc/%d/comm\n", &pid) == 1 && feof(found));
	pclose(found);
	return pid;
}

/* How often a task has gone to sleep. */
static inline long sleeps_of(pid_t pid)
{
	char text[256];
	FILE *status;
	long sleeps;

	snprintf(text, sizeof(text), "/proc/%d/status", pid);
	status = fopen(text, "r");
	must(status);
	do {
		must(fgets(text, sizeof(text), status));
	} while (sscanf(text, "voluntary_ctxt_switches: %ld", &sleeps) != 1);
	fclose(status);
	return sleeps;
}

/*
 * Becomes an ordinary user who has just @caps, and CAP_KILL. Without that, the
 * PR_SET_PDEATHSIG of a child that is still root would fail, and it would stay for ever.
 */
static inline void become_nobody(uint64_t caps)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = caps | CAP(KILL), .permitted = caps | CAP(KILL) },
		{ .effective = caps >> 32, .permitted = caps >> 32 },
	};

	must(!prctl(PR_SET_KEEPCAPS, 1));
	must(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	must(!syscall(__NR_capset, &header, data));
	must(!prctl(PR_SET_DUMPABLE, 1));
}

static inline int exit_code(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* The path of a program that was built beside this one, or NULL if there is none. */
static inline const char *sibling(const char *name)
{
	static char path[PATH_MAX];
	char *self = realpath("/proc/self/exe", NULL);

	snprintf(path, sizeof(path), "%s/%s", dirname(self), name);
	free(self);
	return access(path, X_OK) ? NULL : path;
}

/* Loads one of the tests' own modules. Returns false if it is not to be had. */
static inline bool load_module(const char *name, const char *parameters)
{
	char path[PATH_MAX];
	int file;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("PERF_TEST_MODULES") ?: "", name);
	file = open(path, O_RDONLY);
	if (file < 0)
		return false;

	must(!syscall(__NR_finit_module, file, parameters, 0));
	close(file);
	return true;
}

static inline void unload_module(const char *name)
{
	must(!syscall(__NR_delete_module, name, 0));
}

/* Has caller32 use @fd, as its standard input, and returns its exit code. */
static inline int call_from_32bit(int fd, const char *what)
{
	pid_t child = fork();

	if (!child) {
		dup2(fd, STDIN_FILENO);
		execl(sibling("caller32"), "caller32", what, NULL);
		_exit(127);
	}
	return exit_code(child);
}

static inline struct perf_event_attr software_event(int config)
{
	return (struct perf_event_attr){
		.size	= sizeof(struct perf_event_attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= config,
	};
}

static inline struct perf_event_attr event_of_pmu(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	return (struct perf_event_attr){
		.size	= sizeof(struct perf_event_attr),
		.type	= read_number(path),
	};
}

/* @name is "system/event". */
static inline struct perf_event_attr tracepoint(const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_TRACEPOINT };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), TRACEFS "/events/%s/id", name);
	attr.config = read_number(path);
	attr.sample_period = 1;
	return attr;
}

static inline int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(__NR_perf_event_open, attr, pid, cpu, -1, 0);

	must(fd >= 0);
	return fd;
}

extern const char __executable_start[];

/* Puts a uretprobe on @function in all processes. Returns -1 if there are no uprobes. */
static inline int probe_return_of(const void *function)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= read_number("/sys/bus/event_source/devices/uprobe/type"),
		.config		= 1,
		.uprobe_path	= (uintptr_t)"/proc/self/exe",
	};

	attr.probe_offset = (const char *)function - __executable_start;
	return (int)attr.type < 0 ? -1 : open_event(&attr, -1, 0);
}

/* Word @index of what read() gives: 0 is the count. */
static inline uint64_t read_event(int fd, int index)
{
	uint64_t words[4] = {};

	must(read(fd, words, sizeof(words)) > 0);
	return words[index];
}

/* The address of the core kernel's symbol @name; 0 if there is none. */
static inline uint64_t kernel_symbol(const char *name, uint64_t *end)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	unsigned long long addr, found = 0;
	char symbol[512];

	must(file);
	while (fscanf(file, "%llx %*c %511s%*[^\n]", &addr, symbol) == 2) {
		if (found && addr > found)
			break;
		if (!strcmp(symbol, name))
			found = addr;
	}
	fclose(file);
	if (end)
		*end = addr;
	return found;
}

/* The first index from @from on whose entry in @chain is in [start, end], or -1. */
static inline int find_frame(const uint64_t *chain, int from, uint64_t start, uint64_t end)
{
	for (int i = from; from > 0 && i <= (int)chain[0]; i++)
		if (chain[i] >= start && chain[i] <= end)
			return i;
	return -1;
}

static inline int find_kernel_frame(const uint64_t *chain, int from, const char *name)
{
	uint64_t end, start = kernel_symbol(name, &end);

	return start ? find_frame(chain, from, start + 1, end) : -1;
}

/* Puts a function in a section of its own, so that the linker says where it ends. */
#define FRAME(name)								\
	extern const char __start_##name##_text[], __stop_##name##_text[];	\
	static __own_frame __section(#name "_text") void name(void)
#define find_user_frame(chain, from, name) \
	find_frame(chain, from, (uintptr_t)__start_##name##_text, (uintptr_t)__stop_##name##_text)

struct ring {
	struct perf_event_mmap_page *page;
	size_t size;
	uint64_t record[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static inline void ring_map(struct ring *ring, int fd, int pages)
{
	ring->size = pages * getpagesize();
	ring->page = mmap(NULL, ring->size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd, 0);
	must(ring->page != MAP_FAILED);
}

static inline void ring_unmap(struct ring *ring)
{
	must(!munmap(ring->page, ring->size + getpagesize()));
}

/* A copy of the next record, valid until the next call; NULL if the ring is empty. */
static inline void *ring_next(struct ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t *data = (void *)ring->page + getpagesize();
	const struct perf_event_header *header;
	uint64_t tail = ring->page->data_tail;

	if (head == tail)
		return NULL;

	header = (void *)data + tail % ring->size;
	must(header->size >= sizeof(*header) && header->size <= head - tail && !(header->size % 8));
	for (int i = 0; i < header->size / 8; i++)
		ring->record[i] = data[(tail + 8 * i) % ring->size / 8];

	__atomic_store_n(&ring->page->data_tail, tail + header->size, __ATOMIC_RELEASE);
	return ring->record;
}

#endif /* SELFTESTS_PERF_EVENTS_HELPERS_H */
