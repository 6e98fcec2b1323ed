// SPDX-License-Identifier: GPL-2.0
/*
 * Estimating the part of a hit that the kernel's hooks cannot see. perf times
 * something of its own with and without an event of the same kind on it, and
 * takes away what the kernel charged.
 */
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <internal/lib.h>
#include <linux/perf_event.h>

#include "estimate.h"
#include "table.h"
#include "util/periodic.h"

#define ROUNDS		8
#define CALLS		128
/* A kprobe starts as a breakpoint, and the kernel soon makes a jump of it where it can. */
#define OPTIMIZER_MS	300
#define RETURN_PROBE	1

static char *page;

static void take_a_fault(void)
{
	madvise(page, page_size, MADV_DONTNEED);
	WRITE_ONCE(*page, 1);
}

static void send_a_signal(void)
{
	kill(getpid(), SIGURG);
}

static void make_a_call(void)
{
	getppid();
}

static void ask_for_own_cpus(void)
{
	sched_getaffinity(0, page_size, (void *)page);
}

/* The kernel emulates some instructions under a uprobe, and single-steps the rest. */
static noinline __used void pass_two_sites(void)
{
	char *where = page;

	asm volatile("overhead_site_nop: nop\noverhead_site_store:" : : "r"(where) : "memory");
	WRITE_ONCE(*where, 1);
}

struct trial {
	void (*hit)(void);
	struct perf_event_attr attr;
	/* For one call of @hit without any event. */
	s64 bare;
};

/* For one call, less what was charged, in the round that was least disturbed. */
static s64 time_calls(const struct trial *trial, int fd, struct kernel_overhead *costs)
{
	struct kernel_overhead before = {};
	s64 least = INT64_MAX;

	*costs = before;
	for (int round = 0; round < ROUNDS; round++) {
		s64 start, ns, hits;

		kernel_overhead__read(&before, fd, &(struct perf_overhead_query){});
		start = clock__ns(CLOCK_MONOTONIC);
		for (int i = 0; i < CALLS; i++)
			trial->hit();
		ns = (clock__ns(CLOCK_MONOTONIC) - start) / CALLS;
		kernel_overhead__read(costs, fd, &(struct perf_overhead_query){});

		hits = costs->of[PERF_OVERHEAD_ENTRY].count - before.of[PERF_OVERHEAD_ENTRY].count;
		if (hits >= CALLS)
			ns -= (kernel_overhead__ns(costs) - kernel_overhead__ns(&before)) / hits;
		least = min(least, ns);
	}

	return least;
}

/* What the event adds to a call; 0 unless the calls were counted as @type. */
static u32 unseen_ns(const struct trial *trial, int fd, int type, struct kernel_overhead *costs)
{
	s64 ns = time_calls(trial, fd, costs) - trial->bare;

	if (costs->of[type].count < ROUNDS * CALLS / 2 || ns > PERF_OVERHEAD_INTERRUPT_NS_MAX)
		return 0;

	return max_t(s64, ns, 1);
}

/* Under a budget, a tracepoint has every hit sampled or, with @skip, every hit skipped. */
static int open_trial(const struct trial *trial, bool budget, bool skip)
{
	bool skips = budget && trial->attr.type == PERF_TYPE_TRACEPOINT;
	struct perf_overhead_query query = {
		.flags		= budget ? PERF_OVERHEAD_SET_BUDGET : PERF_OVERHEAD_ENABLE,
		.budget_ppm	= budget ? PERF_OVERHEAD_PPM_MAX : 0,
		.skip_ns	= skips,
	};
	struct perf_event_attr attr = trial->attr;
	struct kernel_overhead costs;
	int fd;

	attr.size = sizeof(attr);
	attr.disabled = 1;
	if (skips)
		attr.sample_period = skip ? INT32_MAX : 1;
	attr.sample_type = budget ? PERF_SAMPLE_PERIOD : 0;
	fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 && !kernel_overhead__read(&costs, fd, &query))
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	return fd;
}

/* Returns whether an instruction was single-stepped, which the estimates then include. */
static bool run_trial(struct trial *trial, struct overhead_estimate *estimate, bool budget,
		      int wait_ms)
{
	struct kernel_overhead costs, skipped;
	int fd, other;
	u32 *ns = estimate->ns, first;

	trial->bare = time_calls(trial, -1, &costs);
	fd = open_trial(trial, budget, false);
	first = unseen_ns(trial, fd, PERF_OVERHEAD_ENTRY, &costs);
	ns[PERF_OVERHEAD_ENTRY] = first;
	for (; first && wait_ms > 0 && ns[PERF_OVERHEAD_ENTRY] > first / 2; wait_ms -= 50) {
		usleep(50 * USEC_PER_MSEC);
		ns[PERF_OVERHEAD_ENTRY] = unseen_ns(trial, fd, PERF_OVERHEAD_ENTRY, &costs);
	}

	if (first && budget && trial->attr.type == PERF_TYPE_TRACEPOINT) {
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		other = open_trial(trial, true, true);
		ns[PERF_OVERHEAD_SKIP] = unseen_ns(trial, other, PERF_OVERHEAD_SKIP, &skipped);
		close(other);
	}

	close(fd);
	return costs.of[PERF_OVERHEAD_STEP].count;
}

static struct perf_event_attr tracepoint(const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = -1 };
	char *path = get_events_file(name);

	if (path)
		filename__read_ull(path, &attr.config);
	put_events_file(path);
	return attr;
}

static struct perf_event_attr probe(const char *type_file, const char *where, bool on_return)
{
	int type = -1;

	sysfs__read_int(type_file, &type);
	return (struct perf_event_attr){
		.type		= type,
		.config		= on_return ? RETURN_PROBE : 0,
		.config1	= (uintptr_t)where,
	};
}

/* The first object is the program. Turns *@data from an address into an offset in its file. */
static int find_offset(struct dl_phdr_info *info, size_t size __maybe_unused, void *data)
{
	u64 address = *(u64 *)data - info->dlpi_addr;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type == PT_LOAD &&
		    address - info->dlpi_phdr[i].p_vaddr < info->dlpi_phdr[i].p_filesz)
			*(u64 *)data = address - info->dlpi_phdr[i].p_vaddr +
				       info->dlpi_phdr[i].p_offset;
	}

	return 1;
}

static struct trial uprobe_trial(const void *site, bool on_return)
{
	struct trial trial = {
		.hit	= pass_two_sites,
		.attr	= probe("bus/event_source/devices/uprobe/type", "/proc/self/exe",
				on_return),
	};

	trial.attr.config2 = (uintptr_t)site;
	dl_iterate_phdr(find_offset, &trial.attr.config2);
	return trial;
}

/* A step that cannot be told apart is in the entry, and then needs only a token time. */
static void estimate_uprobe(struct overhead_estimate *estimate, bool on_return, bool budget)
{
	struct trial trial = uprobe_trial(on_return ? (void *)pass_two_sites : overhead_site_nop,
					  on_return);
	bool stepped = run_trial(&trial, estimate, budget, 0);
	u32 entry = estimate->ns[PERF_OVERHEAD_ENTRY];
	struct overhead_estimate both = {};

	trial = uprobe_trial(overhead_site_store, false);
	if (on_return || stepped)
		estimate->ns[PERF_OVERHEAD_STEP] = !!entry;
	else if (run_trial(&trial, &both, budget, 0) && both.ns[PERF_OVERHEAD_ENTRY] > entry)
		estimate->ns[PERF_OVERHEAD_STEP] = both.ns[PERF_OVERHEAD_ENTRY] - entry;
}

static struct trial trial_for(enum overhead_kind kind, bool sampling)
{
	struct perf_event_attr faults = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period	= sampling ? INT32_MAX : 0,
		.exclude_kernel	= 1,
	};

	if (kind == OVERHEAD_KIND_SOFTWARE)
		return (struct trial){ take_a_fault, faults, 0 };
	if (kind == OVERHEAD_KIND_TRACEPOINT)
		return (struct trial){ send_a_signal, tracepoint("signal/signal_generate/id"), 0 };
	if (kind == OVERHEAD_KIND_RAW_SYSCALL)
		return (struct trial){ make_a_call, tracepoint("raw_syscalls/sys_enter/id"), 0 };
	if (kind == OVERHEAD_KIND_SYSCALL)
		return (struct trial){
			make_a_call, tracepoint("syscalls/sys_enter_getppid/id"), 0
		};

	return (struct trial){
		.hit	= ask_for_own_cpus,
		.attr	= probe("bus/event_source/devices/kprobe/type", "sched_getaffinity",
				kind == OVERHEAD_KIND_KRETPROBE),
	};
}

void estimate_hits(struct overhead_estimates *all, enum overhead_kind kind)
{
	struct overhead_estimate *estimate = &all->of[kind];
	bool budget = all->budget;
	struct trial trial;

	page = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return;

	if (kind >= OVERHEAD_KIND_UPROBE) {
		estimate_uprobe(estimate, kind == OVERHEAD_KIND_URETPROBE, budget);
	} else {
		trial = trial_for(kind, all->sampling);
		run_trial(&trial, estimate, budget,
			  kind >= OVERHEAD_KIND_KPROBE ? OPTIMIZER_MS : 0);
	}

	munmap(page, page_size);
	pr_debug("A hit is taken to cost %u ns more than is charged, a step %u and a skip %u\n",
		 estimate->ns[PERF_OVERHEAD_ENTRY], estimate->ns[PERF_OVERHEAD_STEP],
		 estimate->ns[PERF_OVERHEAD_SKIP]);
}
