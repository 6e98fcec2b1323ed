// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY: its records, its cursor, its errors, and who may ask.
 */
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "replay.h"
#include "bpf_programs.h"

#define STATE		(PERF_REPLAY_TASKS | PERF_REPLAY_MAPS)
#define PROCESS		(STATE | PERF_REPLAY_PROCESS)
#define THREADS		20
#define MAPS		300
/* No other mapping of the child has this length. */
#define MARK_SIZE	(3 * getpagesize())

/* How many records of @type are about @pid, or about anybody if that is 0. Maps: marked ones. */
static int count(const struct replay *replay, uint32_t type, pid_t pid)
{
	const struct record *record;
	int nr = 0;

	for_each_record(record, replay)
		nr += record->header.type == type && (!pid || record->pid == pid) &&
		      (type != PERF_RECORD_MMAP2 || record->map.len == MARK_SIZE);
	return nr;
}

static void map_marks(int nr)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	while (nr--)
		must(mmap(NULL, MARK_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) !=
		     MAP_FAILED);
	close(fd);
}

static pid_t start_process(int threads, int maps)
{
	pid_t child = fork_child();

	if (!child) {
		prctl(PR_SET_NAME, "the child");
		map_marks(maps);
		start_threads(threads - 1, sleep_for_ever);
		child_ready();
		sleep_for_ever(NULL);
	}
	return child;
}

FIXTURE(replay) {
	pid_t child;
	int fd, everybody;
};

FIXTURE_SETUP(replay)
{
	if (replay_obstacle())
		SKIP(return, "%s", replay_obstacle());

	self->child = start_process(THREADS, MAPS);
	self->fd = open_tracker(self->child, -1, 0);
	self->everybody = open_tracker(-1, 0, 0);
}

/* The child is root's, so a test that has given up root cannot take it along. */
FIXTURE_TEARDOWN_PARENT(replay)
{
	if (self->child > 0)
		kill(self->child, SIGKILL);
}

TEST_F(replay, gives_the_leader_then_its_threads_then_its_maps)
{
	struct replay replay = replay_all(self->fd, PROCESS);
	uint64_t id, end = 0;
	struct record *record;
	uint32_t tid = 0;
	int index = 0;

	ASSERT_EQ(ioctl(self->fd, PERF_EVENT_IOC_ID, &id), 0);
	for_each_record(record, &replay) {
		const uint64_t *trailer = (void *)record + record->header.size - 2 * sizeof(id);

		ASSERT_EQ(record->pid, self->child);
		EXPECT_EQ(trailer[0], 0);
		EXPECT_EQ(trailer[1], id);
		if (index >= 2 * THREADS) {
			ASSERT_EQ(record->header.type, PERF_RECORD_MMAP2);
			EXPECT_GE(record->map.start, end);
			end = record->map.start + record->map.len;
		} else if (index % 2) {
			ASSERT_EQ(record->header.type, PERF_RECORD_COMM);
			EXPECT_EQ(record->comm.tid, tid);
			EXPECT_STREQ(record->comm.name, "the child");
		} else {
			ASSERT_EQ(record->header.type, PERF_RECORD_FORK);
			EXPECT_EQ(record->header.misc, PERF_RECORD_MISC_FORK_EXEC);
			EXPECT_EQ(record->fork.ppid, index ? self->child : getpid());
			EXPECT_EQ(record->fork.tid == self->child, !index);
			tid = record->fork.tid;
		}
		index++;
	}
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, 0), MAPS);
	EXPECT_EQ(replay.skipped, 0);
}

TEST_F(replay, any_buffer_size_gives_the_same_bytes)
{
	struct replay whole = replay_all(self->fd, PROCESS | PERF_REPLAY_KERNEL);

	srand(1);
	for (int i = 0; i < 20; i++) {
		struct replay pieces = replay_of(whole.arg.flags, 400 + rand() % 2000);

		ASSERT_EQ(replay_finish(&pieces, self->fd), 0);
		ASSERT_GT(pieces.calls, 10);
		ASSERT_EQ(pieces.size, whole.size);
		ASSERT_EQ(memcmp(pieces.records, whole.records, whole.size), 0);
	}
}

TEST_F(replay, kernel_map_starts_at_the_symbol_it_names)
{
	struct replay replay = replay_all(self->fd, PERF_REPLAY_KERNEL);
	struct record *record = replay.records;

	ASSERT_EQ(replay.size, record->header.size);
	EXPECT_EQ(record->header.misc, PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_MMAP_BUILD_ID);
	ASSERT_EQ(strncmp(record->map.name, "[kernel.kallsyms]", 17), 0);
	EXPECT_EQ(record->map.start, kernel_symbol(record->map.name + 17, NULL));
	EXPECT_EQ(record->map.pgoff, record->map.start);
	EXPECT_GE(record->map.start + record->map.len, kernel_symbol("_etext", NULL));
}

TEST_F(replay, scope_is_the_events)
{
	const char *group = "/sys/fs/cgroup/perf-replay-test";
	struct replay replay = replay_all(self->fd, STATE);
	char path[PATH_MAX];

	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, 0), 1);
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, 0), MAPS);

	replay = replay_all(self->everybody, STATE);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, self->child), THREADS);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, getpid()), 1);

	if (mkdir(group, 0755))
		SKIP(return, "needs the perf_event controller at /sys/fs/cgroup");
	snprintf(path, sizeof(path), "%s/cgroup.procs", group);
	write_number(path, self->child);
	replay = replay_all(open_tracker(open(group, O_RDONLY), 0, PERF_FLAG_PID_CGROUP), STATE);
	kill_child(self->child);
	rmdir(group);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, 0), THREADS);
}

TEST_F(replay, pid_namespace_hides_the_rest_even_through_a_passed_fd)
{
	struct replay own, passed;
	pid_t child;

	ASSERT_EQ(unshare(CLONE_NEWPID), 0);
	child = fork();
	if (!child) {
		own = replay_all(open_tracker(-1, 0, 0), STATE);
		passed = replay_all(self->everybody, STATE);
		must(count(&own, PERF_RECORD_COMM, 0) == 1 &&
		     count(&own, PERF_RECORD_COMM, 1) == 1);
		must(count(&passed, PERF_RECORD_COMM, 0) == 1 && passed.skipped > THREADS);
		_exit(0);
	}
	EXPECT_EQ(exit_code(child), 0);
}

TEST_F(replay, sixty_thousand_mappings_and_a_thousand_threads_are_complete)
{
	pid_t big = start_process(1100, 60000);
	struct replay replay = replay_all(open_tracker(big, -1, 0), PROCESS);

	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, big), 60000);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, big), 1100);
	kill_child(big);
}

TEST_F(replay, bad_arguments_are_refused_and_change_nothing)
{
	static char buf[PERF_REPLAY_BATCH_MAX];
	static const struct {
		struct perf_replay arg;
		int err;
	} rows[] = {
		{ { .flags = 0 }, EINVAL },
		{ { .flags = PERF_REPLAY_PROCESS }, EINVAL },
		{ { .flags = STATE | 1U << 31 }, EINVAL },
		{ { .flags = STATE | PERF_REPLAY_IDLE }, EINVAL },
		{ { .flags = STATE | PERF_REPLAY_SLEEPING }, EINVAL },
		{ { .flags = PROCESS | PERF_REPLAY_RING }, EINVAL },
		{ { .flags = STATE | PERF_REPLAY_RING }, ENOBUFS },
		{ { .flags = STATE, .stage = 99 }, EINVAL },
		{ { .flags = STATE, .tgid = 1 }, EINVAL },
		{ { .flags = STATE, .addr = 1 }, EINVAL },
		{ { .flags = STATE, .stage = 2, .tid = INT_MAX }, EINVAL },
		{ { .flags = STATE, .size = PERF_REPLAY_SIZE_VER0 - 8 }, EINVAL },
		{ { .flags = STATE, .size = 1 << 20 }, E2BIG },
		{ { .flags = STATE, .buf_size = 8 }, EMSGSIZE },
		{ { .flags = STATE, .buf = 8 }, EFAULT },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct perf_replay arg = rows[i].arg, before;

		arg.size = arg.size ?: sizeof(arg);
		arg.buf = arg.buf ?: (uintptr_t)buf;
		arg.buf_size = arg.buf_size ?: sizeof(buf);
		before = arg;
		EXPECT_EQ(errno_of(ioctl(self->fd, PERF_EVENT_IOC_REPLAY, &arg)), rows[i].err)
			TH_LOG("row %d", i);
		EXPECT_EQ(memcmp(&arg, &before, sizeof(arg)), 0);
	}
	EXPECT_EQ(errno_of(ioctl(self->fd, PERF_EVENT_IOC_REPLAY, NULL)), EFAULT);
}

TEST_F(replay, longer_struct_is_taken_if_its_tail_is_zero)
{
	static char buf[4096];
	struct {
		struct perf_replay arg;
		uint64_t tail;
	} longer = { { sizeof(longer), STATE, (uintptr_t)buf, sizeof(buf) }, 1 };
	unsigned long command = _IOWR('$', 0x41, longer);

	EXPECT_EQ(errno_of(ioctl(self->fd, command, &longer)), E2BIG);
	longer.tail = 0;
	EXPECT_EQ(errno_of(ioctl(self->fd, command, &longer)), 0);
	EXPECT_GT(longer.arg.used, 0);
}

TEST_F(replay, made_up_cursor_does_not_leave_the_scope)
{
	struct record *record;

	srand(2);
	for (int i = 0; i < 300; i++) {
		struct replay replay = replay_of(PROCESS, 4096);

		replay.arg.stage = 2 + rand() % 3;
		replay.arg.tgid = i % 2 ? self->child : rand() % (2 * self->child);
		replay.arg.tid = rand() % (2 * self->child);
		replay.arg.addr = (uint64_t)rand() << rand() % 40;
		ASSERT_EQ(replay_step(&replay, self->fd), 0);
		for_each_record(record, &replay)
			ASSERT_EQ(record->pid, self->child);
	}
}

TEST_F(replay, task_that_exits_between_two_calls_ends_there)
{
	struct replay replay = replay_of(PROCESS, 512);
	size_t size;

	ASSERT_EQ(replay_step(&replay, self->fd), 0);
	size = replay.size;
	kill_child(self->child);
	EXPECT_EQ(replay_finish(&replay, self->fd), 0);
	EXPECT_EQ(replay.size, size);
}

/* Exits 0 if, from the exec on, the replay gives nothing and counts a skip. */
static void replay_across_setuid_exec(const char *program)
{
	struct replay replay = replay_of(PERF_REPLAY_MAPS, 512);
	int fd, status;
	pid_t child;
	size_t size;

	become_nobody(0);
	child = fork();
	if (!child) {
		map_marks(MAPS);
		raise(SIGSTOP);
		execl(program, "sleep", "10", NULL);
		_exit(1);
	}
	waitpid(child, &status, WUNTRACED);
	fd = open_tracker(child, -1, 0);
	must(!replay_step(&replay, fd) && replay.size);
	size = replay.size;

	kill(child, SIGCONT);
	await_state(child, 'S');
	must(!replay_finish(&replay, fd));
	kill(child, SIGKILL);
	_exit(replay.size != size || !replay.skipped);
}

TEST_F(replay, setuid_exec_between_two_calls_is_skipped)
{
	char program[] = "/tmp/perf-replay-XXXXXX";
	int fd = mkstemp(program);
	pid_t child;

	ASSERT_GT(sendfile(fd, open("/bin/sleep", O_RDONLY), NULL, INT_MAX), 0);
	ASSERT_EQ(fchmod(fd, 04755), 0);
	close(fd);
	child = fork();
	if (!child)
		replay_across_setuid_exec(program);
	EXPECT_EQ(exit_code(child), 0);
	unlink(program);
}

TEST_F(replay, passed_fd_gives_only_what_the_caller_may_see)
{
	struct replay replay = replay_of(PERF_REPLAY_MODULES, 4096);

	if (read_number(PARANOID) < 2)
		SKIP(return, "needs perf_event_paranoid of 2 or more");

	become_nobody(0);
	EXPECT_EQ(replay_step(&replay, self->everybody), EACCES);
	replay = replay_of(PERF_REPLAY_KERNEL, 4096);
	EXPECT_EQ(replay_step(&replay, self->everybody), EACCES);

	replay = replay_all(self->everybody, STATE);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, getpid()), 1);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, self->child), 0);
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, 0), 0);
	EXPECT_GT(replay.skipped, THREADS);

	/* The leader's check must not be the only one. */
	for (uint32_t stage = 3; stage <= 4; stage++) {
		replay = replay_of(PROCESS, 4096);
		replay.arg.stage = stage;
		replay.arg.tgid = self->child;
		EXPECT_EQ(replay_finish(&replay, self->fd), 0);
		EXPECT_EQ(replay.size, 0);
	}
}

TEST_F(replay, explains_each_process_that_it_skips)
{
	const struct perf_record_skipped *skipped;
	struct replay replay;
	int found = 0;

	become_nobody(0);
	replay = replay_all(self->everybody, STATE);
	EXPECT_EQ(count(&replay, PERF_RECORD_SKIPPED, 0), 0);

	replay = replay_all(self->everybody, STATE | PERF_REPLAY_EXPLAIN);
	EXPECT_EQ(count(&replay, PERF_RECORD_SKIPPED, getpid()), 0);
	for_each_record(skipped, &replay) {
		if (skipped->header.type != PERF_RECORD_SKIPPED || skipped->pid != self->child)
			continue;
		EXPECT_EQ(skipped->tid, self->child);
		EXPECT_EQ(skipped->part, PERF_SKIPPED_PROCESS);
		EXPECT_EQ(skipped->cause, PERF_SKIPPED_DENIED);
		found++;
	}
	EXPECT_EQ(found, 1);
}

TEST_F(replay, bpf_symbols_are_those_of_kallsyms)
{
	struct replay replay = replay_of(PERF_REPLAY_BPF, 128);
	int program = load_plain_program(), trampolines = 0;
	const struct {
		struct perf_event_header header;
		uint64_t addr;
		uint32_t len, type_and_flags;
		char name[];
	} *symbol;

	if (!kernel_symbol("bpf_trampoline_get", NULL))
		SKIP(return, "needs CONFIG_BPF_SYSCALL and CONFIG_BPF_JIT");

	ASSERT_GE(program, 0);
	ASSERT_GE(trace_program(program), 0);
	ASSERT_EQ(replay_finish(&replay, self->fd), 0);
	for_each_record(symbol, &replay) {
		ASSERT_EQ(symbol->header.type, PERF_RECORD_KSYMBOL);
		EXPECT_GT(symbol->len, 0);
		if (!strncmp(symbol->name, "bpf_trampoline_", 15) && ++trampolines)
			EXPECT_EQ(symbol->addr, kernel_symbol(symbol->name, NULL));
	}
	EXPECT_EQ(trampolines, 1);
	EXPECT_GE(count(&replay, PERF_RECORD_KSYMBOL, 0), 3);

	become_nobody(0);
	replay = replay_of(PERF_REPLAY_BPF, 4096);
	EXPECT_EQ(replay_step(&replay, self->fd), read_number(PARANOID) < 2 ? 0 : EACCES);
}

TEST_F(replay, perfmon_sees_every_task_and_the_mappings_that_proc_shows_it)
{
	struct replay replay;
	char path[64];
	bool shown;

	become_nobody(CAP(PERFMON));
	snprintf(path, sizeof(path), "/proc/%d/maps", self->child);
	shown = open(path, O_RDONLY) >= 0;

	replay = replay_all(self->everybody, STATE | PERF_REPLAY_KERNEL);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, self->child), THREADS);
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, self->child), shown ? MAPS : 0);
	EXPECT_EQ(!replay.skipped, shown);
}

TEST_F(replay, perfmon_and_ptrace_see_every_mapping)
{
	struct replay replay;

	become_nobody(CAP(PERFMON) | CAP(SYS_PTRACE));
	replay = replay_all(self->everybody, STATE | PERF_REPLAY_KERNEL);
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, self->child), MAPS);
	EXPECT_EQ(replay.skipped, 0);
}

TEST_F(replay, fatal_signal_leaves_no_lock_or_reference_behind)
{
	struct replay replay;

	for (int i = 0; i < 10; i++) {
		pid_t caller = fork_child();

		if (!caller) {
			for (child_ready(); ; )
				free(replay_all(self->everybody, STATE).records);
		}
		usleep(1000 * i);
		kill(caller, SIGKILL);
		EXPECT_EQ(exit_code(caller), -SIGKILL);
	}

	/* Its exit takes both of the locks that a replay does, for writing. */
	kill_child(self->child);
	replay = replay_all(self->everybody, STATE);
	EXPECT_EQ(count(&replay, PERF_RECORD_COMM, self->child), 0);
}

TEST_F(replay, own_mmap_works_between_calls_and_nothing_old_is_missed)
{
	struct replay replay = replay_of(PERF_REPLAY_MAPS, 1024);
	int fd = open_tracker(0, -1, 0);

	map_marks(MAPS);
	while (replay.arg.stage != PERF_REPLAY_STAGE_DONE) {
		ASSERT_EQ(replay_step(&replay, fd), 0);
		ASSERT_NE(mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), MAP_FAILED);
	}
	EXPECT_EQ(count(&replay, PERF_RECORD_MMAP2, 0), MAPS);
}

TEST_F(replay, works_for_a_32bit_caller)
{
	if (!sibling("caller32"))
		SKIP(return, "only x86 builds a 32-bit caller");

	EXPECT_EQ(call_from_32bit(self->fd, "replay"), THREADS);
}

TEST_HARNESS_MAIN
