// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target whose input is a recording. It is read once as any command
 * would read it. ASan cannot see a small overrun inside a mapped file or a
 * pipe's buffer, so then each record is read again from a block of its own size.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/string.h>

#include "overhead/print.h"
#include "data.h"
#include "debug.h"
#include "event.h"
#include "bad-recordings/feature-layout.h"
#include "bad-recordings/record-layout.h"
#include "names/file-note.h"
#include "names/jit-map.h"
#include "session.h"
#include "symbol.h"
#include "overhead/throttle.h"
#include "tool.h"
#include "bad-recordings/newer-perf.h"
#include "blame/blame.h"
#include "cross-arch/swap-back.h"
#include "export/profile.h"
#include "folder/member.h"
#include "time-of-day/parse.h"
#include "waits/records.h"

static struct perf_session *session;
static char path[32];
static int fd;

/* What perf inject and -D do with a parsed record. */
static int swap_back(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	evlist__as_recorded(session->evlist, event, sample);
	return 0;
}

static struct waits_reader reader;

#ifdef BASE_6_12
static int swap_sample_back(const struct perf_tool *tool, union perf_event *event,
			    struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	return swap_back(tool, event, sample, machine);
}

static int read_waits(struct perf_session *from, union perf_event *event)
#else
#define swap_sample_back swap_back

static int read_waits(const struct perf_tool *tool, struct perf_session *from,
		      union perf_event *event)
#endif
{
	return waits_reader__take(&reader, event);
}

/* Whatever is accepted can be swapped to the other order, and is accepted there too. */
static void check_both_orders(const union perf_event *event)
{
	union perf_event *copy = memdup(event, event->header.size);

	if (!perf_event__check(copy, false)) {
		perf_event__swap_back(copy, true);
		perf_event_header__bswap(&copy->header);
		assert(!perf_event__check(copy, true));
	}
	free(copy);
}

static void check_feature(const union perf_event *event)
{
	size_t size = event->header.size - sizeof(event->feat);
	struct perf_header native = { .env.nr_cpus_avail = 2 }, other = native;
	void *copy = memdup(event->feat.data, size);

	other.needs_swap = true;
	if (event->feat.feat_id < HEADER_LAST_FEATURE &&
	    perf_header__swap_back_feature(&native, event->feat.feat_id, copy, size))
		assert(perf_header__feature_fits(&other, event->feat.feat_id, copy, size));
	free(copy);
}

static void read_each_record(const u8 *bytes, size_t size)
{
	bool pipe = perf_data__is_pipe(session->data);
	u64 at = pipe ? sizeof(struct perf_pipe_file_header) : session->header.data_offset;
	struct perf_event_header header;

	for (; at + sizeof(header) <= size; at += header.size) {
		union perf_event *event;

		memcpy(&header, bytes + at, sizeof(header));
		if (session->header.needs_swap)
			perf_event_header__bswap(&header);
		if (header.size < sizeof(header) || header.size > size - at)
			break;

		event = memdup(bytes + at, header.size);
		event->header = header;
		check_both_orders(event);
		if (header.type == PERF_RECORD_HEADER_FEATURE && header.size >= sizeof(event->feat))
			check_feature(event);

		perf_session__process_event(session, event, at, path);
		free(event);
	}
}

/* The input serves as the perf map too, of the JITs that it has notes on and of one more. */
static void read_as_jit_maps(struct machine *machine)
{
	struct dso *dso = machine__findnew_dso(machine, "/tmp/perf-0.map");

	if (!dso__note(dso))
		dso__load_jit_map(dso, path);
	dso__put(dso);

	for (struct file_history *file = machine->histories; file; file = file->next) {
		if (!file->nr || !is_perf_pid_map_name(dso__long_name(file->first)))
			continue;

		dso__load_jit_map(file->first, path);
		for (size_t i = 0; i < file->nr; i++)
			jit_map__show(file, file->notes[i]->is.since);
	}

	machine__fprintf_copies(machine, stdout);
}

static void read_as_perf_waits(void)
{
	struct blame blame;
	struct waits waits;

	waits__init(&waits);
	if (!blame__read(&blame, &waits, path, true) && blame.last_time) {
		blame__explain(&blame);
		blame__print(&blame, true, stdout);
		blame__print_json(&blame, stdout);
	}
	waits__exit(&waits);
}

static void read_as_folder_member(const u8 *bytes, size_t size)
{
	struct profile profile = { .has_labels = true, .has_slices = true, .force = true };
	char *text = strndup((const char *)bytes + size / 2, min_t(size_t, size - size / 2, 48));
	struct folder_member member = { .path = path, .live_fd = -1 };
	struct tod_typed typed;

	folder_member__peek(&member, fd);
	if (tod__parse(text, &typed))
		tod__after(&typed, tod__near(&typed, member.from, member.to));
	free(text);

	if (!profile__read(&profile, path)) {
		profile__write_folded(&profile, stdout);
		profile__write_pprof(&profile, stdout);
		profile__write_flamegraph(&profile, stdout);
	}
	profile__exit(&profile);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	page_size = sysconf(_SC_PAGE_SIZE);
	verbose = -1;
	fd = memfd_create("recording", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return symbol__init(NULL);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	if (ftruncate(fd, 0) || pwrite(fd, bytes, size, 0) != size)
		abort();

	for (int pass = 0; pass < 2; pass++) {
		struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = true };
		struct perf_tool tool;
		struct waits waits;

		perf_tool__init(&tool, /*ordered_events=*/!pass);
		tool.no_warn = true;
		tool.attr = perf_event__process_attr;
		tool.event_update = perf_event__process_event_update;
		tool.build_id = perf_event__process_build_id;
		tool.sample = tool.read = swap_sample_back;
		tool.mmap = tool.mmap2 = tool.comm = tool.fork = tool.exit = swap_back;
		tool.namespaces = tool.cgroup = tool.context_switch = swap_back;
		tool.ksymbol = tool.bpf = tool.text_poke = tool.itrace_start = swap_back;
		tool.waits = read_waits;
		/* With this, a pipe's header is left for the second pass to read. */
		if (pass)
			tool.feature = perf_event__process_feature;

		session = perf_session__new(&data, &tool);
		if (IS_ERR(session))
			break;

		waits__init(&waits);
		reader = (struct waits_reader){ .waits = &waits };
		if (pass)
			read_each_record(bytes, size);
		else
			perf_session__process_events(session);
		if (session->evlist) {
			perf_session__fprintf_overhead(session, pass ? "," : NULL, stdout);
			perf_session__warn_about_throttling(session);
		}
		read_as_jit_maps(&session->machines.host);
		perf_session__delete(session);

		waits__print(&waits, pass, stdout);
		waits__print_json(&waits, stdout);
		waits__exit(&waits);
	}

	read_as_perf_waits();
	read_as_folder_member(bytes, size);
	return 0;
}
