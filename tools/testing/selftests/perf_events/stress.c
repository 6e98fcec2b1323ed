// SPDX-License-Identifier: GPL-2.0
/*
 * The inject, replay, overhead and hotplug ioctls with seeded random arguments, from
 * many threads, while tasks, mappings, modules, BPF programs, CPUs, rings and events
 * come and go. Most of the verdict is the kernel's log, so run it on a debug
 * kernel.
 *
 *   PERF_STRESS_CALLS, PERF_STRESS_SECONDS, PERF_STRESS_SEED
 *   DISPOSABLE_KERNEL    set to allow CPU hotplug and failing allocations
 *   PERF_TEST_MODULES    the folder of busy_b.ko, to load and unload it
 */
#include <sys/mount.h>
#include <linux/perf_eh_frame.h>
#include <linux/perf_hotplug.h>
#include <linux/perf_inject.h>
#include <linux/perf_overhead.h>
#include <linux/perf_waits.h>
#include <linux/perf_wakers.h>

#include "replay.h"
#include "bpf_programs.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	7200

#define CALLERS		6
#define SLOTS		12
#define MIN_ROUNDS	10
#define FIRST_FD	100
#define DEBUGFS		"/sys/kernel/debug"
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

static __thread unsigned int seed;
static __thread uint64_t code_seen;
static unsigned long calls, successes[5], records, failed_allocations, wanted;
static uint64_t deadline;
static bool can_fail;
static pid_t victim;
static int cgroup_fd;

/* Shared with the victim, to show that the storm has really blown. */
static struct {
	unsigned long execs, mappings;
} *storm;

#define count(counter)	__atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)

static unsigned long setting(const char *name, unsigned long otherwise)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : otherwise;
}

static unsigned int below(unsigned int limit)
{
	return rand_r(&seed) % limit;
}

/* Mostly @sane; now and then anything. */
static uint64_t mostly(uint64_t sane)
{
	uint64_t wild = (uint64_t)rand_r(&seed) << 33 | rand_r(&seed);

	return below(24) ? sane : wild >> below(64);
}

static bool going(void)
{
	return (__atomic_load_n(&calls, __ATOMIC_RELAXED) < wanted ||
		__atomic_load_n(&storm->execs, __ATOMIC_RELAXED) < MIN_ROUNDS) &&
	       now(CLOCK_MONOTONIC) < deadline;
}

static void check_record(const struct perf_event_header *header, size_t room)
{
	const char *end = (const char *)header + header->size;

	must(header->size >= sizeof(*header) && header->size <= room && !(header->size % 8));
	must(header->type &&
	     (header->type < PERF_RECORD_MAX || header->type == PERF_RECORD_INJECT ||
	      header->type == PERF_RECORD_SKIPPED || header->type == PERF_RECORD_WAIT ||
	      header->type == PERF_RECORD_WAKER));
	if (header->type == PERF_RECORD_WAKER)
		must(((const struct perf_record_waker *)header)->nr * 8 <=
		     header->size - sizeof(struct perf_record_waker));
	if (header->type == PERF_RECORD_WAIT)
		must(((const struct perf_record_wait *)header)->memory_size <= 64);
	if (header->type == PERF_RECORD_MMAP2)
		must(header->size > 72 && memchr(end - header->size + 72, 0, header->size - 72));
	if (header->type == PERF_RECORD_COMM)
		must(header->size > 16 && memchr(end - header->size + 16, 0, header->size - 16));
	if (header->type == PERF_RECORD_KSYMBOL)
		code_seen = ((const uint64_t *)header)[1];
	if (header->type == PERF_RECORD_MMAP2 && (header->misc & 7) == PERF_RECORD_MISC_KERNEL)
		code_seen = ((const uint64_t *)header)[2];
	/* Every event here has a callchain, after its period. */
	if (header->type == PERF_RECORD_SAMPLE)
		must(((const uint64_t *)header)[2] <= header->size / 8 - 3);
	count(records);
}

static int call_inject(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_INJECT, mostly(1 + below(7)));
}

static uint32_t anything_to_replay(void)
{
	static const uint32_t sleepers[] = {
		0, PERF_REPLAY_WAITS, PERF_REPLAY_WAITS | PERF_REPLAY_IDLE,
		PERF_REPLAY_WAITS | PERF_REPLAY_CHANGED, PERF_REPLAY_WAITS | PERF_REPLAY_WAKERS,
		PERF_REPLAY_WAITS | PERF_REPLAY_WAKERS | PERF_REPLAY_CHANGED,
	};

	if (below(2))
		return (1 + below(15)) | below(2) * PERF_REPLAY_BPF | below(2) * PERF_REPLAY_STUBS |
		       !below(4) * PERF_REPLAY_CGROUPS | !below(4) * PERF_REPLAY_NAMESPACES;

	return PERF_REPLAY_SLEEPING | sleepers[below(ARRAY_SIZE(sleepers))];
}

/* Goes on from where the last call ended, though that was on another event. */
static int call_replay(int fd)
{
	static const uint32_t scopes[] = {
		0, 0, PERF_REPLAY_PROCESS, PERF_REPLAY_RING, PERF_REPLAY_BY_PID,
		PERF_REPLAY_BY_PID | PERF_REPLAY_DESCENDANTS,
	};
	uint64_t buf[PERF_REPLAY_BATCH_MAX / sizeof(uint64_t)];
	static __thread struct perf_replay cursor;
	struct perf_replay arg[2] = { {
		.size		= mostly(sizeof(arg[0])),
		.flags		= mostly(scopes[below(ARRAY_SIZE(scopes))] |
					 below(2) * PERF_REPLAY_EXPLAIN | anything_to_replay()),
		.buf		= below(50) ? (uintptr_t)buf : below(4096),
		.buf_size	= below(below(100) ? 3000 : sizeof(buf)),
		.stage		= mostly(cursor.stage),
		.tgid		= mostly(cursor.tgid),
		.tid		= mostly(cursor.tid),
		.addr		= mostly(cursor.addr),
	} };
	pid_t pids[] = { 0, 1, victim, victim + below(2000) };
	const struct perf_event_header *header;

	if (arg->flags & PERF_REPLAY_BY_PID)
		arg->pid = mostly(pids[below(ARRAY_SIZE(pids))]);
	if (arg->flags & PERF_REPLAY_WAITS)
		arg->since = mostly(below(2) * cursor.now);

	/* Around the modules and BPF programs that come and go, too. */
	if (!below(16))
		*arg = (struct perf_replay){
			.size = sizeof(*arg), .buf = arg->buf, .buf_size = arg->buf_size,
			.flags = PERF_REPLAY_SYMBOL | below(2) * PERF_REPLAY_MODULES,
			.addr = mostly(code_seen + below(8192)), .tid = mostly(0),
		};

	if (ioctl(fd, PERF_EVENT_IOC_REPLAY, arg))
		return -1;

	must(arg->used <= arg->buf_size);
	for (uint32_t at = 0; at < arg->used; at += header->size)
		check_record(header = (void *)buf + at, arg->used - at);
	cursor = arg->stage == PERF_REPLAY_STAGE_DONE ? (struct perf_replay){} : *arg;
	return 0;
}

static int call_overhead(int fd)
{
	static const uint32_t flags[] = {
		0, 0, PERF_OVERHEAD_ENABLE, PERF_OVERHEAD_SET_BUDGET, PERF_OVERHEAD_SHARE_BUDGET,
		PERF_OVERHEAD_SET_BUDGET | PERF_OVERHEAD_MAY_PAUSE,
		PERF_OVERHEAD_SHARE_BUDGET | PERF_OVERHEAD_MAY_PAUSE,
	};
	struct perf_overhead_total totals[PERF_OVERHEAD_MAX];
	uint32_t what = flags[below(ARRAY_SIZE(flags))];
	bool sets = what & PERF_OVERHEAD_SET_BUDGET, shares = what & PERF_OVERHEAD_SHARE_BUDGET;
	struct perf_overhead_query query[2] = { {
		.size		= mostly(sizeof(query[0])),
		.flags		= mostly(what),
		.totals		= below(50) ? (uintptr_t)totals : below(4096),
		.nr_totals	= mostly(PERF_OVERHEAD_MAX),
		.budget_ppm	= mostly(sets ? 1 + below(100000) : 0),
		.interrupt_ns	= mostly(0),
		.budget_fd	= mostly(shares ? FIRST_FD + below(SLOTS) : 0),
		.reader_ns	= mostly(sets * below(100000)),
		.entry_ns	= mostly((sets || shares) * below(100000)),
		.skip_ns	= mostly((sets || shares) * below(2) * below(100000)),
	} };

	return ioctl(fd, PERF_EVENT_IOC_OVERHEAD, query);
}

/* An event may be set aside with its CPU while it is enabled or disabled. */
static int call_hotplug(int fd)
{
	if (!below(8))
		ioctl(fd, below(4) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	return ioctl(fd, PERF_EVENT_IOC_SURVIVE_HOTPLUG, mostly(0));
}

static int call_eh_frame(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_EH_FRAME, mostly(below(2) * PERF_EH_FRAME_DEEP));
}

static bool is_documented(int err)
{
	static const int errors[] = {
		EINVAL, E2BIG, EFAULT, EMSGSIZE, ENOBUFS, ENOSPC, EBUSY, ENXIO, EOPNOTSUPP, ENOMEM,
		EBADF, ENOENT, ESRCH,
	};

	for (int i = 0; i < ARRAY_SIZE(errors); i++) {
		if (err == errors[i])
			return true;
	}
	return false;
}

static void *caller(void *unused)
{
	static int (*const ioctls[])(int fd) = {
		call_inject, call_replay, call_overhead, call_hotplug, call_eh_frame
	};
	int fail_nth = can_fail ? open("/proc/thread-self/fail-nth", O_WRONLY) : -1;
	static unsigned int callers;

	for (seed = setting("PERF_STRESS_SEED", 1) * 100 + count(callers); going(); count(calls)) {
		unsigned int which = below(ARRAY_SIZE(ioctls));
		bool failing = can_fail && !below(16);
		int err;

		if (failing)
			must(write(fail_nth, &"12345678"[below(8)], 1) == 1);
		err = errno_of(ioctls[which](FIRST_FD + below(SLOTS)));
		if (failing)
			must(write(fail_nth, "0", 1) == 1);

		errno = err;
		must(!err || is_documented(err));
		if (!err)
			count(successes[which]);
		else if (err == ENOMEM)
			count(failed_allocations);
	}
	return NULL;
}

/* -1 if its CPU is offline, or its task gone. */
static int open_any_event(void)
{
	struct perf_event_attr kinds[] = {
		software_event(PERF_COUNT_SW_DUMMY), software_event(PERF_COUNT_SW_DUMMY),
		software_event(PERF_COUNT_SW_CPU_CLOCK), software_event(PERF_COUNT_SW_PAGE_FAULTS),
		tracepoint("sched/sched_process_exit"), tracepoint("syscalls/sys_enter_ioctl"),
	};
	struct perf_event_attr *attr = &kinds[below(ARRAY_SIZE(kinds))];
	pid_t pids[] = { -1, getpid(), victim }, pid = pids[below(ARRAY_SIZE(pids))];
	int cpu = pid < 0 || below(2) ? (int)below(2) : -1;
	bool cgroup = pid < 0 && cgroup_fd >= 0 && below(2);

	attr->sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = 8;
	attr->freq = attr->type == PERF_TYPE_SOFTWARE && attr->config != PERF_COUNT_SW_DUMMY;
	attr->sample_period = attr->freq ? 20 : 1;
	attr->inherit = pid == victim && cpu >= 0;
	attr->exclude_kernel = !below(4);
	attr->sample_id_all = below(2);
	attr->comm = below(2);
	attr->mmap = 1;
	attr->mmap2 = below(2);
	attr->mmap_data = !below(4);
	attr->build_id = attr->mmap2 && below(2);
	return syscall(__NR_perf_event_open, attr, cgroup ? cgroup_fd : pid, cpu, -1,
		       PERF_FLAG_FD_CLOEXEC | (cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

/* Reads a slot's ring, and then unmaps it, pauses it or closes its event under the callers. */
static void recycle(int slot)
{
	static struct ring rings[SLOTS];
	struct ring *ring = &rings[slot];
	struct perf_event_header *header;
	int fd;

	for (int i = 0; ring->page && i < 200 && (header = ring_next(ring)); i++)
		check_record(header, header->size);

	if (ring->page && below(2)) {
		ioctl(FIRST_FD + slot, PERF_EVENT_IOC_PAUSE_OUTPUT, !below(4));
		return;
	}

	if (ring->page)
		ring_unmap(ring);
	ring->page = NULL;
	fd = open_any_event();
	if (fd < 0)
		return;

	must(dup3(fd, FIRST_FD + slot, O_CLOEXEC) >= 0);
	close(fd);
	if (below(5))
		ring_map(ring, FIRST_FD + slot, 2);
}

static void *churn_mappings(void *unused)
{
	for (int fd = open("/proc/self/exe", O_RDONLY); ; usleep(5000)) {
		void *map =
			mmap(NULL, 4 * getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

		mprotect(map + getpagesize(), 1, PROT_READ);
		usleep(2000);
		must(!munmap(map, 4 * getpagesize()));
		count(storm->mappings);
	}
	return NULL;
}

static void *exec_from_thread(void *unused)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

static void churn_tasks(void)
{
	start_threads(2, churn_mappings);
	for (; ; usleep(30000)) {
		pid_t child = fork();

		if (!child) {
			start_threads(2, sleep_for_ever);
			start_threads(1, exec_from_thread);
			syscall(__NR_exit, 0);
		}
		must(!exit_code(child));
		count(storm->execs);
	}
}

static void *churn_machine(void *unused)
{
	union bpf_attr program;
	char path[PATH_MAX];
	int module;

	snprintf(path, sizeof(path), "%s/busy_b.ko", getenv("PERF_TEST_MODULES") ?: "");
	module = open(path, O_RDONLY | O_CLOEXEC);
	for (int round = 0; going(); round++, usleep(200000)) {
		if (module >= 0)
			must(!syscall(__NR_finit_module, module, "", 0) &&
			     !syscall(__NR_delete_module, "busy_b", 0));
		close(load_idle_program(memset(&program, 0, sizeof(program)),
					BPF_PROG_TYPE_RAW_TRACEPOINT));
		if (round % 8 == 0 && getenv("DISPOSABLE_KERNEL") && !write_text(CPU1_ONLINE, "0"))
			must(!write_text(CPU1_ONLINE, "1"));
	}
	return NULL;
}

/* By default, allocations that may sleep are spared, and each failure is logged. */
static bool allow_failures(void)
{
	if (!getenv("DISPOSABLE_KERNEL"))
		return false;

	mount("debug", DEBUGFS, "debugfs", 0, NULL);
	return !write_text(DEBUGFS "/failslab/verbose", "0") &&
	       !write_text(DEBUGFS "/failslab/ignore-gfp-wait", "N") &&
	       !write_text(DEBUGFS "/fail_page_alloc/verbose", "0") &&
	       !write_text(DEBUGFS "/fail_page_alloc/ignore-gfp-wait", "N");
}

TEST(every_call_ends_as_documented_and_every_record_parses)
{
	uint64_t start = now(CLOCK_MONOTONIC);
	pthread_t threads[CALLERS + 1];

	if (replay_obstacle())
		SKIP(return, "%s", replay_obstacle());

	wanted = setting("PERF_STRESS_CALLS", 20000);
	deadline = start + setting("PERF_STRESS_SECONDS", 300) * 1000 * MSEC;
	seed = setting("PERF_STRESS_SEED", 1);
	can_fail = allow_failures();
	cgroup_fd = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);

	storm = mmap(NULL, sizeof(*storm), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	victim = fork_child();
	if (!victim) {
		child_ready();
		churn_tasks();
	}

	for (int slot = 0; slot < SLOTS; slot++)
		recycle(slot);
	for (int i = 0; i <= CALLERS; i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, i ? caller : churn_machine, NULL), 0);
	for (; going(); usleep(10000))
		recycle(below(SLOTS));
	for (int i = 0; i <= CALLERS; i++)
		pthread_join(threads[i], NULL);
	kill(victim, SIGKILL);
	EXPECT_EQ(exit_code(victim), -SIGKILL);

	printf("# %lu calls in %llu s; %lu+%lu+%lu+%lu+%lu succeeded, %lu had no memory; ",
	       calls, (now(CLOCK_MONOTONIC) - start) / 1000 / MSEC, successes[0], successes[1],
	       successes[2], successes[3], successes[4], failed_allocations);
	printf("%lu records\n", records);
	printf("# against %lu forks and execs, and %lu mappings\n", storm->execs, storm->mappings);
	fflush(stdout);
	EXPECT_GE(storm->execs, MIN_ROUNDS);
	EXPECT_GE(storm->mappings, MIN_ROUNDS);
	EXPECT_GE(calls, wanted);
	EXPECT_GT(records, calls / 20);
	EXPECT_EQ(failed_allocations > 0, can_fail);
	for (int i = 0; i < ARRAY_SIZE(successes); i++)
		EXPECT_GT(successes[i], calls / 100);
}

TEST_HARNESS_MAIN
