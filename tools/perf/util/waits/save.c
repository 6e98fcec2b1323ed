// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a snapshot as a recording. Beside its own records, it has the samples and
 * maps that perf record --sleeping-stacks would have written, for every other reader.
 */
#include <errno.h>
#include <string.h>
#include <linux/err.h>
#include <linux/perf_replay.h>

#include "live.h"
#include "records.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/inject/query.h"
#include "util/map.h"
#include "util/replay/module-maps.h"
#include "util/namespaces.h"
#include "util/replay/code-writer.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/tool.h"

struct saver {
	struct perf_tool tool;
	struct perf_session *session;
	struct waits_live *live;
};

static int write_records(const struct perf_tool *tool, void *records, size_t size)
{
	struct perf_session *session = container_of(tool, struct saver, tool)->session;

	if (size && perf_data__write(session->data, records, size) < 0)
		return -errno;

	session->header.data_size += size;
	return 0;
}

static int write_record(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	return write_records(tool, event, event->header.size);
}

static int write_kernel(struct saver *saver)
{
	struct machine *machine = &saver->session->machines.host;
	struct code_writer code = {
		.session	= saver->session,
		.evlist		= saver->live->evlist,
		.out		= { &saver->tool, machine, write_record, write_records },
	};
	int err;

	machine__ask_for_facts(machine);
	err = perf_event__synthesize_facts(&saver->tool, write_record, machine);
	if (err || saver->live->evsel->core.attr.exclude_kernel)
		return err;

	err = code_writer__open(&code) ?: code_writer__replay(&code);
	code_writer__close(&code);
	machine__replay_modules(machine, saver->live->evlist);
	if (machine__kernel_map(machine))
		map__mark_hit(machine__kernel_map(machine));
	return err;
}

static bool is_for_readers(union perf_event *event, void *data __maybe_unused)
{
	return event->header.type != PERF_RECORD_SKIPPED;
}

static int write_sample(struct saver *saver, union perf_event *sample)
{
	size_t chain = sizeof(sample->header) +
		       __evsel__sample_size(saver->live->evsel->core.attr.sample_type);

	machine__mark_module_callers_hit(&saver->session->machines.host, (void *)sample + chain);
	return write_records(&saver->tool, sample, sample->header.size);
}

static int write_tasks(struct saver *saver)
{
	struct waits_live *live = saver->live;
	struct waits_thread *thread;
	struct waits_batch *batch;
	int err = 0;

	/* Names point into the batches, so those are filtered as copies. */
	waits_array__for_each(&live->batches, batch) {
		void *copy = memcpy(waits__room(live->waits, PERF_REPLAY_BATCH_MAX), batch->records,
				    batch->size);

		err = err ?: write_records(&saver->tool, copy,
					   replay__filter(copy, batch->size, is_for_readers, NULL));
	}

	waits_array__for_each(&live->waits->threads, thread) {
		if (thread->sample)
			err = err ?: write_sample(saver, thread->sample);
	}

	return err;
}

/* Only the files that were opened: another may be on a mount that does not answer. */
static void mark_images_hit(struct saver *saver)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&saver->live->images), entry, bucket) {
		struct waits_image *image = entry->pvalue;
		struct dso *seen = image->map ? map__dso(image->map) : NULL, *dso;

		if (!seen || !image->path || !dso__has_build_id(seen))
			continue;

		dso = machine__findnew_dso_id(&saver->session->machines.host,
					      image->mmap->filename, dso__id(seen));
		if (!dso)
			continue;

		dso__set_build_id(dso, dso__bid(seen));
		dso__set_nsinfo(dso, nsinfo__get(dso__nsinfo(seen)));
		dso__set_hit(dso);
		dso__put(dso);
	}
}

static int write_session(struct saver *saver)
{
	static const int features[] = {
		HEADER_BUILD_ID, HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION, HEADER_ARCH,
		HEADER_NRCPUS, HEADER_CPUDESC, HEADER_TOTAL_MEM, HEADER_CMDLINE, HEADER_EVENT_DESC,
	};
	struct perf_session *session = saver->session;
	struct evlist *evlist = saver->live->evlist;
	int fd = perf_data__fd(session->data);

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		perf_header__set_feat(&session->header, features[i]);

	session->evlist = evlist;
	perf_session__set_id_hdr_size(session);
	mark_images_hit(saver);
	return perf_session__write_header(session, evlist, fd, false) ?:
	       write_kernel(saver) ?:
	       write_tasks(saver) ?:
	       waits__synthesize(saver->live->waits, &saver->tool, write_record) ?:
	       perf_session__write_header(session, evlist, fd, true);
}

int waits_live__save(struct waits_live *live, const char *path)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_WRITE };
	struct saver saver = { .live = live };
	int err;

	replay_kernel_maps = true;
	perf_tool__init(&saver.tool, /*ordered_events=*/false);
	saver.session = perf_session__new(&data, &saver.tool);
	if (IS_ERR(saver.session))
		return PTR_ERR(saver.session);

	err = write_session(&saver);
	if (err)
		pr_err("Cannot write %s: %s\n", path, strerror(err == -1 ? errno : -err));

	saver.session->evlist = NULL;
	perf_session__delete(saver.session);
	return err;
}
