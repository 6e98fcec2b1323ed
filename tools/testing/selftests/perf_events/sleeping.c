// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_REPLAY_SLEEPING: true stacks, bad stacks, and who may see them.
 */
#include <sys/sysinfo.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>

#include "sleeping.h"

#define YAMA		"/proc/sys/kernel/yama/ptrace_scope"
#define STACK_SIZE	(256 * 1024)
#define PIPE_READ	"anon_pipe_read"

#if defined(__x86_64__) || defined(__s390x__) || defined(__aarch64__)
#define WALKS_USER	true
#else
#define WALKS_USER	false
#endif

static uint64_t state_of(const struct sample *sample)
{
	return *(uint64_t *)((void *)sample + sample->header.size - sizeof(uint64_t));
}

static int frames_after(const uint64_t *chain, uint64_t context)
{
	int at = find_frame(chain, 1, context, context), nr = 0;

	while (at > 0 && at + nr < chain[0] && chain[at + nr + 1] < PERF_CONTEXT_MAX)
		nr++;
	return nr;
}

static int wake_pipe[2];
static pid_t *sleeper_tid;
/* If set, what inner() makes of the link to its caller's frame. */
static void *(*tamper)(void *frame);

/* syscall() has no frame of its own, so its caller shows only where a register has it. */
#if defined(__s390x__) || defined(__aarch64__)
#define LEAF_CALLER	1
#else
#define LEAF_CALLER	0
#endif

FRAME(inner)
{
	void **frame = __builtin_frame_address(0);
	char byte;

	if (tamper)
		*frame = tamper(frame);
	syscall(__NR_read, wake_pipe[0], &byte, 1);
}

FRAME(middle)
{
	inner();
}

FRAME(outer)
{
	middle();
}

static void *run_outer(void *unused)
{
	*sleeper_tid = syscall(__NR_gettid);
	outer();
	return NULL;
}

/* Its second thread reads a pipe, on a stack that ends where *@above begins. */
static pid_t start_sleeper(void (*prepare)(void *above))
{
	pthread_attr_t attr;
	pthread_t thread;
	pid_t child;
	void *stack;

	*sleeper_tid = 0;
	child = fork_child();
	if (!child) {
		stack = mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (prepare)
			prepare(stack + STACK_SIZE);
		pthread_attr_init(&attr);
		pthread_attr_setstack(&attr, stack, STACK_SIZE);
		must(!pthread_create(&thread, &attr, run_outer, NULL));
		child_ready();
		sleep_for_ever(NULL);
	}

	while (!*sleeper_tid)
		usleep(1000);
	await_sleep(*sleeper_tid, 'S');
	await_sleep(child, 'S');
	return child;
}

static const char *obstacle(void)
{
	sleeper_tid = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(!pipe(wake_pipe));
	return sleeping_obstacle();
}

FIXTURE(sleeping) {
	int everybody;
};

FIXTURE_SETUP(sleeping)
{
	if (obstacle())
		SKIP(return, "%s", obstacle());

	self->everybody = open_stacks(-1, true);
}

FIXTURE_TEARDOWN(sleeping)
{
}

TEST_F(sleeping, chain_has_the_kernels_frames_then_the_users)
{
	pid_t child = start_sleeper(NULL);
	struct sample *sample =
		snapshot(open_stacks(child, true), *sleeper_tid, PERF_REPLAY_PROCESS);
	int at;

	ASSERT_NE(sample, NULL);
	EXPECT_EQ(sample->pid, child);
	EXPECT_EQ(sample->period, 1234);
	EXPECT_EQ(sample->header.misc, PERF_RECORD_MISC_KERNEL);
	EXPECT_EQ(sample->chain[1], PERF_CONTEXT_KERNEL);
	at = find_kernel_frame(sample->chain, 1, PIPE_READ);
	at = find_kernel_frame(sample->chain, at, "vfs_read");
	at = find_frame(sample->chain, at, PERF_CONTEXT_USER, PERF_CONTEXT_USER);
	ASSERT_GT(at, 0);

	if (!WALKS_USER)
		SKIP(return, "this architecture gives only the user IP");

	if (LEAF_CALLER)
		EXPECT_EQ(find_user_frame(sample->chain, at, inner), at + 2);
	EXPECT_EQ(find_user_frame(sample->chain, at, middle), at + 2 + LEAF_CALLER);
	EXPECT_EQ(find_user_frame(sample->chain, at, outer), at + 3 + LEAF_CALLER);
}

TEST_F(sleeping, weight_is_the_state_and_a_running_task_has_no_sample)
{
	pid_t child = start_sleeper(NULL);

	EXPECT_EQ(state_of(snapshot(self->everybody, child, 0)), 1);
	kill(child, SIGSTOP);
	await_sleep(child, 'T');
	EXPECT_EQ(state_of(snapshot(self->everybody, child, 0)), 3);

	child = fork_child();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (!vfork()) {
			child_ready();
			sleep_for_ever(NULL);
		}
	}
	await_sleep(child, 'D');
	EXPECT_EQ(state_of(snapshot(self->everybody, child, 0)), 2);

	child = fork_child();
	if (!child) {
		for (child_ready(); ; )
			;
	}
	await_state(child, 'R');
	EXPECT_EQ(snapshot(self->everybody, child, 0), NULL);
	EXPECT_EQ(snapshot(self->everybody, getpid(), 0), NULL);
}

TEST_F(sleeping, task_is_not_woken)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_TASK_CLOCK);
	int fd;

	start_sleeper(NULL);
	fd = open_event(&attr, *sleeper_tid, -1);
	for (int i = 0; i < 10; i++)
		ASSERT_NE(snapshot(self->everybody, *sleeper_tid, 0), NULL);
	EXPECT_EQ(read_event(fd, 0), 0);
}

TEST_F(sleeping, idle_kernel_threads_have_to_be_asked_for)
{
	const pid_t kthreadd = 2;
	int tries = 10;

	EXPECT_EQ(snapshot(self->everybody, kthreadd, 0), NULL);
	/* It may be awake, making a worker. */
	while (!snapshot(self->everybody, kthreadd, PERF_REPLAY_IDLE) && --tries)
		usleep(10000);
	EXPECT_GT(tries, 0);
}

TEST_F(sleeping, max_stack_holds)
{
	struct perf_event_attr attr = stacks(true);
	struct sample *sample;
	int whole;

	start_sleeper(NULL);
	sample = snapshot(self->everybody, *sleeper_tid, 0);
	whole = sample->chain[0] - 2;
	for (attr.sample_max_stack = 1; attr.sample_max_stack <= whole; attr.sample_max_stack++) {
		sample = snapshot(open_event(&attr, *sleeper_tid, -1), *sleeper_tid, 0);
		EXPECT_EQ(frames_after(sample->chain, PERF_CONTEXT_KERNEL) +
			  frames_after(sample->chain, PERF_CONTEXT_USER), attr.sample_max_stack);
	}
}

TEST_F(sleeping, events_that_count_and_fields_that_make_no_sense_are_refused)
{
	struct replay replay = replay_of(PERF_REPLAY_SLEEPING, PERF_REPLAY_BATCH_MAX);
	struct perf_event_attr attr = stacks(true);

	attr.sample_type |= PERF_SAMPLE_DATA_SRC;
	EXPECT_EQ(replay_step(&replay, open_event(&attr, 0, -1)), EINVAL);
	attr = stacks(true);
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	EXPECT_EQ(replay_step(&replay, open_event(&attr, 0, -1)), EINVAL);

	replay.arg.buf_size = 64;
	EXPECT_EQ(replay_step(&replay, self->everybody), EMSGSIZE);
}

static void *bad_frame;

static void *to_itself(void *frame)
{
	return frame;
}

static void *to_bad_frame(void *frame)
{
	return bad_frame;
}

static void unmap_it(void *above)
{
	must(!munmap(bad_frame = above, STACK_SIZE));
}

/* Nobody ever answers, so a fault there would last for ever. */
static void hold_it(void *above)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = {
		.range	= { (uintptr_t)above, STACK_SIZE },
		.mode	= UFFDIO_REGISTER_MODE_MISSING,
	};
	int fd = syscall(__NR_userfaultfd, 0);

	must(!ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &range));
	bad_frame = above;
}

TEST_F(sleeping, looping_unmapped_or_held_frame_ends_the_chain)
{
	void (*prepare[])(void *) = { NULL, unmap_it, hold_it };
	struct sample *sample;

	if (!WALKS_USER)
		SKIP(return, "this architecture gives only the user IP");

	for (int i = 0; i < ARRAY_SIZE(prepare); i++) {
		tamper = i ? to_bad_frame : to_itself;
		start_sleeper(prepare[i]);
		sample = snapshot(self->everybody, *sleeper_tid, 0);
		ASSERT_NE(sample, NULL);
		EXPECT_GE(frames_after(sample->chain, PERF_CONTEXT_USER), 1);
		EXPECT_LE(frames_after(sample->chain, PERF_CONTEXT_USER), 2 + LEAF_CALLER);
	}
}

/* A frame that is the last, wherever the architecture looks for its return address. */
static void fill_it(void *above)
{
	void **words = bad_frame = above;

	for (int i = 1; i < 20; i++)
		words[i] = outer;
}

static void swap_it(void *above)
{
	/* A new page waits in a batch of its CPU, and madvise() drains only that of its own. */
	run_on(sched_getcpu());
	fill_it(above);
	must(!madvise(above, getpagesize(), MADV_PAGEOUT));
}

TEST_F(sleeping, swapped_out_frame_ends_the_chain)
{
	struct sysinfo info;
	int whole;

	must(!sysinfo(&info));
	if (!WALKS_USER || !info.freeswap)
		SKIP(return, "needs swap, and an architecture that walks user stacks");

	tamper = to_bad_frame;
	start_sleeper(fill_it);
	whole = frames_after(snapshot(self->everybody, *sleeper_tid, 0)->chain, PERF_CONTEXT_USER);
	start_sleeper(swap_it);
	EXPECT_EQ(frames_after(snapshot(self->everybody, *sleeper_tid, 0)->chain,
			       PERF_CONTEXT_USER), whole - 1);
}

FRAME(nap)
{
	struct timespec time = { .tv_nsec = rand() % MSEC };
	int word = 0;

	syscall(__NR_futex, &word, FUTEX_WAIT, 0, &time);
}

FRAME(napper)
{
	nap();
}

static void *come_and_go(void *unused)
{
	napper();
	return NULL;
}

TEST_F(sleeping, task_that_wakes_or_exits_gives_a_true_stack_or_none)
{
	uint64_t read_end, read_start = kernel_symbol(PIPE_READ, &read_end);
	uint64_t nap_end, nap_start = kernel_symbol("futex_wait", &nap_end);
	int fd, reads = 0, naps = 0;
	struct sample *sample;
	pthread_t thread;
	pid_t child;

	if (!WALKS_USER)
		SKIP(return, "this architecture gives only the user IP");

	child = fork_child();
	if (!child) {
		for (child_ready(); ; ) {
			pthread_create(&thread, NULL, come_and_go, NULL);
			middle();
			napper();
			pthread_detach(thread);
		}
	}

	fd = open_stacks(child, true);
	while (reads < 200 || naps < 200) {
		sample = snapshot(fd, child, PERF_REPLAY_PROCESS);
		if (!sample || frames_after(sample->chain, PERF_CONTEXT_USER) < 2)
			continue;

		if (find_frame(sample->chain, 1, read_start, read_end) > 0) {
			ASSERT_GT(find_user_frame(sample->chain, 1, middle), 0);
			ASSERT_EQ(write(wake_pipe[1], "", 1), 1);
			reads++;
		} else if (find_user_frame(sample->chain, 1, napper) > 0) {
			ASSERT_GT(find_frame(sample->chain, 1, nap_start, nap_end), 0);
			naps++;
		}
	}
}

TEST_F(sleeping, registers_and_stack_are_the_sleepers)
{
	struct perf_event_attr attr = stacks(false);
	uint64_t *word, ip, size;
	struct sample *sample;
	bool returns = false;

	/* The instruction pointer's number in each architecture's perf_regs.h. */
#if defined(__x86_64__)
	attr.sample_regs_user = 1ULL << 8;
#elif defined(__s390x__)
	attr.sample_regs_user = 1ULL << 33;
#elif defined(__aarch64__)
	attr.sample_regs_user = 1ULL << 32;
#else
	SKIP(return, "does not know this architecture's registers");
#endif
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 65528;
	start_sleeper(unmap_it);
	sample = snapshot(open_event(&attr, *sleeper_tid, -1), *sleeper_tid, 0);
	ASSERT_NE(sample, NULL);

	ip = sample->chain[2];
	word = &sample->chain[1 + sample->chain[0]];
	EXPECT_EQ(*word++, PERF_SAMPLE_REGS_ABI_64);
	EXPECT_EQ(*word++, ip);
	size = *word++;
	ASSERT_LT(size, 16384);
	for (int i = 0; i < size / 8; i++, word++)
		returns |= *word > (uintptr_t)__start_outer_text &&
			   *word <= (uintptr_t)__stop_outer_text;
	EXPECT_TRUE(returns);
	EXPECT_EQ(*word++, size);
	EXPECT_EQ(*word++, 1);
	EXPECT_EQ((void *)word, (void *)sample + sample->header.size);
}

TEST_F(sleeping, uretprobe_does_not_hide_the_caller)
{
	struct perf_event_attr attr = stacks(false);
	struct sample *sample;
	bool returns = false;
	uint64_t *dump;

	if (!WALKS_USER || probe_return_of(middle) < 0)
		SKIP(return, "needs uprobes, and an architecture that walks user stacks");

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 1024;
	start_sleeper(NULL);
	sample = snapshot(open_event(&attr, *sleeper_tid, -1), *sleeper_tid, 0);
	ASSERT_NE(sample, NULL);
	EXPECT_EQ(find_user_frame(sample->chain, 1, middle), 3);
	EXPECT_EQ(find_user_frame(sample->chain, 1, outer), 4);

	dump = &sample->chain[1 + sample->chain[0]];
	for (int i = 1; i <= dump[0] / 8; i++)
		returns |= dump[i] == sample->chain[4];
	EXPECT_TRUE(returns);
}

TEST_F(sleeping, 32bit_task_is_walked_in_its_own_word_size)
{
	struct sample *sample = NULL;
	pid_t child;

	if (!sibling("caller32"))
		SKIP(return, "only x86 builds a 32-bit program");

	child = fork_child();
	if (!child) {
		child_ready();
		dup2(wake_pipe[0], STDIN_FILENO);
		execl(sibling("caller32"), "caller32", "read under 10 frames", NULL);
	}
	while (!sample || find_kernel_frame(sample->chain, 1, PIPE_READ) < 0)
		sample = snapshot(self->everybody, child, 0);

	/* The IP, the ten, and main()'s. */
	EXPECT_GE(frames_after(sample->chain, PERF_CONTEXT_USER), 12);
	EXPECT_LE(frames_after(sample->chain, PERF_CONTEXT_USER), 14);
}

FIXTURE(permission) {
	int yama, kptr_restrict;
};

FIXTURE_VARIANT(permission) {
	/* EPERM stands for a task that is skipped. */
	int result;
	uint64_t caps;
	bool kernel, of_root, descendant, undumpable;
	int yama, kptr_restrict;
};

FIXTURE_VARIANT_ADD(permission, own_user_frames) {
	0
};

FIXTURE_VARIANT_ADD(permission, anothers_user_frames) {
	EPERM, .of_root = true
};

FIXTURE_VARIANT_ADD(permission, perfmon_is_not_ptrace) {
	EPERM, CAP(PERFMON), .of_root = true
};

FIXTURE_VARIANT_ADD(permission, ptrace) {
	0, CAP(SYS_PTRACE), .of_root = true
};

FIXTURE_VARIANT_ADD(permission, own_undumpable) {
	EPERM, .undumpable = true
};

FIXTURE_VARIANT_ADD(permission, yama_1_stranger) {
	EPERM, .yama = 1
};

FIXTURE_VARIANT_ADD(permission, yama_1_descendant) {
	0, .yama = 1, .descendant = true
};

FIXTURE_VARIANT_ADD(permission, yama_2_descendant) {
	EPERM, .yama = 2, .descendant = true
};

FIXTURE_VARIANT_ADD(permission, kernel_without_admin) {
	EACCES, CAP(PERFMON) | CAP(SYS_PTRACE), .kernel = true
};

FIXTURE_VARIANT_ADD(permission, kernel_with_admin) {
	0, CAP(SYS_ADMIN), .kernel = true
};

FIXTURE_VARIANT_ADD(permission, kernel_without_ptrace) {
	EPERM, CAP(SYS_ADMIN), .kernel = true, .of_root = true
};

FIXTURE_VARIANT_ADD(permission, kernel_under_yama) {
	EPERM, CAP(SYS_ADMIN), .kernel = true, .yama = 1
};

FIXTURE_VARIANT_ADD(permission, kernel_kptr_restrict_2) {
	EACCES, CAP(SYS_ADMIN), .kernel = true, .kptr_restrict = 2
};

FIXTURE_SETUP(permission)
{
	if (obstacle() || access(YAMA, F_OK))
		SKIP(return, "%s", obstacle() ?: "needs Yama");

	self->yama = read_number(YAMA);
	self->kptr_restrict = read_number(KPTR_RESTRICT);
	write_number(YAMA, variant->yama);
	write_number(KPTR_RESTRICT, variant->kptr_restrict);
}

FIXTURE_TEARDOWN(permission)
{
	write_number(YAMA, self->yama);
	write_number(KPTR_RESTRICT, self->kptr_restrict);
}

static pid_t start_target(bool of_root, bool undumpable)
{
	pid_t child = fork_child();

	if (!child) {
		if (!of_root && !getuid())
			become_nobody(0);
		prctl(PR_SET_DUMPABLE, !undumpable);
		child_ready();
		sleep_for_ever(NULL);
	}
	await_state(child, 'S');
	return child;
}

/* Root opens the event: it is the caller who has to qualify. */
TEST_F(permission, is_no_wider_than_proc_and_ptrace)
{
	struct replay replay = replay_of(PERF_REPLAY_SLEEPING, PERF_REPLAY_BATCH_MAX);
	pid_t target = start_target(variant->of_root, variant->undumpable), caller;
	int err, fd = open_stacks(variant->descendant ? -1 : target, variant->kernel);

	caller = fork();
	if (!caller) {
		become_nobody(variant->caps);
		if (variant->descendant)
			target = start_target(false, false);
		err = replay_finish(&replay, fd);
		/* As in await_sleep(), which this caller may not be allowed to use. */
		for (int tries = 0; !err && !snapshot(fd, target, 0); usleep(1000)) {
			if (replay.skipped && variant->result)
				err = EPERM;
			else if (++tries == 1000)
				err = ENODATA;
		}
		_exit(err);
	}
	EXPECT_EQ(exit_code(caller), variant->result);
}

TEST_HARNESS_MAIN
