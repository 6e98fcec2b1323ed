// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_REPLAY of what names things: stubs, the symbols of a module, cgroups
 * and namespaces.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <sys/stat.h>

#include "../kselftest_harness.h"
#include "replay.h"

#define KPROBE		"replay_names_probe"
#define CGROUP		"/perf-replay-names"
#define MODULE_SYMBOLS	(PERF_REPLAY_SYMBOL | PERF_REPLAY_MODULES)

struct ksymbol {
	struct perf_event_header header;
	uint64_t addr;
	uint32_t len;
	uint16_t type, flags;
	char name[];
};

FIXTURE(names) {
	int fd;
};

FIXTURE_SETUP(names)
{
	if (replay_obstacle())
		SKIP(return, "%s", replay_obstacle());

	self->fd = open_tracker(0, -1, 0);
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN_PARENT(names)
{
	write_text(TRACEFS "/current_tracer", "nop");
	write_text(TRACEFS "/events/kprobes/" KPROBE "/enable", "0");
	write_text(TRACEFS "/kprobe_events", "-:" KPROBE);
	rmdir("/sys/fs/cgroup" CGROUP);
	syscall(__NR_delete_module, "busy_a", 0);
}

static int error_of(int fd, uint32_t flags)
{
	struct replay replay = replay_of(flags, 4096);

	return replay_finish(&replay, fd);
}

static int kallsyms_has(uint64_t addr, const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[1024], wanted[128];
	int found = 0;

	snprintf(wanted, sizeof(wanted), " %s\t", name);
	while (fgets(line, sizeof(line), file))
		found += strstr(line, wanted) && (!addr || strtoull(line, NULL, 16) == addr);
	fclose(file);
	return found;
}

TEST_F(names, stubs_are_those_of_kallsyms)
{
	static const char *const kinds[] = {
		"kprobe_insn_page", "kprobe_optinsn_page", "ftrace_trampoline"
	};
	struct replay replay = replay_of(PERF_REPLAY_STUBS, 72);
	const struct ksymbol *symbol;
	int given = 0, listed = 0;

	if (write_text(TRACEFS "/kprobe_events", "p:" KPROBE " vfs_statx"))
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	/* A probe at the entry of a function may be ftrace's work, and so need no page. */
	ASSERT_EQ(write_text(TRACEFS "/events/kprobes/" KPROBE "/enable", "1"), 0);
	ASSERT_EQ(replay_finish(&replay, self->fd), 0);
	for_each_record(symbol, &replay) {
		ASSERT_EQ(symbol->header.type, PERF_RECORD_KSYMBOL);
		EXPECT_EQ(symbol->type, PERF_RECORD_KSYMBOL_TYPE_OOL);
		EXPECT_EQ(symbol->len, getpagesize());
		EXPECT_EQ(kallsyms_has(symbol->addr, symbol->name), 1);
		given++;
	}

	for (int i = 0; i < ARRAY_SIZE(kinds); i++)
		listed += kallsyms_has(0, kinds[i]);
	if (!listed && !given)
		SKIP(return, "this kernel made no stub for the probe");
	EXPECT_EQ(given, listed);
}

TEST_F(names, module_symbols_are_its_functions)
{
	struct replay whole = replay_of(MODULE_SYMBOLS, 4096), bits = replay_of(MODULE_SYMBOLS, 96);
	struct replay none = whole;
	const struct ksymbol *symbol;
	int spins = 0;

	if (!load_module("busy_a", ""))
		SKIP(return, "needs PERF_TEST_MODULES");

	whole.arg.addr = kernel_symbol("busy_a_spin", NULL);
	bits.arg.addr = whole.arg.addr;
	ASSERT_EQ(replay_finish(&whole, self->fd), 0);
	for_each_record(symbol, &whole) {
		EXPECT_NE(strstr(symbol->name, " [busy_a]"), NULL);
		EXPECT_NE(strcmp(symbol->name, "busy_a_init [busy_a]"), 0);
		if (!strcmp(symbol->name, "busy_a_spin [busy_a]") && ++spins)
			EXPECT_EQ(symbol->addr, bits.arg.addr);
	}
	EXPECT_EQ(spins, 1);

	ASSERT_EQ(replay_finish(&bits, self->fd), 0);
	EXPECT_GT(bits.calls, 1);
	ASSERT_EQ(bits.size, whole.size);
	EXPECT_EQ(memcmp(bits.records, whole.records, whole.size), 0);

	none.arg.addr = kernel_symbol("vfs_read", NULL);
	EXPECT_EQ(replay_finish(&none, self->fd), 0);
	EXPECT_EQ(none.size, 0);
	unload_module("busy_a");
}

TEST_F(names, cgroups_have_the_ids_of_their_folders)
{
	struct replay replay = replay_of(PERF_REPLAY_CGROUPS, 128);
	const struct {
		struct perf_event_header header;
		uint64_t id;
		char path[];
	} *cgroup;
	int roots = 0, made = 0;
	struct stat folder;

	if (mkdir("/sys/fs/cgroup" CGROUP, 0755))
		SKIP(return, "needs the perf_event controller at /sys/fs/cgroup");

	ASSERT_EQ(stat("/sys/fs/cgroup" CGROUP, &folder), 0);
	ASSERT_EQ(replay_finish(&replay, self->fd), 0);
	for_each_record(cgroup, &replay) {
		ASSERT_EQ(cgroup->header.type, PERF_RECORD_CGROUP);
		roots += !strcmp(cgroup->path, "/");
		if (!strcmp(cgroup->path, CGROUP) && ++made)
			EXPECT_EQ(cgroup->id, folder.st_ino);
	}
	EXPECT_EQ(roots, 1);
	EXPECT_EQ(made, 1);
}

TEST_F(names, namespaces_are_those_of_proc)
{
	const struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t nr;
		struct perf_ns_link_info links[];
	} *record;
	struct replay replay;
	struct stat mounts;
	int found = 0;

	ASSERT_EQ(unshare(CLONE_NEWNS), 0);
	ASSERT_EQ(stat("/proc/self/ns/mnt", &mounts), 0);
	replay = replay_all(open_tracker(0, -1, 0), PERF_REPLAY_TASKS | PERF_REPLAY_NAMESPACES);
	for_each_record(record, &replay) {
		if (record->header.type != PERF_RECORD_NAMESPACES)
			continue;

		EXPECT_EQ(record->tid, getpid());
		EXPECT_EQ(record->nr, NR_NAMESPACES);
		EXPECT_EQ(record->links[MNT_NS_INDEX].ino, mounts.st_ino);
		found++;
	}
	EXPECT_EQ(found, 1);
	EXPECT_EQ(error_of(self->fd, PERF_REPLAY_NAMESPACES), EINVAL);
}

TEST_F(names, nobody_gets_none_of_them)
{
	int addresses = read_number(PARANOID) < 2 ? 0 : EACCES;

	become_nobody(0);
	EXPECT_EQ(error_of(self->fd, PERF_REPLAY_STUBS), addresses);
	EXPECT_EQ(error_of(self->fd, MODULE_SYMBOLS), addresses);
	EXPECT_EQ(error_of(self->fd, PERF_REPLAY_CGROUPS), EACCES);
	EXPECT_EQ(error_of(self->fd, PERF_REPLAY_TASKS | PERF_REPLAY_NAMESPACES), EACCES);
}

TEST_HARNESS_MAIN
