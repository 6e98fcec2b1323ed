// SPDX-License-Identifier: GPL-2.0
/*
 * The symbols of a JIT's perf map, as they were at the time of a sample.
 *
 * A runtime appends to its map, or writes it anew, and reuses the addresses of code that
 * it has collected. So each line takes the place of those that it overlaps. An address
 * that is not listed yet gets its name from the next version that does list it. While
 * the map is changing, an address that is being given another name has none.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "file-note.h"
#include "jit-map.h"
#include "util/proc-pid.h"
#include "sources.h"
#include "util/symbol.h"

static struct symbol *parse_line(char *line)
{
	char *size_at, *name;
	u64 start = strtoull(line, &size_at, 16), size = strtoull(size_at, &name, 16);

	line[strcspn(line, "\r\n")] = '\0';
	if (name == size_at || !isspace(*name) || !name[1] || start + size < start)
		return NULL;

	return symbol__new(start, size, STB_GLOBAL, STT_FUNC, name + 1);
}

/* Frees @symbol if there is no room for it. */
static void add_line(struct jit_lines *lines, struct symbol *symbol)
{
	struct symbol **symbols = lines->symbols;

	if (!(lines->nr & (lines->nr - 1)))
		symbols = realloc(symbols, (2 * lines->nr + 1) * sizeof(*symbols));
	if (!symbols) {
		symbol__delete(symbol);
		return;
	}

	symbols[lines->nr++] = symbol;
	lines->symbols = symbols;
}

/*
 * Those that start between the offsets @from and @to, of a file that was last written at
 * @oldest or later. Anybody may have put a FIFO there. Files that never end have a size of 0.
 */
static void read_lines(struct jit_lines *lines, const char *path, u64 from, u64 to, u64 oldest)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	u64 at = from ? from - 1 : 0;
	FILE *file = NULL;
	char *line = NULL;
	size_t size = 0;
	struct stat st;
	ssize_t length;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_size && lseek(fd, at, SEEK_SET) >= 0 &&
	    (u64)st.st_mtime * NSEC_PER_SEC + st.st_mtim.tv_nsec + BIRTH_SLACK_NS >= oldest)
		file = fdopen(fd, "r");

	for (; file && at < to && (length = getline(&line, &size, file)) > 0; at += length) {
		/* Some editors begin a file with a byte order mark. */
		char *text = line + (!at && strstarts(line, "\xef\xbb\xbf") ? 3 : 0);
		struct symbol *symbol = at < from ? NULL : parse_line(text);

		if (symbol)
			add_line(lines, symbol);
	}

	free(line);
	if (file)
		fclose(file);
	else
		close(fd);
}

static struct symbol *find_overlap(struct rb_root_cached *tree, const struct symbol *symbol)
{
	struct rb_node *node = tree->rb_root.rb_node;

	while (node) {
		struct symbol *other = rb_entry(node, struct symbol, rb_node);

		if (other->start == symbol->start ||
		    (other->start < symbol->end && symbol->start < other->end))
			return other;

		node = symbol->start < other->start ? node->rb_left : node->rb_right;
	}

	return NULL;
}

enum showing {
	/* Those that give way are deleted. */
	ONLY_ONCE,
	/* They are of a later version, and only fill gaps. */
	AHEAD,
	IN_ORDER,
	CHANGING,
};

/* A symbol of a JIT has no other use for this field. */
#define standing(symbol)	((symbol)->arch_sym)
enum { NOT_YET, VALID, DOUBTFUL };

static void show_lines(struct dso *dso, const struct jit_lines *lines, enum showing showing)
{
	struct rb_root_cached *tree = dso__symbols(dso);
	struct symbol *line, *other;

	for (size_t i = 0; i < lines->nr; i++) {
		bool doubtful = false;

		line = lines->symbols[i];
		while ((other = find_overlap(tree, line))) {
			doubtful |= standing(other) == DOUBTFUL ||
				    (standing(other) == VALID && strcmp(other->name, line->name));
			rb_erase_cached(&other->rb_node, tree);
			standing(other) = NOT_YET;
			if (showing == ONLY_ONCE)
				symbol__delete(other);
		}

		standing(line) = showing == AHEAD ? NOT_YET :
				 showing == CHANGING && doubtful ? DOUBTFUL : VALID;
		symbols__insert(tree, line);
	}

	for (size_t i = 0; showing == CHANGING && i < lines->nr; i++) {
		if (standing(lines->symbols[i]) == DOUBTFUL)
			rb_erase_cached(&lines->symbols[i]->rb_node, tree);
	}

	dso__reset_find_symbol_cache(dso);
}

static bool same_process(const struct file_note *a, const struct file_note *b)
{
	return a->is.birth == b->is.birth;
}

/* Is the version at @index the one before it, with more lines? */
static bool continues(const struct file_history *history, size_t index)
{
	struct file_note **note = &history->notes[index];

	return index && index < history->nr && same_process(note[-1], *note) &&
	       build_id__same(&note[-1]->is.digest, &(*note)->is.digest) &&
	       note[-1]->is.size <= (*note)->is.size;
}

static bool is_changing(const struct file_history *history, size_t index)
{
	return history->notes[index]->is.flags & FILE_IS_CHANGING;
}

/* Has the runtime written its map anew, at some moment from this version on? */
static bool is_being_replaced(const struct file_history *history, size_t index)
{
	return index && is_changing(history, index) && !continues(history, index) &&
	       same_process(history->notes[index - 1], history->notes[index]);
}

static void show_version(struct file_history *history, size_t index, enum showing showing)
{
	struct file_note *note = history->notes[index];
	u64 from = continues(history, index) ? history->notes[index - 1]->is.size : 0;
	char path[PATH_MAX];

	if (!note->checked && note->is.digest.size)
		read_lines(&note->lines, cache__path(&note->is.digest, path), from,
			   note->is.size ?: UINT64_MAX, 0);
	note->checked = true;
	show_lines(history->first, &note->lines, showing);
}

/* The map in /tmp is the last version of all, unless a copy is known to be that. */
static bool needs_live_map(const struct file_history *history)
{
	const struct file_version *last = &history->notes[history->nr - 1]->is;
	char path[PATH_MAX];

	return !(last->flags & FILE_IS_FINAL) || !last->digest.size ||
	       access(cache__path(&last->digest, path), R_OK);
}

static void show_up_to(struct file_history *history, size_t first, size_t now)
{
	while (first < now)
		show_version(history, first++, IN_ORDER);
	show_version(history, now, is_changing(history, now) ? CHANGING : IN_ORDER);
}

static void show_afresh(struct file_history *history, size_t now)
{
	struct file_note **notes = history->notes;
	size_t first = now - is_being_replaced(history, now), end = now + 1;

	while (continues(history, first))
		first--;
	while (continues(history, end))
		end++;
	if (end < history->nr && same_process(notes[now], notes[end])) {
		while (continues(history, ++end))
			continue;
	}

	*dso__symbols(history->first) = RB_ROOT_CACHED;
	if (end == history->nr)
		show_lines(history->first, &history->live, AHEAD);
	while (--end > now)
		show_version(history, end, AHEAD);
	show_up_to(history, first, now);
}

void jit_map__show(struct file_history *history, u64 time)
{
	size_t now = file_history__find(history, time), shown = now;
	struct symbol *symbol;
	struct rb_node *node;

	/* In a pipe, the map in /tmp may have been read before the first note came. */
	if (!history->shown) {
		symbols__for_each_entry(dso__symbols(history->first), symbol, node)
			add_line(&history->live, symbol);
	}

	while (history->notes[shown] != history->shown && continues(history, shown))
		shown--;
	if (history->notes[shown] != history->shown ||
	    (shown < now && is_being_replaced(history, shown)))
		show_afresh(history, now);
	else if (shown < now)
		show_up_to(history, shown + !is_changing(history, shown), now);

	history->shown = history->notes[now];
}

/* @path is the map that is there now. Returns as dso__load() does. */
int dso__load_jit_map(struct dso *dso, const char *path)
{
	struct file_history *history = dso__note(dso) ? dso__note(dso)->history : NULL;
	u64 birth = history ? history->notes[history->nr - 1]->is.birth : 0;
	struct jit_lines lines = {};
	int pid = 0;

	if (!history) {
		read_lines(&lines, path, 0, UINT64_MAX, 0);
		show_lines(dso, &lines, ONLY_ONCE);
		free(lines.symbols);
		return dso__has_symbols(dso) ? 1 : -1;
	}

	perf_pid_map_tid(dso__long_name(dso), &pid);
	if (needs_live_map(history) && (!birth || process_birth(pid) <= birth + BIRTH_SLACK_NS))
		read_lines(&history->live, path, 0, UINT64_MAX, birth);
	if (history->shown)
		show_afresh(history, file_history__find(history, history->shown->is.since));
	return 1;
}

static void free_lines(struct jit_lines *lines)
{
	for (size_t i = 0; i < lines->nr; i++)
		symbol__delete(lines->symbols[i]);
	free(lines->symbols);
}

void jit_map__exit(struct file_history *history)
{
	if (history->shown) {
		*dso__symbols(history->first) = RB_ROOT_CACHED;
		dso__reset_find_symbol_cache(history->first);
	}

	free_lines(&history->live);
	for (size_t i = 0; i < history->nr; i++)
		free_lines(&history->notes[i]->lines);
}
