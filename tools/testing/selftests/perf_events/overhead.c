// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_OVERHEAD: who is charged for what. How close the times
 * are to the truth depends on the machine, and is not tested here.
 */
#include <poll.h>
#include <sys/resource.h>

#include "overhead.h"

FIXTURE(overhead) {
	struct ring ring;
	int plain;
};

FIXTURE_SETUP(overhead)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);

	if (getuid() || access(TRACEFS "/events/" SEEKS, F_OK))
		SKIP(return, "needs root, and tracepoints for system calls");

	attr.sample_period = 1;
	self->plain = open_event(&attr, 0, -1);
	if (ask(self->plain) == ENOTTY)
		SKIP(return, "needs CONFIG_PERF_EVENTS_OVERHEAD");
}

FIXTURE_TEARDOWN(overhead)
{
}

TEST_F(overhead, bad_arguments_are_refused)
{
	int fd = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_PERIOD);
	struct {
		struct perf_overhead_query query;
		uint64_t tail;
	} longer = { { sizeof(longer) }, 1 };

	EXPECT_EQ(ask(fd, .flags = 16), EINVAL);
	EXPECT_EQ(ask(fd, .flags = PERF_OVERHEAD_MAY_PAUSE), EINVAL);
	EXPECT_EQ(ask(fd, .entry_ns = 1), EINVAL);
	EXPECT_EQ(ask(fd, .reader_ns = 1), EINVAL);
	EXPECT_EQ(ask(fd, .flags = 6, .budget_ppm = 1), EINVAL);
	EXPECT_EQ(ask(fd, .budget_ppm = 1), EINVAL);
	EXPECT_EQ(ask(fd, .budget_fd = 1), EINVAL);
	EXPECT_EQ(ask(fd, .totals = 8, .nr_totals = 1), EFAULT);
	EXPECT_EQ(set_budget(fd, 0), EINVAL);
	EXPECT_EQ(set_budget(fd, PERF_OVERHEAD_PPM_MAX + 1), EINVAL);

	EXPECT_EQ(errno_of(ioctl(fd, _IOWR('$', 0x42, longer), &longer)), E2BIG);
	longer.tail = 0;
	EXPECT_EQ(errno_of(ioctl(fd, _IOWR('$', 0x42, longer), &longer)), 0);
	EXPECT_EQ(longer.query.nr_totals, PERF_OVERHEAD_MAX);
	longer.query.size = 8;
	EXPECT_EQ(errno_of(ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &longer)), EINVAL);
}

TEST_F(overhead, short_array_is_not_overrun)
{
	struct perf_overhead_total totals[2] = { { 7, 7 }, { 7, 7 } };

	ASSERT_EQ(ask(self->plain, .totals = (uintptr_t)totals, .nr_totals = 1), 0);
	EXPECT_EQ(totals[0].count, 0);
	EXPECT_EQ(totals[1].count, 7);
}

TEST_F(overhead, caller_with_the_first_structure_is_served_and_not_overrun)
{
	struct perf_overhead_query query;

	memset(&query, 0xff, sizeof(query));
	memset(&query, 0, PERF_OVERHEAD_SIZE_VER0);
	query.size = PERF_OVERHEAD_SIZE_VER0;
	ASSERT_EQ(ioctl(self->plain, 0xc0302442, &query), 0);
	EXPECT_GT(query.time, 0);
	EXPECT_EQ(query.reader_ns, UINT32_MAX);
	EXPECT_EQ(query.budget_spent, UINT64_MAX);
}

TEST_F(overhead, forks_and_exits_are_charged)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK);
	int fd, alone = open_accounted(attr, 0, 0);

	attr.inherit = 1;
	fd = open_accounted(attr, 0, 0);
	for (int i = 0; i < 5; i++) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		ASSERT_EQ(exit_code(child), 0);
	}

	EXPECT_EQ(COUNT(fd, LIFECYCLE), 10);
	EXPECT_GT(NS(fd, LIFECYCLE), 0);
	EXPECT_EQ(COUNT(alone, LIFECYCLE), 0);
}

static void fork_and_leave_an_orphan(int times)
{
	for (int i = 0; i <= times; i++) {
		pid_t child = fork();

		if (!child) {
			usleep(i < times ? 2000 : 100000);
			_exit(0);
		}
		if (i < times)
			exit_code(child);
	}
	_exit(0);
}

/* The switch to the reader and back would be a cost that no hook sees. */
TEST_F(overhead, only_the_last_exit_wakes_the_reader)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
	struct pollfd reader = { .events = POLLIN };
	struct rusage before, after;
	pid_t target = fork();

	if (!target) {
		raise(SIGSTOP);
		fork_and_leave_an_orphan(40);
	}
	ASSERT_EQ(waitpid(target, NULL, WUNTRACED), target);

	attr.inherit = 1;
	reader.fd = open_event(&attr, target, 0);
	ring_map(&self->ring, reader.fd, 1);
	kill(target, SIGCONT);

	getrusage(RUSAGE_SELF, &before);
	ASSERT_EQ(poll(&reader, 1, 60000), 1);
	getrusage(RUSAGE_SELF, &after);
	EXPECT_EQ(reader.revents, POLLHUP);
	EXPECT_LT(after.ru_nvcsw - before.ru_nvcsw, 10);
	EXPECT_EQ(exit_code(target), 0);
}

TEST_F(overhead, hits_that_overflow_nothing_are_counted_and_ticks_are_charged)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd;

	attr.freq = 1;
	fd = open_accounted(attr, 10, 0);
	enable(fd, true);
	for (int i = 0; i < 1000 || (i < 10000000 && !COUNT(fd, TICK)); i++) {
		*page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
	enable(fd, false);

	EXPECT_EQ(COUNT(fd, ENTRY), read_event(fd, 0));
	EXPECT_LT(COUNT(fd, SAMPLE), COUNT(fd, ENTRY));
	EXPECT_GT(NS(fd, TICK), 0);
}

TEST_F(overhead, samples_are_those_written_and_those_lost)
{
	struct perf_event_attr attrs[] = {
		tracepoint(SEEKS), software_event(PERF_COUNT_SW_CPU_CLOCK), cycles
	};

	for (int i = 0; i < 2 + has_pmu(); i++) {
		int fd = open_accounted(attrs[i], i ? 1000000 : 1,
					PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN);

		ring_map(&self->ring, fd, 1);
		enable(fd, true);
		while (!read_event(fd, 1))
			seek(1000);
		enable(fd, false);

		EXPECT_EQ(COUNT(fd, SAMPLE), tally(&self->ring).samples + read_event(fd, 1));
		EXPECT_EQ(COUNT(fd, CALLCHAIN), COUNT(fd, SAMPLE));
		EXPECT_EQ(COUNT(fd, TRACEPOINT), i ? 0 : read_event(fd, 0));
		EXPECT_EQ(COUNT(fd, INTERRUPT), i ? COUNT(fd, SAMPLE) : 0);
		EXPECT_GT(NS(fd, SAMPLE), 0);
		EXPECT_GT(NS(fd, CALLCHAIN), 0);
	}
}

TEST_F(overhead, two_recordings_each_see_their_own)
{
	int all = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_CALLCHAIN);
	int half = open_accounted(tracepoint(SEEKS), 1, 0);
	int idle = open_accounted(tracepoint(SEEKS), 1, 0);

	ASSERT_EQ(ioctl(half, PERF_EVENT_IOC_SET_FILTER, "offset == 1"), 0);
	enable(all, true);
	enable(half, true);
	seek(1000);

	EXPECT_EQ(COUNT(all, SAMPLE), 1000);
	EXPECT_EQ(COUNT(all, CALLCHAIN), 1000);
	EXPECT_EQ(COUNT(half, SAMPLE), 500);
	EXPECT_EQ(COUNT(half, TRACEPOINT), 1000);
	EXPECT_EQ(NS(half, CALLCHAIN), 0);
	EXPECT_EQ(total_ns(idle), 0);
	EXPECT_EQ(total_ns(self->plain), 0);
}

/* Returns what following one child through its fork and its exit has cost the event. */
static uint64_t cost_of_a_child(struct perf_event_attr attr)
{
	uint64_t ns;
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_accounted(attr, 0, 0);
	child = fork();
	if (!child)
		_exit(0);
	must(!exit_code(child));
	ns = NS(fd, LIFECYCLE);
	close(fd);
	return ns;
}

TEST_F(overhead, an_exit_is_charged_to_its_own_events)
{
	int keeps_hooks = open_accounted(software_event(PERF_COUNT_SW_DUMMY), 0, 0);

	if (!load_module("mock_cycles", "exit_ms=1000"))
		SKIP(return, "needs PERF_TEST_MODULES");

	EXPECT_GT(cost_of_a_child(event_of_pmu("odd_cycles")), 900 * MSEC);
	EXPECT_LT(cost_of_a_child(software_event(PERF_COUNT_SW_CPU_CLOCK)), 500 * MSEC);
	unload_module("mock_cycles");
	close(keeps_hooks);
}

TEST_F(overhead, children_from_before_the_account_are_charged_too)
{
	struct perf_event_attr attr = tracepoint(SEEKS);
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_event(&attr, 0, -1);
	child = fork();
	if (!child) {
		seek(10);
		raise(SIGSTOP);
		seek(100);
		_exit(0);
	}

	ASSERT_EQ(waitpid(child, NULL, WUNTRACED), child);
	ASSERT_EQ(ask(fd, .flags = PERF_OVERHEAD_ENABLE), 0);
	kill(child, SIGCONT);
	ASSERT_EQ(exit_code(child), 0);
	EXPECT_EQ(COUNT(fd, TRACEPOINT), 100);
}

TEST_F(overhead, costs_of_children_outlive_them)
{
	struct perf_event_attr attr = tracepoint(SEEKS);
	int fd;

	attr.inherit = 1;
	fd = open_accounted(attr, 0, 0);
	enable(fd, true);
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		if (!child) {
			seek(100);
			_exit(0);
		}
		ASSERT_EQ(exit_code(child), 0);
	}

	EXPECT_EQ(COUNT(fd, TRACEPOINT), 300);
	EXPECT_GT(NS(fd, TRACEPOINT), 0);
}

TEST_F(overhead, costs_of_living_children_count_and_none_counts_twice)
{
	struct perf_event_attr attr = tracepoint(SEEKS);
	int fd, status;
	pid_t child;

	attr.inherit = 1;
	fd = open_accounted(attr, 0, 0);
	enable(fd, true);
	child = fork();
	if (!child) {
		seek(100);
		raise(SIGSTOP);
		_exit(0);
	}

	ASSERT_EQ(waitpid(child, &status, WUNTRACED), child);
	seek(10);
	EXPECT_EQ(COUNT(fd, TRACEPOINT), 110);
	kill(child, SIGCONT);
	ASSERT_EQ(exit_code(child), 0);
	EXPECT_EQ(COUNT(fd, TRACEPOINT), 110);
}

TEST_F(overhead, security_modules_are_asked_before_a_read)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= read_number("/sys/bus/event_source/devices/kprobe/type"),
		.kprobe_func	= (uintptr_t)"security_perf_event_read",
	};
	int hook = syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0);
	uint64_t before;

	if (hook < 0)
		SKIP(return, "needs kprobes and CONFIG_SECURITY");

	/* Reading the hook's own count goes through it too. */
	before = read_event(hook, 0);
	costs_of(self->plain);
	EXPECT_EQ(read_event(hook, 0) - before, 2);
}

TEST_F(overhead, side_band_is_charged_only_for_records)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
	int deaf = open_accounted(attr, 1, 0), fd;

	attr.comm = 1;
	fd = open_accounted(attr, 1, 0);
	enable(fd, true);
	enable(deaf, true);
	for (int i = 0; i < 5; i++)
		prctl(PR_SET_NAME, "renamed");

	EXPECT_EQ(COUNT(fd, SIDE_BAND), 5);
	EXPECT_GT(NS(fd, SIDE_BAND), 0);
	EXPECT_EQ(NS(deaf, SIDE_BAND), 0);
}

TEST_F(overhead, context_switches_are_charged_both_ways)
{
	int fd = open_accounted(software_event(PERF_COUNT_SW_CONTEXT_SWITCHES), 0, 0);

	enable(fd, true);
	for (int i = 0; i < 20; i++)
		usleep(2000);
	enable(fd, false);

	EXPECT_GT(read_event(fd, 0), 0);
	EXPECT_EQ(COUNT(fd, SWITCH), 2 * read_event(fd, 0));
	EXPECT_GT(NS(fd, SWITCH), 0);
}

TEST_F(overhead, each_of_many_events_has_its_part_of_a_switch)
{
	int fds[200];

	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_accounted(software_event(PERF_COUNT_SW_CONTEXT_SWITCHES), 0, 0);
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	for (int i = 0; i < 20; i++)
		usleep(2000);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);

	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		ASSERT_GT(read_event(fds[i], 0), 0);
		ASSERT_EQ(COUNT(fds[i], SWITCH), 2 * read_event(fds[i], 0));
		ASSERT_GT(NS(fds[i], SWITCH), 0);
	}
}

TEST_F(overhead, unprivileged_user_learns_nothing_about_kernel_mode)
{
	struct perf_event_attr clock = software_event(PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_attr switches = tracepoint("sched/sched_switch");
	int zero = open("/dev/zero", O_RDONLY), of_root, timer, hits;
	static char buf[1 << 20];

	if (read_number(PARANOID) < 2)
		SKIP(return, "needs perf_event_paranoid of 2 or more");

	clock.exclude_kernel = 1;
	switches.exclude_kernel = 1;
	of_root = open_accounted(clock, 1000000, 0);
	enable(of_root, true);
	while (COUNT(of_root, INTERRUPT) < COUNT(of_root, SAMPLE) + 10)
		ASSERT_GT(read(zero, buf, sizeof(buf)), 0);

	become_nobody(0);
	EXPECT_EQ(ask(of_root), EACCES);
	timer = open_accounted(clock, 1000000, 0);
	hits = open_accounted(switches, 0, 0);
	enable(timer, true);
	enable(hits, true);
	while (read_event(timer, 0) < 100 * MSEC) {
		ASSERT_GT(read(zero, buf, sizeof(buf)), 0);
		usleep(100);
	}
	enable(timer, false);

	EXPECT_EQ(COUNT(timer, INTERRUPT), COUNT(timer, SAMPLE));
	EXPECT_EQ(COUNT(hits, TRACEPOINT), 0);
	EXPECT_EQ(NS(hits, TRACEPOINT), 0);
}

TEST_F(overhead, multiplexing_is_shared_among_the_rotated)
{
	int bystander = open_accounted(software_event(PERF_COUNT_SW_TASK_CLOCK), 0, 0);
	int fds[40];

	if (!has_pmu())
		SKIP(return, "needs a PMU");

	enable(bystander, true);
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		enable(fds[i] = open_accounted(cycles, 0, 0), true);
	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		for (int tries = 0; tries < 500 && !COUNT(fds[i], MULTIPLEX); tries++)
			spin(10);
		ASSERT_GT(NS(fds[i], MULTIPLEX), 0);
	}
	EXPECT_EQ(COUNT(bystander, MULTIPLEX), 0);
}

/* Both recordings are so dear that billing an NMI to both would overdraw the clock. */
TEST_F(overhead, nmi_is_not_billed_to_the_span_it_interrupts)
{
	uint64_t start, billed, walk, end, *words, nested = 0;
	int fds[16], nmi;

	if (!has_pmu() || !(kernel_has("X86") || kernel_has("ARM64_PSEUDO_NMI")))
		SKIP(return, "needs a PMU that samples by NMI");

	nmi = open_accounted(cycles, 1000000, PERF_SAMPLE_CALLCHAIN);
	ring_map(&self->ring, nmi, 256);
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		enable(fds[i] = open_accounted(tracepoint(SEEKS), 1, PERF_SAMPLE_CALLCHAIN), true);

	walk = kernel_symbol("perf_callchain", &end);
	start = now(CLOCK_MONOTONIC);
	enable(nmi, true);
	while (COUNT(nmi, SAMPLE) < 300)
		seek(100);
	enable(nmi, false);

	billed = total_ns(nmi);
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		billed += NS(fds[i], SAMPLE) + NS(fds[i], CALLCHAIN);
	EXPECT_LT(billed, now(CLOCK_MONOTONIC) - start);

	/* Interrupts are disabled in there, so only an NMI can have found it. */
	while ((words = ring_next(&self->ring)))
		nested += ((struct perf_event_header *)words)->type == PERF_RECORD_SAMPLE &&
			  find_frame(words + 1, 1, walk, end) > 0;
	EXPECT_GT(nested, 0);
}

TEST_HARNESS_MAIN
