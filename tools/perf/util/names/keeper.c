// SPDX-License-Identifier: GPL-2.0
/*
 * The keeper has a worker look at each file at its first sample, and again at the first
 * sample after each new mapping of it. It writes a note whenever the answer is news.
 *
 * It holds nothing open. A process pins the files that it maps anyway, and once it has
 * ended, a deploy or an unmount is to go as it would without perf.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <linux/string.h>

#include "keeper.h"
#include "util/proc-pid.h"
#include "util/build-id.h"
#include "util/config.h"
#include "util/data.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/printable.h"
#include "util/replay/replay.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/util.h"
#include "util/vdso.h"

#define MAX_TICKS_APART	10
#define SWEEP_TICKS	50
#define MAX_WARNINGS	3
/* Of what spaces.c puts aside, between two ticks. */
#define MAX_NEWS	SZ_64K
/* A file that has killed this many workers in a row is left alone at the end. */
#define MAX_DEATHS	3

/* @all takes every file that is mapped, for a recording whose samples cannot be followed. */
int keeper__start(struct keeper *keeper, struct perf_session *session, bool all,
		  perf_event__handler_t write)
{
	struct look_setup *setup = &keeper->workers.setup;

	setup->room = mmap(NULL, sizeof(*setup->room), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (setup->room == MAP_FAILED)
		return -errno;

	setup->attr = evlist__first(session->evlist)->core.attr;
	setup->started = clock__ns(CLOCK_REALTIME);
	keeper->on = true;
	keeper->pid = getpid();
	keeper->write = write;
	keeper->workers.session = session;
	keeper->tick.interval_ms = KEEPER_TICK_MS;
	/* The first tick is not at once, so a short recording does no more than it must. */
	periodic__due(&keeper->tick);

	pthread_mutex_init(&keeper->lock, NULL);
	spaces__init(&keeper->spaces, session->evlist, all);
	keeper__init_files(keeper);
	INIT_LIST_HEAD(&keeper->waiting);
	INIT_LIST_HEAD(&keeper->jits);
	keeper->notes = (struct strbuf)STRBUF_INIT;
	keeper->earlier_notes = keeper->notes;
	keeper__next_span(keeper, true);
	return 0;
}

/* For each record that spaces__need(), from any thread. */
void keeper__hear(struct keeper *keeper, union perf_event *event, bool live)
{
	pthread_mutex_lock(&keeper->lock);
	spaces__hear(&keeper->spaces, event, live);
	pthread_mutex_unlock(&keeper->lock);
}

static void write_record(struct keeper *keeper, union file_note_record *record)
{
	keeper->err = keeper->err ?:
		      keeper->write(keeper->workers.session->tool, (void *)record, NULL, NULL);
}

static void write_note(struct keeper *keeper, const char *path, const struct dso_id *id,
		       const struct file_version *version)
{
	union file_note_record record;

	file_note_record__init(&record, path, id, version);
	write_record(keeper, &record);
	keeper->err = keeper->err ?: strbuf_add(&keeper->notes, &record, record.entry.header.size);

	/* A pipe has no table to give other readers the build id. */
	if (version->bid.size && perf_data__is_pipe(keeper->workers.session->data)) {
		build_id_record__init(&record, PERF_RECORD_MISC_USER, &version->bid, path);
		write_record(keeper, &record);
	}
}

static void note(struct keeper *keeper, struct kept_file *file, struct file_version version,
		 u64 since)
{
	char deleted[PATH_MAX];

	version.since = since;
	file->noted = version;
	file->noted_in = keeper->span;
	scnprintf(deleted, sizeof(deleted), "%s" DELETED, file->path);
	if (file->named[false] || file->jit)
		write_note(keeper, file->path, &file->id, &version);
	if (file->named[true])
		write_note(keeper, deleted, &file->id, &version);
}

/* For a look that has told nothing. */
static void doubt_again(struct kept_file *file)
{
	struct doubt *doubt = &file->doubt, *asked = &file->asked;

	if (!doubt->pids[LAST_HIT]) {
		memcpy(doubt->pids, asked->pids, sizeof(doubt->pids));
		doubt->address = asked->address;
	}
	if (asked->first_hit) {
		doubt->first_hit = asked->first_hit;
		doubt->pids[FIRST_HIT] = asked->pids[FIRST_HIT];
	}
	if (asked->mapped) {
		keeper__mapped(file, asked->first_map);
		keeper__mapped(file, asked->last_map);
	}
}

/* The mappings since the last look get no names, unless a later look does better. */
static void give_up(struct keeper *keeper, struct kept_file *file, enum file_fate fate)
{
	if (file->doubt.mapped && file->doubt.first_hit && !file->jit && !file->memfd &&
	    file->noted.fate < FILE_NOT_COPIED)
		note(keeper, file, (struct file_version){ .fate = fate }, file->doubt.first_map);
}

static bool same_contents(const struct file_version *a, const struct file_version *b)
{
	return a->size == b->size && build_id__same(&a->digest, &b->digest) &&
	       build_id__same(&a->bid, &b->bid);
}

/* The times of a file come from a clock that is up to two ticks behind, or more if one is late. */
static u64 coarse_ns(void)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return max_t(u64, tick.tv_nsec * 5 / 2, 10 * NSEC_PER_MSEC);
}

static void take_program(struct keeper *keeper, struct kept_file *file, struct sight *sight)
{
	const struct doubt *asked = &file->asked;
	s64 since = asked->mapped ? asked->first_map : file->noted.since;
	bool same = same_contents(&sight->is, &file->noted);

	/* Something other than a write has moved its ctime. */
	if (same && sight->mtime == file->sight.mtime)
		sight->changed = min(sight->changed, file->sight.changed);
	file->sight = *sight;

	/* It is no program now, but it may have been one, and an earlier note must not name it. */
	if (!sight->is.fate) {
		if (asked->mapped && !file->memfd && file->noted.fate < FILE_NOT_COPIED &&
		    (file->noted.fate || sight->changed > since))
			note(keeper, file, (struct file_version){ .fate = FILE_REWRITTEN }, since);
		return;
	}

	/* What ran before the file last changed may have been anything. */
	if (sight->changed > since && (asked->mapped || !same)) {
		since = sight->changed + coarse_ns();
		if ((s64)asked->last_map >= sight->changed)
			since = min_t(s64, since, asked->last_map);
		if (asked->mapped && asked->first_hit && (s64)asked->first_hit < since)
			note(keeper, file, (struct file_version){ .fate = FILE_REWRITTEN },
			     asked->first_map);
	}

	if (!same || sight->is.fate != file->noted.fate)
		note(keeper, file, sight->is, since);
}

static void take_jit_map(struct keeper *keeper, struct kept_file *file, const struct look *look)
{
	const struct sight *sight = &look->sight;
	u64 first_hit = file->unsettled_hit ?: file->asked.first_hit ?: keeper->spaces.now;
	u64 since = file->noted.fate ? file->noted.since + 1 : file->id.ino_generation;
	u64 changed = sight->changed > 0 ? (u64)sight->changed : first_hit;
	struct file_version changing = sight->is;

	file->sight = *sight;
	file->unsettled_hit = sight->unsettled ? first_hit : 0;
	list_del_init(&file->jit_node);
	if (!look->jit_has_ended)
		list_add(&file->jit_node, &keeper->jits);

	if (file->noted.fate && same_contents(&sight->is, &file->noted) &&
	    sight->is.flags == file->noted.flags)
		return;

	/* Only the time of its last change is known, and that only to a tick. */
	if (file->noted.fate)
		since = max(since, sight->at_once ? changed : min(changed, first_hit));
	if (sight->changed > 0 && changed + coarse_ns() > max(since, first_hit)) {
		changing.flags = FILE_IS_CHANGING;
		note(keeper, file, changing, since);
		since = changed + coarse_ns();
	}

	note(keeper, file, sight->is, since);
}

static void warn(struct keeper *keeper, const char *path, int err)
{
	if (++keeper->warnings > MAX_WARNINGS && verbose <= 0)
		return;

	pr_warning("Cannot save %s in %s: %s. It has names only while it stays as it is.\n",
		   printable(path), buildid_dir,
		   err == -EFBIG ? "record.copy-limit is reached" :
		   err == -ETIMEDOUT ? "a file system does not answer" : strerror(-err));
	if (keeper->warnings == MAX_WARNINGS && verbose <= 0)
		pr_warning("-v lists any more such files.\n");
}

static void miss(struct keeper *keeper, struct kept_file *file)
{
	file->due_tick = keeper->ticks + min_t(u64, ++file->misses, MAX_TICKS_APART);
}

static void take_answer(struct workers *workers, struct worker *worker, struct look *look)
{
	struct keeper *keeper = container_of(workers, struct keeper, workers);
	struct kept_file *file;

	if (!look) {
		list_for_each_entry(file, &keeper->waiting, node) {
			if (file->worker != worker)
				continue;

			file->worker = NULL;
			doubt_again(file);
			keeper__want(keeper, file);
			miss(keeper, file);
		}
		return;
	}

	file = look->cookie;
	file->worker = NULL;
	if (!file->wanted)
		list_del_init(&file->node);
	if (look->err && !keeper->workers.setup.no_copies && file->warned_in != keeper->span) {
		file->warned_in = keeper->span;
		warn(keeper, file->path, look->err);
	}

	if (file->jit) {
		take_jit_map(keeper, file, look);
		if (!look->sight.is.digest.size)
			miss(keeper, file);
	} else if (look->sight.is.fate > FILE_NOT_COPIED) {
		doubt_again(file);
		give_up(keeper, file, look->sight.is.fate);
		miss(keeper, file);
	} else {
		take_program(keeper, file, &look->sight);
		file->misses = 0;
	}
}

static void ask(struct keeper *keeper, struct kept_file *file)
{
	struct look look;

	memset(&look, 0, offsetof(struct look, path));
	look.cookie = file;
	look.id = file->id;
	look.jit = file->jit;
	look.address = file->doubt.address;
	look.time = keeper->spaces.now;
	look.sight = file->sight;
	memcpy(look.pids, file->doubt.pids, sizeof(look.pids));
	scnprintf(look.path, sizeof(look.path), "%s", file->path);

	file->worker = workers__give(&keeper->workers, &look);
	file->refused = !file->worker && !workers__are_busy(&keeper->workers);
	if (!file->worker)
		return;

	file->asked = file->doubt;
	file->asked_in = file->wanted_in;
	file->doubt = (struct doubt){};
	file->wanted = false;
}

static void note_others(struct keeper *keeper, u32 flags)
{
	struct file_version others = { FILE_OTHERS, flags, .since = keeper->span_began };

	keeper->announced = keeper->span;
	write_note(keeper, "/", &(struct dso_id){}, &others);
}

/* The lock is held. Unless this is @urgent, a file that was not found waits for its turn. */
static void ask_all(struct keeper *keeper, bool urgent)
{
	struct kept_file *file;

	if (keeper->announced != keeper->span)
		note_others(keeper, 0);

	list_for_each_entry(file, &keeper->waiting, node) {
		if (file->noted.fate && file->noted_in != keeper->span)
			note(keeper, file, file->noted, file->noted.since);
		if (file->wanted && !file->worker &&
		    (urgent ? file->misses < MAX_DEATHS : file->due_tick <= keeper->ticks))
			ask(keeper, file);
	}
}

/* The rings have to be read this often, even if they are nearly empty. */
int keeper__timeout(const struct keeper *keeper, int timeout)
{
	return periodic__timeout(&keeper->tick, timeout);
}

/* After the rings were read. Returns an error in writing. */
int keeper__poll(struct keeper *keeper)
{
	struct kept_file *file;

	if (!keeper->on || (!periodic__due(&keeper->tick) && keeper->spaces.nr_news < MAX_NEWS))
		return keeper->err;

	pthread_mutex_lock(&keeper->lock);
	workers__collect(&keeper->workers, take_answer, 0);
	spaces__catch_up(&keeper->spaces);
	if (!(++keeper->ticks % SWEEP_TICKS) ||
	    hashmap__size(&keeper->spaces.by_pid) > keeper->swept + keeper->swept / 4) {
		keeper->swept = spaces__sweep(&keeper->spaces);
		keeper__forget_files(keeper, false);
	}

	list_for_each_entry(file, &keeper->jits, jit_node) {
		if (!file->worker && process_has_ended(file->jit)) {
			file->due_tick = 0;
			keeper__want(keeper, file);
		}
	}

	ask_all(keeper, false);
	pthread_mutex_unlock(&keeper->lock);
	return keeper->err;
}

/*
 * At the end of a round, a reader takes the samples of the round before. In a pipe, it has to
 * have their notes by then. Returns false if the round is to go on for that reason.
 */
bool keeper__ends_round(struct keeper *keeper)
{
	struct kept_file *file;
	bool ends;

	if (!keeper->on)
		return true;

	pthread_mutex_lock(&keeper->lock);
	if (!list_empty(&keeper->waiting))
		workers__collect(&keeper->workers, take_answer, 0);
	spaces__catch_up(&keeper->spaces);

	ends = keeper->announced || !keeper->round;
	list_for_each_entry(file, &keeper->waiting, node) {
		if (file->worker)
			ends &= file->asked_in == keeper->round || worker__is_stuck(file->worker);
		else if (file->due_tick <= keeper->ticks && !file->refused)
			ends &= file->wanted_in == keeper->round;
	}

	keeper->round += ends;
	pthread_mutex_unlock(&keeper->lock);
	return ends;
}

/* Each span gets the notes of the files that are hit in it. */
void keeper__next_span(struct keeper *keeper, bool new_file)
{
	if (!keeper->on)
		return;

	/* What was put aside is of the old span. */
	spaces__catch_up(&keeper->spaces);
	strbuf_release(&keeper->earlier_notes);
	keeper->earlier_notes = keeper->notes;
	keeper->notes = (struct strbuf)STRBUF_INIT;
	if (new_file)
		strbuf_release(&keeper->earlier_notes);

	keeper->span++;
	keeper->span_began = clock__ns(CLOCK_REALTIME);
	keeper->warnings = 0;
	keeper->workers.setup.room->limit = keeper->workers.setup.copy_limit;
	keeper->workers.setup.room->taken = 0;
}

static void read_notes(struct machine *machine, struct strbuf *notes)
{
	for_each_record(event, (void *)notes->buf, notes->len)
		machine__read_file_note(machine, &event->build_id, event->build_id.filename);
}

/* Every process has it, and it is no file. */
static void add_vdso(struct machine *machine)
{
	struct thread *thread = machine__idle_thread(machine);
	struct dso *vdso = thread ? machine__findnew_vdso(machine, thread) : NULL;

	if (vdso)
		dso__set_hit(vdso);
	dso__put(vdso);
	thread__put(thread);
}

/*
 * At the end of an output file, in the process that finishes it. Waits for the looks that
 * are left, unless they are stuck, and gives the session the notes for the file's header.
 */
int keeper__finish(struct keeper *keeper)
{
	struct perf_session *session = keeper->workers.session;
	struct kept_file *file;

	if (!keeper->on)
		return 0;

	if (keeper->pid != getpid())
		workers__disown(&keeper->workers, take_answer);

	/* The second time is for samples that had found no mapping. */
	spaces__catch_up(&keeper->spaces);
	spaces__catch_up(&keeper->spaces);
	list_for_each_entry(file, &keeper->jits, jit_node) {
		if (file->span == keeper->span || file->noted_in == keeper->span - 1)
			keeper__want(keeper, file);
	}

	list_for_each_entry(file, &keeper->waiting, node)
		file->misses = 0;
	for (ask_all(keeper, true); workers__are_busy(&keeper->workers); ask_all(keeper, true))
		workers__collect(&keeper->workers, take_answer, KEEPER_TICK_MS);

	list_for_each_entry(file, &keeper->waiting, node) {
		if (file->worker)
			doubt_again(file);
		if (file->span != keeper->span || !file->doubt.mapped)
			continue;

		if (!file->worker && keeper->workers.start_error) {
			warn(keeper, file->path, keeper->workers.start_error);
			give_up(keeper, file, FILE_NOT_COPIED);
			continue;
		}

		warn(keeper, file->path, file->worker || !file->misses ? -ETIMEDOUT : -EIO);
		give_up(keeper, file, FILE_STUCK);
	}

	if (!workers__cache_answers(&keeper->workers, take_answer)) {
		pr_warning("Nothing more is saved in %s, which does not answer.\n", buildid_dir);
		disable_buildid_cache();
		/* perf looks there for the kernel's symbols too. */
		set_buildid_dir("/dev/null");
	}

	workers__exit(&keeper->workers);
	note_others(keeper, FILE_IS_FINAL);
	if (!perf_data__is_pipe(session->data)) {
		read_notes(&session->machines.host, &keeper->earlier_notes);
		read_notes(&session->machines.host, &keeper->notes);
		add_vdso(&session->machines.host);
	}

	return keeper->err;
}

void keeper__exit(struct keeper *keeper)
{
	if (!keeper->on)
		return;

	workers__exit(&keeper->workers);
	spaces__exit(&keeper->spaces);
	keeper__forget_files(keeper, true);
	hashmap__clear(&keeper->files);
	strbuf_release(&keeper->notes);
	strbuf_release(&keeper->earlier_notes);
	keeper->on = false;
}
