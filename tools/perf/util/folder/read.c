// SPDX-License-Identifier: GPL-2.0
/*
 * Reading one recording after another in one session.
 *
 * The command sees the events of the first throughout. Each file describes its own tasks,
 * so those are forgotten in between. But the programs and the kernel are kept for as long as
 * the boot is the same, since loading their symbols is most of the work for one file.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "folder.h"
#include "util/bad-recordings/report.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/names/file-note.h"
#include "util/periodic.h"
#include "util/session.h"
#include "util/sort.h"
#include "util/tool.h"
#include "ui/ui.h"

#define PROGRESS_MS	500

/* The base complains of a file that has no end. NULL ends the silence. */
void folder__hush(struct folder *folder, const struct folder_member *member)
{
	bool hush = member && member->open_ended;

	if (hush && !folder->hushed)
		folder->verbose = verbose;
	if (hush || folder->hushed)
		verbose = hush ? -1 : folder->verbose;
	folder->hushed = hush;
	damage__excuse(hush);
}

static int forget_machine(struct perf_session *session, bool same_boot)
{
	struct machine *machine = &session->machines.host;
	struct machine old = *machine;
	int err = 0;

	machine__delete_threads(machine);
	machine->noted_from = 0;
	machine->notes_are_whole = false;
	if (!same_boot) {
		machine__retire_file_notes(machine, &session->folder->retired);
		machine__exit(machine);
		err = machine__init(machine, "", HOST_KERNEL_ID);
		machine->machines = old.machines;
		machine->env = old.env;
		machine->id_hdr_size = old.id_hdr_size;
		machine->comm_exec = old.comm_exec;
		machine->single_address_space = old.single_address_space;
	}

	return err;
}

static bool is_in_kernel(const struct hist_entry *entry)
{
	return entry->ms.sym && entry->ms.map && dso__kernel(map__dso(entry->ms.map));
}

static int64_t compare_across_boots(struct hist_entry *left, struct hist_entry *right)
{
	if (!is_in_kernel(left) || !is_in_kernel(right))
		return is_in_kernel(left) - is_in_kernel(right) ?: sort_sym.se_cmp(left, right);

	return sort_dso.se_cmp(left, right) ?: sort_sym.se_sort(left, right);
}

/* A report tells symbols apart by their addresses, and each boot moves the kernel's. */
void folder__join_boots(const struct folder *folder)
{
	for (size_t i = 1; i < folder->nr && !sort_sym.se_collapse; i++) {
		if (folder->members[i].boot == folder->members[0].boot)
			continue;

		sort_sym.se_collapse = compare_across_boots;
		perf_hpp_list.need_collapse = 1;
	}
}

static int take_ids(struct evlist *evlist, struct evlist *from)
{
	struct evsel *evsel, *other = evlist__first(from);

	if (evlist__nr_entries(evlist) != evlist__nr_entries(from))
		return -EINVAL;

	perf_evlist__reset_id_hash(evlist__core(evlist));
	evlist__for_each_entry(evlist, evsel) {
		perf_evsel__free_id(&evsel->core);
		if (perf_evsel__alloc_id(&evsel->core, 1, other->core.ids))
			return -ENOMEM;

		for (u32 i = 0; i < other->core.ids; i++)
			perf_evlist__id_add(evlist__core(evlist), &evsel->core, 0, i,
					    other->core.id[i]);
		other = evsel__next(other);
	}

	return 0;
}

/* The events of the first file point to its formats of tracepoints, so those stay. */
static int read_all_but_formats(struct perf_session *session)
{
#ifdef HAVE_LIBTRACEEVENT
	struct trace_event formats = session->tevent;
	int err;

	memset(&session->tevent, 0, sizeof(formats));
	err = perf_session__read_header(session);
	trace_event__cleanup(&session->tevent);
	session->tevent = formats;
	return err;
#else
	return perf_session__read_header(session);
#endif
}

/* Its build ids and its notes go to the machine. Of the rest, only what reading needs is kept. */
static int read_header(struct perf_session *session)
{
	struct perf_header *header = &session->header, first = *header;
	struct evlist *evlist = session->evlist;
	int err;

	memset(header, 0, sizeof(*header));
	perf_env__init(&header->env);
	err = read_all_but_formats(session) ?: take_ids(evlist, session->evlist);

	first.data_offset = header->data_offset;
	first.data_size = header->data_size;
	first.feat_offset = header->feat_offset;
	first.env.clock = header->env.clock;
	first.env.comp_mmap_len = max(first.env.comp_mmap_len, header->env.comp_mmap_len);
	if (session->evlist)
		evlist__put(session->evlist);
	perf_env__exit(&header->env);

	*header = first;
	session->evlist = evlist;
	return err;
}

/* The header's clock says when the file ended, and perf inject has yet to write it. */
static int read_records(struct perf_session *session,
			int (*read_file)(struct perf_session *session))
{
	struct perf_env *env = &session->header.env;
	typeof(env->clock) at_end = env->clock;
	int err = read_file(session);

	if (at_end.tod_ns)
		env->clock = at_end;
	return err;
}

static int read_member(struct perf_session *session, int (*read_file)(struct perf_session *session))
{
	struct folder *folder = session->folder;
	const struct folder_member *member = &folder->members[folder->current];
	struct perf_data *first = session->data, data = {
		.path	= folder_member__name(member),
		.mode	= PERF_DATA_MODE_READ,
		.force	= first->force,
	};
	int err;

	/* The recorder may have deleted it since, as the oldest. */
	if (access(data.path, F_OK) || perf_data__open(&data)) {
		folder__skip(member->path, "it is gone");
		return 0;
	}

	folder->same_boot = member->boot && member->boot == folder->boot;
	folder->nr_boots += !folder->same_boot;
	folder->boot = member->boot;
	folder__find_programs(member->path, first->force);
	session->anchors.nr = 0;
	session->anchors.current = 0;
	zstd_fini(&session->zstd_data);
	zstd_init(&session->zstd_data, 0);

	session->data = &data;
	err = forget_machine(session, folder->same_boot);
	folder__hush(folder, member);
	if (!err && read_header(session)) {
		folder__hush(folder, NULL);
		folder__skip(member->path, "its header is damaged");
	} else if (!err) {
		folder__hush(folder, NULL);
		damage__excuse(member->open_ended);
		err = read_file(session);
	}

	session->data = first;
	perf_data__close(&data);
	return err;
}

static void show_progress(const struct folder *folder, struct periodic *tick, bool *shown)
{
	bool last = folder->current == folder->nr;

	if (use_browser > 0 || verbose < 0 || !isatty(STDERR_FILENO) ||
	    (last ? !*shown : !periodic__due(tick)))
		return;

	/* The line is cleared at the end. */
	if (last)
		fprintf(stderr, "\r%40s\r", "");
	else
		fprintf(stderr, "\rReading file %zu of %zu", folder->current + 1, folder->nr);
	*shown = true;
}

/* Calls @read_file for each recording, or once if the session is of no folder's. */
int folder__read(struct perf_session *session, int (*read_file)(struct perf_session *session))
{
	struct perf_tool *tool = (struct perf_tool *)session->tool;
	struct periodic tick = { .interval_ms = PROGRESS_MS };
	struct folder *folder = session->folder;
	bool no_warn = tool->no_warn, shown = false;
	struct perf_tool deaf;
	int err = 0;

	if (!folder || !folder->nr)
		return read_records(session, read_file) ?: folder__explain_filters(session);

	perf_tool__init(&deaf, false);
	periodic__due(&tick);
	folder->boot = folder->members[0].boot;
	for (folder->current = 0; !err && folder->current < folder->nr && !session_done();) {
		const struct folder_member *member = &folder->members[folder->current];

		/* The counts of what was lost add up, and so are told once. */
		tool->no_warn = no_warn || folder->current + 1 < folder->nr;
		damage__excuse(member->open_ended);
		if (!folder->current || !folder_member__overlaps(member, member - 1))
			folder->last_sample = 0;
		folder->dumped = folder->last_sample;
		err = folder->current ? read_member(session, read_file) : read_file(session);
		folder__hush(folder, NULL);
		if (err && err != -ENOMEM && folder->nr > 1) {
			if (!member->open_ended)
				folder__skip(member->path, "the rest of it cannot be read");
			err = 0;
		}

		/* perf script complains of a second one. */
		tool->thread_map = deaf.thread_map;
		tool->cpu_map = deaf.cpu_map;
		folder->current++;
		show_progress(folder, &tick, &shown);
	}

	tool->no_warn = no_warn;
	return err ?: folder__explain_filters(session);
}
