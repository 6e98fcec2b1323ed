// SPDX-License-Identifier: GPL-2.0
/*
 * The files that stacks lead into, and the names in them. Only a file that some
 * frame is in gets opened, once for all the processes that map it.
 */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "live.h"
#include "proc.h"
#include "util/build-id.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/namespaces.h"
#include "util/path.h"
#include "util/stuck-task.h"
#include "util/symbol.h"
#include "util/thread.h"

/* For a mount to answer. Each one that does not halves it, so that many cost little. */
#define PATIENCE_MS	2048
#define DELETED		" (deleted)"

static size_t hash_image(long key, void *ctx __maybe_unused)
{
	const struct waits_image *image = (void *)key;

	return image->mmap->ino ?: image->pid;
}

/* Anonymous code has no inode, and its names are in a file of its process. */
static bool same_image(long a, long b, void *ctx __maybe_unused)
{
	const struct waits_image *left = (void *)a, *right = (void *)b;

	if (left->mmap->ino != right->mmap->ino || left->mmap->maj != right->mmap->maj ||
	    left->mmap->min != right->mmap->min)
		return false;

	return left->mmap->ino ||
	       (left->pid == right->pid && !strcmp(left->mmap->filename, right->mmap->filename));
}

void waits_live__init_images(struct waits_live *live)
{
	hashmap__init(&live->images, hash_image, same_image, NULL);
	waits__init_index(&live->kernel_frames);
	waits__init_index(&live->mounts);
	live->machine = waits__zalloc(live->waits, sizeof(*live->machine));
	if (machine__init(live->machine, "", HOST_KERNEL_ID))
		live->machine = NULL;
}

void waits_live__free_images(struct waits_live *live)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&live->images), entry, bucket) {
		struct waits_image *image = entry->pvalue;

		map__put(image->map);
		hashmap__clear(&image->frames);
	}

	hashmap__clear(&live->images);
	hashmap__clear(&live->kernel_frames);
	hashmap__clear(&live->mounts);
	machine__exit(live->machine);
}

/*
 * A process tries first, not a thread: once a FUSE daemon has taken a request, not
 * even SIGKILL ends the wait, and perf could not exit. It keeps none of our files open.
 */
static bool opens_in_time(const char *path)
{
	static int patience_ms = PATIENCE_MS;
	struct pollfd ended = { .events = POLLIN };
	bool in_time;
	int ends[2];
	pid_t scout;
	char byte;

	if (pipe(ends))
		return false;

	scout = fork();
	if (!scout) {
		for (int fd = 0; fd < ends[1]; fd++)
			close(fd);
		_exit(read(open(path, O_RDONLY | O_NONBLOCK), &byte, 1) < 0);
	}

	close(ends[1]);
	ended.fd = ends[0];
	in_time = scout > 0 && poll(&ended, 1, patience_ms) == 1;
	close(ends[0]);
	if (in_time) {
		waitpid(scout, NULL, 0);
	} else if (scout > 0) {
		kill(scout, SIGKILL);
		patience_ms = max(patience_ms / 2, PATIENCE_MS / 16);
	}

	return in_time;
}

static bool mount_answers(struct waits_live *live, const struct perf_record_mmap2 *mmap,
			  const char *path)
{
	long device = (long)mmap->maj << 20 | mmap->min;
	const char *verdict = waits__lookup(&live->mounts, device);

	if (!verdict) {
		verdict = opens_in_time(path) ? "" :
			  waits__text(live->waits,
				      "The file system of %s does not answer, so the code on it has no names.",
				      mmap->filename);
		waits__index(&live->mounts, device, verdict);
		if (verdict[0])
			waits__append(live->waits, &live->waits->notes, verdict);
	}

	return !verdict[0];
}

static bool is_deleted(const char *name)
{
	size_t length = strlen(name), suffix = strlen(DELETED);

	return length > suffix && !strcmp(name + length - suffix, DELETED);
}

static bool is_program_of(pid_t task, const char *name)
{
	char link[64], program[PATH_MAX] = "";

	scnprintf(link, sizeof(link), "/proc/%d/exe", task);
	return readlink(link, program, sizeof(program) - 1) > 0 && !strcmp(program, name);
}

/*
 * Where the very file that is mapped can be opened. Sets @by_name if that is also what
 * its name leads to in the process's mount namespace, where perf looks for debug files.
 */
static const char *path_of(struct waits_live *live, const struct perf_record_mmap2 *mmap,
			   struct thread *owner, bool *by_name)
{
	bool apart = thread__nsinfo(owner) && nsinfo__need_setns(thread__nsinfo(owner));
	const char *name = mmap->filename;
	char link[64], root[PATH_MAX];
	pid_t tid = thread__pid(owner), task = proc_pid(tid);
	ssize_t size = 0;

	/* After a chroot, the name starts with the path of that root, or lies outside it. */
	scnprintf(link, sizeof(link), "/proc/%d/root", task);
	if (apart && !stuck_task__blocks_links(tid))
		size = readlink(link, root, sizeof(root));
	size = size > 1 ? size : 0;

	*by_name = !is_deleted(name) && !size;
	if (!is_deleted(name) && (!size || (!strncmp(name, root, size) && name[size] == '/')))
		return apart ? waits__text(live->waits, "%s%s", link, name + size) : name;
	if (stuck_task__blocks_maps(tid))
		return NULL;

	/* Unlike the others, this link needs no privilege. */
	if (is_program_of(task, name))
		return waits__text(live->waits, "/proc/%d/exe", task);

	return waits__text(live->waits, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task,
			   (u64)mmap->start, (u64)(mmap->start + mmap->len));
}

static void open_image(struct waits_live *live, struct waits_image *image, u32 tid)
{
	const struct perf_record_mmap2 *mmap = image->mmap;
	struct dso_id id = { .maj = mmap->maj, .min = mmap->min, .ino = mmap->ino,
			     .mmap2_valid = true };
	struct thread *owner = machine__findnew_thread(live->machine, tid, tid);
	const char *name = mmap->filename, *path = NULL;
	struct build_id bid = {};

	if (!owner)
		return;

	if (mmap->ino && !is_anon_memory(name)) {
		bool by_name;

		path = path_of(live, mmap, owner, &by_name);
		if (!path || !mount_answers(live, mmap, path))
			goto out;

		/* With the id, no other file at that path is taken for it. */
		if (!is_regular_file(path) || filename__read_build_id(path, &bid) <= 0)
			bid.size = 0;

		/* Only root can enter the mount namespace. */
		if (!by_name || (path != name && geteuid()))
			name = path;
	}

	id.build_id = bid;
	image->path = path;
	image->map = map__new(live->machine, mmap->start, mmap->len, mmap->pgoff, &id,
			      mmap->prot, mmap->flags, (char *)name, owner);
	if (image->map && name == path && path != mmap->filename)
		dso__set_nsinfo(map__dso(image->map), NULL);
out:
	thread__put(owner);
}

static struct waits_image *find_image(struct waits_live *live, struct waits_process *process,
				      const struct perf_record_mmap2 *mmap)
{
	struct waits_image wanted = { .mmap = mmap, .pid = process->pid };
	struct waits_image *image = waits__lookup(&live->images, (long)&wanted);
	struct waits_thread *first = process->threads.items[0];

	if (!image) {
		image = waits__zalloc(live->waits, sizeof(*image));
		*image = wanted;
		waits__init_index(&image->frames);
		waits__index(&live->images, (long)image, image);
		open_image(live, image, first->tid);
	}

	return image;
}

/* As perf's symbols go: by the offset in a file, and by the address in generated code. */
static u64 offset_of(const struct waits_image *image, const struct perf_record_mmap2 *mmap,
		     u64 address)
{
	if (image->map && map__mapping_type(image->map) == MAPPING_TYPE__IDENTITY)
		return address;

	return address - mmap->start + (mmap->ino ? mmap->pgoff : 0);
}

/* Of the many symbols that this loads, only those that name_of() is asked for get demangled. */
static struct symbol *symbol_at(struct waits_image *image, u64 offset)
{
	bool demangle = symbol_conf.demangle;
	struct symbol *symbol;

	symbol_conf.demangle = false;
	symbol = image->map ? map__find_symbol(image->map, offset) : NULL;
	symbol_conf.demangle = demangle;

	/* In a stripped file, any number of nameless functions may lie before the next symbol. */
	if (symbol && symbol->stretched && !dso__symsrc_filename(map__dso(image->map)))
		return NULL;

	return symbol;
}

/* The names in a perf map are as their writer wants them. */
static const char *name_of(struct waits_live *live, struct waits_image *image,
			   struct symbol *symbol)
{
	struct dso *dso = map__dso(image->map);
	char *demangled = NULL;
	const char *name;

	if (dso__symtab_type(dso) != DSO_BINARY_TYPE__JAVA_JIT)
		demangled = dso__demangle_sym(dso, 0, symbol->name);

	name = demangled ? waits__text(live->waits, "%s", demangled) : symbol->name;
	free(demangled);
	return name;
}

/* NULL if the process has no code at @address. */
const struct waits_frame *waits_live__frame(struct waits_live *live, struct waits_process *process,
					    u64 address)
{
	const struct perf_record_mmap2 *mmap;
	const struct waits_frame *frame;
	struct waits_image *image;
	struct symbol *symbol;
	char name[PATH_MAX];
	const char *file;
	size_t index;
	u64 offset;

	mmap = waits_maps__find(&process->code, address, &index);
	if (!mmap)
		return NULL;

	image = find_image(live, process, mmap);
	offset = offset_of(image, mmap, address);
	frame = waits__lookup(&image->frames, offset);
	if (frame)
		return frame;

	file = mmap->ino ? strrchr(mmap->filename, '/') : NULL;
	file = file ? file + 1 : is_anon_memory(mmap->filename) ? WAITS_GENERATED : mmap->filename;
	symbol = symbol_at(image, offset);
	if (!symbol)
		scnprintf(name, sizeof(name), "%s+%#" PRIx64, file, offset);

	frame = waits__frame(live->waits, symbol ? name_of(live, image, symbol) : name,
			     symbol ? file : "", false);
	waits__index(&image->frames, offset, frame);
	return frame;
}

/* The mapping through which the file of @data is known to @process as code. */
static const struct perf_record_mmap2 *code_of(struct waits_process *process,
					       const struct perf_record_mmap2 *data)
{
	const struct perf_record_mmap2 *code;

	waits_array__for_each(&process->code, code) {
		if (code->ino == data->ino && code->maj == data->maj && code->min == data->min)
			return code;
	}

	return NULL;
}

/* "name" or "name+offset" if @address is in a static variable, or else NULL. */
const char *waits_live__variable(struct waits_live *live, struct waits_process *process,
				 u64 address)
{
	const struct waits_array *maps = waits_live__data_maps(live, process);
	const struct perf_record_mmap2 *data, *before, *code;
	struct waits_image *image;
	struct symbol *symbol;
	const char *name;
	size_t index;
	u64 offset;

	data = waits_maps__find(maps, address, &index);
	if (!data)
		return NULL;

	/* What of .bss does not fit in the file's last page is in anonymous memory after it. */
	before = index ? maps->items[index - 1] : NULL;
	if (!data->ino && before && before->start + before->len == data->start)
		data = before;

	code = data->ino ? code_of(process, data) : NULL;
	offset = address - data->start + data->pgoff;
	image = code ? find_image(live, process, code) : NULL;
	symbol = image ? symbol_at(image, offset) : NULL;

	/* A symbol without a size, such as _end, is stretched to reach the next page. */
	if (!symbol || symbol__type(symbol) != STT_OBJECT)
		return NULL;

	name = name_of(live, image, symbol);
	return offset == symbol->start ? name :
	       waits__text(live->waits, "%s+%#" PRIx64, name, offset - symbol->start);
}
