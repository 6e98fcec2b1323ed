// SPDX-License-Identifier: GPL-2.0
/*
 * Notes on mapped files: their form in a recording, and which of them goes with a sample.
 *
 * The table of build ids knows files by their paths, but one path can be several files,
 * and one file can be overwritten. A note says what one inode held from some time on. It
 * is a build-id entry with no cpumode, which other readers pass over.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/string.h>

#include "digest.h"
#include "file-note.h"
#include "jit-map.h"
#include "sources.h"
#include "util/build-id.h"
#include "util/header.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/namespaces.h"
#include "util/printable.h"
#include "util/session.h"

/* Of a device's major number. Those above tell the DSOs of one inode apart. */
#define MAJOR_BITS	12

/* A @generation of 0 is not known, and matches any. */
struct dso_id dso_id__of_inode(u32 maj, u32 min, u64 ino, u64 generation)
{
	struct dso_id id = { .maj = maj, .min = min, .ino = ino, .ino_generation = generation };

	id.mmap2_valid = true;
	id.mmap2_ino_generation_valid = generation;
	return id;
}

void build_id_record__init(union file_note_record *record, u16 cpumode, const struct build_id *bid,
			   const char *name)
{
	struct perf_record_header_build_id *entry = &record->entry;
	size_t length = strnlen(name, PATH_MAX - 2 * sizeof(u64));
	size_t size = PERF_ALIGN(sizeof(*entry) + length + 1, sizeof(u64));

	memset(record, 0, size);
	entry->header.type = PERF_RECORD_HEADER_BUILD_ID;
	entry->header.misc = cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE;
	entry->header.size = size;
	entry->pid = HOST_KERNEL_ID;
	entry->size = bid->size;
	memcpy(entry->data, bid->data, bid->size);
	memcpy((char *)record + sizeof(*entry), name, length);
}

/* A note is text, and so has no byte order. */
void file_note_record__init(union file_note_record *record, const char *path,
			    const struct dso_id *id, const struct file_version *version)
{
	char text[PATH_MAX], digest[SBUILD_ID_SIZE] = "-";

	if (version->digest.size)
		build_id__snprintf(&version->digest, digest, sizeof(digest));

	scnprintf(text, sizeof(text),
		  "%u %u:%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %u %s %s",
		  version->fate, id->maj, id->min, id->ino, version->birth ?: id->ino_generation,
		  version->since, version->size, version->flags, digest, path);
	build_id_record__init(record, PERF_RECORD_MISC_CPUMODE_UNKNOWN, &version->bid, text);
}

/* Returns the path, or NULL. A note need not have the fields between the inode and that. */
static const char *parse(const char *text, struct dso_id *id, struct file_version *version)
{
	int length = 0, more = 0;
	char hex[SBUILD_ID_SIZE] = "";

	if (sscanf(text, "%u %u:%u %" SCNu64 " %" SCNu64 " %n", &version->fate, &id->maj, &id->min,
		   &id->ino, &id->ino_generation, &length) != 5)
		return NULL;
	if (text[length] != '/' &&
	    sscanf(text + length, "%" SCNu64 " %" SCNu64 " %u %40s %n", &version->since,
		   &version->size, &version->flags, hex, &more) != 4)
		return NULL;

	digest__parse(&version->digest, hex);
	if (version->fate == FILE_COPY_ONLY) {
		version->fate = FILE_COPIED;
		version->digest = version->bid;
		version->bid = (struct build_id){};
	}

	text += length + more;
	return version->fate && *text == '/' ? text : NULL;
}

/* Its size is 0 unless @text is that of a note with a digest. */
void file_note__digest(const char *text, struct build_id *digest)
{
	struct file_version version = {};
	struct dso_id id;

	*digest = parse(text, &id, &version) ? version.digest : (struct build_id){};
}

/* A DSO that has been read, or has a build id or a note, cannot become another file. */
static struct dso *dso_for_version(struct machine *machine, struct file_history *history)
{
	struct dso *dso, *first = history->first;
	const struct dso_id *id = dso__id(first);
	struct dso_id apart = dso_id__of_inode(id->maj + ((history->nr + 1) << MAJOR_BITS), id->min,
					       id->ino, id->ino_generation);

	if (is_perf_pid_map_name(dso__long_name(first)) ||
	    (!history->nr && !dso__loaded(first) && !dso__has_build_id(first) &&
	     dso__data(first)->status == DSO_DATA_STATUS_UNKNOWN))
		return dso__get(first);

	dso = machine__findnew_dso_id(machine, dso__long_name(first), &apart);
	if (!dso || !dso__note(dso))
		return dso;

	dso__put(dso);
	return NULL;
}

static int add_note(struct machine *machine, struct file_history *history,
		    const struct file_version *version)
{
	size_t at = file_history__count(history, version->since);
	struct file_note *note, **notes;

	/* The header repeats the notes of the stream. Of two for one time, the better counts. */
	if (at && history->notes[at - 1]->is.since == version->since &&
	    history->notes[at - 1]->is.fate <= version->fate)
		return 0;

	notes = realloc(history->notes, (history->nr + 1) * sizeof(*notes));
	history->notes = notes ?: history->notes;
	note = notes ? malloc(sizeof(*note)) : NULL;
	if (!note)
		return -ENOMEM;

	*note = (struct file_note){ .is = *version, .history = history };
	/* Each run of perf notes a file anew, and one DSO serves while that is the same. */
	if (at && version->digest.size && history->notes[at - 1]->is.fate == version->fate &&
	    build_id__same(&history->notes[at - 1]->is.digest, &version->digest))
		note->dso = dso__get(history->notes[at - 1]->dso);
	else
		note->dso = dso_for_version(machine, history);
	if (!note->dso) {
		free(note);
		return -ENOMEM;
	}

	memmove(notes + at + 1, notes + at, (history->nr++ - at) * sizeof(*notes));
	notes[at] = note;
	dso__set_note(history->first, dso__note(history->first) ?: note);
	dso__set_note(note->dso, dso__note(note->dso) ?: note);
	if (version->bid.size)
		dso__set_build_id(note->dso, &note->is.bid);
	return 0;
}

static struct file_history *history_of(struct machine *machine, struct dso *dso)
{
	struct file_history *history;

	if (dso__note(dso))
		return dso__note(dso)->history;

	history = calloc(1, sizeof(*history));
	if (history) {
		history->first = dso__get(dso);
		history->next = machine->histories;
		machine->histories = history;
	}

	return history;
}

int machine__read_file_note(struct machine *machine,
			    const struct perf_record_header_build_id *entry, const char *text)
{
	struct file_version version = {};
	struct file_history *history;
	struct dso_id id = {};
	const char *path;
	struct dso *dso;

	if (entry->header.misc & PERF_RECORD_MISC_CPUMODE_MASK || entry->size > BUILD_ID_SIZE)
		return -EINVAL;

	build_id__init(&version.bid, entry->data, entry->size);
	path = parse(text, &id, &version);
	if (!path)
		return -EINVAL;

	if (version.fate == FILE_OTHERS) {
		machine->noted_from = machine->noted_from ?: version.since;
		machine->notes_are_whole |= version.flags & FILE_IS_FINAL;
		return 0;
	}

	if (is_perf_pid_map_name(path)) {
		version.birth = id.ino_generation;
		dso = machine__findnew_dso(machine, path);
	} else {
		id = dso_id__of_inode(id.maj, id.min, id.ino, id.ino_generation);
		dso = machine__findnew_dso_id(machine, path, &id);
	}

	history = dso ? history_of(machine, dso) : NULL;
	dso__put(dso);
	return history ? add_note(machine, history, &version) : -ENOMEM;
}

static size_t hash_path(long path, void *ctx __maybe_unused)
{
	return str_hash((char *)path);
}

static bool same_path(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((char *)a, (char *)b);
}

/*
 * Other readers know one build id for each path. As from their own perf, they get the last,
 * whichever have been taken for hit.
 */
void machine__list_latest_builds(struct machine *machine)
{
	struct hashmap_entry *entry;
	struct file_note *note, *other;
	struct hashmap latest;
	size_t bucket;

	hashmap__init(&latest, hash_path, same_path, NULL);
	for (struct file_history *file = machine->histories; file; file = file->next) {
		const char *path = dso__long_name(file->first);

		RC_CHK_ACCESS(file->first)->hit = false;
		for (size_t i = 0; i < file->nr; i++) {
			note = file->notes[i];
			RC_CHK_ACCESS(note->dso)->hit = false;
			if (!hashmap__find(&latest, path, &other) ||
			    other->is.since < note->is.since)
				hashmap__set(&latest, path, note, NULL, NULL);
		}
	}

	hashmap__for_each_entry((&latest), entry, bucket)
		dso__set_hit(((struct file_note *)entry->pvalue)->dso);
	hashmap__clear(&latest);
}

/* To the table of build ids. */
int machine__write_file_notes(struct machine *machine, struct feat_fd *fd)
{
	struct file_version others = {
		.fate	= FILE_OTHERS,
		.flags	= machine->notes_are_whole ? FILE_IS_FINAL : 0,
		.since	= machine->noted_from,
	};
	union file_note_record record;
	int err = 0;

	file_note_record__init(&record, "/", &(struct dso_id){}, &others);
	if (machine->noted_from)
		err = do_write(fd, &record, record.entry.header.size);

	for (struct file_history *file = machine->histories; file; file = file->next) {
		for (size_t i = 0; !err && i < file->nr; i++) {
			file_note_record__init(&record, dso__long_name(file->first),
					       dso__id(file->first), &file->notes[i]->is);
			err = do_write(fd, &record, record.entry.header.size);
		}
	}

	return err;
}

void machine__fprintf_copies(struct machine *machine, FILE *out)
{
	char hex[SBUILD_ID_SIZE];

	for (struct file_history *file = machine->histories; file; file = file->next) {
		for (size_t i = 0; i < file->nr; i++) {
			const struct build_id *digest = &file->notes[i]->is.digest;

			if (!digest->size ||
			    (i && build_id__same(digest, &file->notes[i - 1]->is.digest)))
				continue;

			build_id__snprintf(digest, hex, sizeof(hex));
			fprintf(out, "%s %s\n", hex, printable(dso__long_name(file->first)));
		}
	}
}

/* The notes own the symbols of JITs, so they have to outlive whoever has looked one up. */
void machine__retire_file_notes(struct machine *machine, struct file_history **retired)
{
	struct file_history *file;

	while ((file = machine->histories)) {
		machine->histories = file->next;
		file->next = *retired;
		*retired = file;
	}
}

void machine__forget_file_notes(struct machine *machine)
{
	file_histories__delete(&machine->histories);
}

void file_histories__delete(struct file_history **list)
{
	struct file_history *file;

	while ((file = *list)) {
		*list = file->next;
		jit_map__exit(file);
		for (size_t i = 0; i < file->nr; i++) {
			dso__set_note(file->notes[i]->dso, NULL);
			dso__put(file->notes[i]->dso);
			free(file->notes[i]);
		}

		dso__set_note(file->first, NULL);
		dso__put(file->first);
		free(file->notes);
		free(file);
	}
}

/*
 * If perf record was killed, it may not have looked again at what was mapped in the last two
 * rounds. So a file that has been overwritten may have been so before those mappings.
 */
static void doubt_the_end(struct machine *machine, struct file_note *note, u64 time)
{
	struct perf_session *session = container_of(machine, struct perf_session, machines.host);

	if (machine__is_host(machine) && machine->noted_from && !machine->notes_are_whole &&
	    session->ordered_events.next_flush == ULLONG_MAX && note->is.fate < FILE_NOT_COPIED &&
	    note->is.since < time && dso__was_overwritten(note->dso))
		add_note(machine, note->history,
			 &(struct file_version){ .fate = FILE_REWRITTEN, .since = time });
}

/* For each address that is looked up, with the time of its sample. */
void map__follow_notes(struct map *map, u64 time)
{
	struct dso *dso = map__dso(map);
	struct file_note *note = dso ? dso__note(dso) : NULL;

	if (!note || map__has_version(map))
		return;

	if (map__mapping_type(map) == MAPPING_TYPE__IDENTITY) {
		jit_map__show(note->history, time);
		return;
	}

	if (dso__dsos(dso))
		doubt_the_end(container_of(dso__dsos(dso), struct machine, dsos),
			      note->history->notes[file_history__find(note->history, time)], time);

	/* A program stays what it was at its first sample, unless that has yet to be told. */
	note = note->history->notes[file_history__find(note->history, time)];
	map__set_has_version(map, note->is.fate < FILE_NOT_COPIED);
	if (RC_CHK_EQUAL(note->dso, dso))
		return;

	if (!dso__loaded(note->dso))
		dso__set_nsinfo(note->dso, nsinfo__get(dso__nsinfo(dso)));
	map__set_dso(map, dso__get(note->dso));
	dso__put(dso);
}

bool is_memfd(const char *name)
{
	return strstarts(name, "/memfd:");
}

/* A memfd that is known to be a program has a note. Any other is a JIT's memory. */
bool machine__is_jit_memfd(struct machine *machine, const char *name, const struct dso_id *id)
{
	struct dso *dso = is_memfd(name) ? machine__findnew_dso_id(machine, name, id) : NULL;
	bool jit = dso && !dso__note(dso) && !dso__has_build_id(dso);

	dso__put(dso);
	return jit;
}
