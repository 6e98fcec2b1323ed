// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_INJECT: its records, its errors, and who may ask.
 */
#include <signal.h>
#include <linux/perf_inject.h>

#include "helpers.h"

#define HZ_BIT		PERF_INJECT_HZ
#define OFFSET_BIT	PERF_INJECT_RELOCATE_OFFSET
#define BOTH		(HZ_BIT | OFFSET_BIT)
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

struct fact {
	struct perf_record_inject record;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id;
};

static int inject(int fd, uint32_t mask)
{
	return errno_of(ioctl(fd, PERF_EVENT_IOC_INJECT, mask));
}

static struct perf_event_attr with_trailer(int config)
{
	struct perf_event_attr attr = software_event(config);

	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			   PERF_SAMPLE_IDENTIFIER;
	attr.read_format = PERF_FORMAT_LOST;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.disabled = 1;
	return attr;
}

static int open_dummy(pid_t pid, int cpu)
{
	struct perf_event_attr attr = with_trailer(PERF_COUNT_SW_DUMMY);

	return open_event(&attr, pid, cpu);
}

/* Why these tests cannot run here, or NULL. */
static const char *obstacle(void)
{
	if (getuid())
		return "needs root";
	return inject(open_dummy(0, -1), 0) == ENOTTY ? "needs CONFIG_PERF_EVENTS_INJECT" : NULL;
}

FIXTURE(inject) {
	struct ring ring;
	int fd;
};

FIXTURE_SETUP(inject)
{
	if (obstacle())
		SKIP(return, "%s", obstacle());

	self->fd = open_dummy(0, 0);
	ring_map(&self->ring, self->fd, 1);
}

FIXTURE_TEARDOWN(inject)
{
}

TEST_F(inject, writes_one_record_per_bit_lowest_first)
{
	uint64_t id, before = now(CLOCK_MONOTONIC);
	struct timespec tick;
	struct fact *fact;

	ASSERT_EQ(ioctl(self->fd, PERF_EVENT_IOC_ID, &id), 0);
	ASSERT_EQ(inject(self->fd, BOTH), 0);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);

	for (uint32_t bit = HZ_BIT; bit <= OFFSET_BIT; bit <<= 1) {
		fact = ring_next(&self->ring);
		ASSERT_NE(fact, NULL);
		EXPECT_EQ(fact->record.header.type, 48);
		EXPECT_EQ(fact->record.header.misc, 0);
		EXPECT_EQ(fact->record.header.size, sizeof(*fact));
		EXPECT_EQ(fact->record.id, bit);
		EXPECT_EQ(fact->record.reserved | fact->reserved | fact->cpu, 0);
		EXPECT_EQ(fact->pid, getpid());
		EXPECT_EQ(fact->id, id);
		EXPECT_GE(fact->time, before);
		EXPECT_LE(fact->time, now(CLOCK_MONOTONIC));
		if (bit == HZ_BIT)
			EXPECT_EQ(fact->record.value, (1000 * MSEC + 1000) / tick.tv_nsec);
	}
	EXPECT_EQ(ring_next(&self->ring), NULL);
}

TEST_F(inject, empty_mask_and_unknown_bits_are_einval)
{
	EXPECT_EQ(inject(self->fd, 0), EINVAL);
	for (int bit = 3; bit < 32; bit++)
		EXPECT_EQ(inject(self->fd, HZ_BIT | 1U << bit), EINVAL);
	EXPECT_EQ(ring_next(&self->ring), NULL);
}

TEST_F(inject, no_ring_or_no_data_pages_is_enobufs)
{
	int fd = open_dummy(0, -1);

	EXPECT_EQ(inject(fd, HZ_BIT), ENOBUFS);
	ring_map(&self->ring, fd, 0);
	EXPECT_EQ(inject(fd, HZ_BIT), ENOBUFS);
}

TEST_F(inject, full_ring_is_enospc_with_nothing_written_or_lost)
{
	struct perf_event_header *record;
	uint64_t head;

	/* Leave room for one record, but not for two. */
	while (self->ring.page->data_head + 2 * sizeof(struct fact) < self->ring.size)
		ASSERT_EQ(inject(self->fd, HZ_BIT), 0);

	head = self->ring.page->data_head;
	EXPECT_EQ(inject(self->fd, BOTH), ENOSPC);
	EXPECT_EQ(self->ring.page->data_head, head);
	EXPECT_EQ(read_event(self->fd, 1), 0);

	EXPECT_EQ(inject(self->fd, HZ_BIT), 0);
	while ((record = ring_next(&self->ring)))
		EXPECT_EQ(record->type, PERF_RECORD_INJECT);
}

TEST_F(inject, paused_ring_is_ebusy_with_nothing_lost)
{
	ASSERT_EQ(ioctl(self->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1), 0);
	EXPECT_EQ(inject(self->fd, HZ_BIT), EBUSY);
	EXPECT_EQ(read_event(self->fd, 1), 0);
	ASSERT_EQ(ioctl(self->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0), 0);
	EXPECT_EQ(inject(self->fd, HZ_BIT), 0);
}

TEST_F(inject, offline_cpu_is_enxio)
{
	int fd;

	if (read_number(CPU1_ONLINE) != 1)
		SKIP(return, "needs a CPU 1 that can go offline");

	fd = open_dummy(-1, 1);
	ring_map(&self->ring, fd, 1);
	write_number(CPU1_ONLINE, 0);
	EXPECT_EQ(inject(fd, HZ_BIT), ENXIO);
	write_number(CPU1_ONLINE, 1);
	EXPECT_EQ(inject(fd, HZ_BIT), 0);
}

TEST_F(inject, task_ring_is_eopnotsupp_unless_it_is_the_callers)
{
	int own = open_dummy(0, -1), other = open_dummy(getppid(), -1);

	ring_map(&self->ring, other, 1);
	EXPECT_EQ(inject(other, HZ_BIT), EOPNOTSUPP);
	ring_map(&self->ring, own, 1);
	EXPECT_EQ(inject(own, HZ_BIT), 0);
}

TEST_F(inject, backward_ring_gets_whole_records)
{
	struct perf_event_attr attr = with_trailer(PERF_COUNT_SW_DUMMY);
	struct fact *facts;
	int fd;

	attr.write_backward = 1;
	fd = open_event(&attr, 0, -1);
	ring_map(&self->ring, fd, 1);
	ASSERT_EQ(inject(fd, BOTH), 0);

	ASSERT_EQ(self->ring.page->data_head, -2 * (int64_t)sizeof(*facts));
	facts = (void *)self->ring.page + getpagesize() + self->ring.size - 2 * sizeof(*facts);
	EXPECT_EQ(facts[0].record.id, HZ_BIT);
	EXPECT_EQ(facts[1].record.id, OFFSET_BIT);
}

TEST_F(inject, a_32bit_caller_gets_the_same_facts)
{
	struct fact native[2], *fact;

	if (!sibling("caller32"))
		SKIP(return, "needs caller32, which is built for x86_64 only");

	ASSERT_EQ(inject(self->fd, BOTH), 0);
	for (int i = 0; i < 2; i++)
		native[i] = *(struct fact *)ring_next(&self->ring);

	ASSERT_EQ(call_from_32bit(self->fd, "inject"), 0);
	for (int i = 0; i < 2; i++) {
		fact = ring_next(&self->ring);
		ASSERT_NE(fact, NULL);
		EXPECT_EQ(memcmp(&fact->record, &native[i].record, sizeof(fact->record)), 0);
	}
}

TEST_F(inject, no_record_is_torn_by_samples_on_another_cpu)
{
	struct perf_event_attr attr = with_trailer(PERF_COUNT_SW_PAGE_FAULTS);
	int fd, asked = 0, facts = 0, samples = 0;
	uint64_t id, *words;
	pid_t child;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");

	child = fork();
	if (!child) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (run_on(1); ; madvise(page, 1, MADV_DONTNEED))
			*page = 1;
	}

	run_on(0);
	attr.sample_period = 1;
	attr.disabled = 0;
	fd = open_event(&attr, child, 1);
	ring_map(&self->ring, fd, 64);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_ID, &id), 0);

	while (asked < 1000 || samples < 1000) {
		int err = inject(fd, BOTH);

		ASSERT_TRUE(!err || err == ENOSPC);
		asked += !err;
		while ((words = ring_next(&self->ring))) {
			struct fact *fact = (void *)words;

			if (fact->record.header.type == PERF_RECORD_SAMPLE) {
				ASSERT_EQ(fact->record.header.size, 5 * sizeof(*words));
				ASSERT_EQ(words[1], id);
				samples++;
			} else if (fact->record.header.type != PERF_RECORD_LOST) {
				ASSERT_EQ(fact->record.header.size, sizeof(*fact));
				ASSERT_EQ(fact->record.id, facts++ % 2 ? OFFSET_BIT : HZ_BIT);
				/* The caller's pid, not that of the task it interrupted. */
				ASSERT_EQ(fact->pid, getpid());
				ASSERT_EQ(fact->cpu, 1);
				ASSERT_EQ(fact->id, id);
			}
		}
	}
	EXPECT_EQ(facts, 2 * asked);
}

FIXTURE(permission) {
	struct ring ring;
	int paranoid, kptr_restrict;
};

FIXTURE_VARIANT(permission) {
	uint64_t caps;
	int paranoid, kptr_restrict, err;
};

FIXTURE_VARIANT_ADD(permission, user_by_default) {
	0, 2, 0, EACCES
};

FIXTURE_VARIANT_ADD(permission, user_who_can_read_kallsyms) {
	0, 1, 0, 0
};

FIXTURE_VARIANT_ADD(permission, user_under_kptr_restrict_1) {
	0, -1, 1, EACCES
};

FIXTURE_VARIANT_ADD(permission, syslog_alone) {
	CAP(SYSLOG), 2, 0, EACCES
};

FIXTURE_VARIANT_ADD(permission, syslog_who_may_profile) {
	CAP(SYSLOG), 1, 1, 0
};

FIXTURE_VARIANT_ADD(permission, perfmon) {
	CAP(PERFMON), 2, 1, 0
};

FIXTURE_VARIANT_ADD(permission, sys_admin) {
	CAP(SYS_ADMIN), 2, 1, 0
};

FIXTURE_VARIANT_ADD(permission, anyone_under_kptr_restrict_2) {
	CAP(PERFMON) | CAP(SYSLOG) | CAP(SYS_ADMIN), -1, 2, EACCES
};

FIXTURE_SETUP(permission)
{
	if (obstacle())
		SKIP(return, "%s", obstacle());

	self->paranoid = read_number(PARANOID);
	self->kptr_restrict = read_number(KPTR_RESTRICT);
	write_number(PARANOID, variant->paranoid);
	write_number(KPTR_RESTRICT, variant->kptr_restrict);
}

FIXTURE_TEARDOWN(permission)
{
	write_number(PARANOID, self->paranoid);
	write_number(KPTR_RESTRICT, self->kptr_restrict);
}

/* Root opens the event: it is the caller who has to qualify. */
TEST_F(permission, guards_the_offset_but_not_hz)
{
	int fd = open_dummy(0, 0), records = 0;
	pid_t child;

	ring_map(&self->ring, fd, 1);
	child = fork();
	if (!child) {
		become_nobody(variant->caps);
		_exit(inject(fd, HZ_BIT) ? 255 : inject(fd, BOTH));
	}
	EXPECT_EQ(exit_code(child), variant->err);

	while (ring_next(&self->ring))
		records++;
	EXPECT_EQ(records, variant->err ? 1 : 3);
}

TEST_F(inject, root_of_a_user_namespace_is_refused)
{
	pid_t child;

	if (read_number(PARANOID) < 2)
		SKIP(return, "needs perf_event_paranoid of 2 or more");

	child = fork();
	if (!child)
		_exit(unshare(CLONE_NEWUSER) ? KSFT_SKIP : inject(self->fd, OFFSET_BIT));

	child = exit_code(child);
	if (child == KSFT_SKIP)
		SKIP(return, "needs user namespaces");
	EXPECT_EQ(child, EACCES);
}

TEST_HARNESS_MAIN
