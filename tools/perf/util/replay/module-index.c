// SPDX-License-Identifier: GPL-2.0
/*
 * The files under /lib/modules, by the name of their module. A distribution has
 * thousands, so they are listed once, when the first is needed, and none is opened.
 */
#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "module-index.h"
#include "util/dso.h"
#include "util/hashmap.h"

/* Deeper than any kernel's tree, and an end to a loop of links. */
#define MAX_DEPTH	16

struct module_index {
	struct module_index *next;
	/* A key is a module's name, which ends at ".ko" or "]", with "-" the same as "_". */
	struct hashmap files;
	char release[];
};

static char name_char(const char *name)
{
	if (*name == ']' || (*name == '.' && !strncmp(name, ".ko", 3)))
		return '\0';

	return *name == '-' ? '_' : *name;
}

static size_t hash_name(long key, void *ctx __maybe_unused)
{
	size_t hash = 0;
	char c;

	for (const char *name = (const char *)key; (c = name_char(name)); name++)
		hash = hash * 31 + c;
	return hash;
}

static bool same_name(long key_a, long key_b, void *ctx __maybe_unused)
{
	const char *a = (const char *)key_a, *b = (const char *)key_b;

	for (; name_char(a) && name_char(a) == name_char(b); b++)
		a++;
	return name_char(a) == name_char(b);
}

static void add_file(struct hashmap *files, const char *path, size_t folder_len)
{
	struct module_file *other, *file = malloc(sizeof(*file) + strlen(path) + 1);

	if (!file)
		return;

	memcpy(file->path, path, strlen(path) + 1);
	if (hashmap__set(files, file->path + folder_len, file, NULL, &other))
		free(file);
	else
		file->next = other;
}

/* A compressed module counts only if this perf can read it. */
static bool is_module(const char *name)
{
	const char *suffix = strrchr(name, '.');
	struct kmod_path kmod;

	return suffix && (!strcmp(suffix, ".ko") || (!kmod_path__parse(&kmod, name) && kmod.kmod));
}

/* @path, of PATH_MAX bytes, is a folder's with its last slash, and is @len long. */
static void add_folder(struct hashmap *files, char *path, size_t len, int depth)
{
	DIR *dir = depth < MAX_DEPTH && len + NAME_MAX + 2 < PATH_MAX ? opendir(path) : NULL;
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		const char *name = entry->d_name;
		char *end = stpcpy(path + len, name);

		/* These two lead into the kernel's source and build trees. */
		if (name[0] == '.' ||
		    (!depth && (!strcmp(name, "source") || !strcmp(name, "build"))))
			continue;

		if (entry->d_type != DT_DIR && is_module(name))
			add_file(files, path, len);
		else if (entry->d_type != DT_REG)
			add_folder(files, path, stpcpy(end, "/") - path, depth + 1);
	}

	if (dir)
		closedir(dir);
}

static struct module_index *module_index__new(const char *release, struct module_index *next)
{
	struct module_index *index = malloc(sizeof(*index) + strlen(release) + 1);
	char path[PATH_MAX];

	if (!index)
		return NULL;

	index->next = next;
	memcpy(index->release, release, strlen(release) + 1);
	hashmap__init(&index->files, hash_name, same_name, NULL);
	scnprintf(path, sizeof(path), "/lib/modules/%s/", release);
	add_folder(&index->files, path, strlen(path), 0);
	return index;
}

/* @name is "[module]". The result lives until perf exits. */
const struct module_file *module_index__find(const char *release, const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct module_index *indexes;
	struct module_file *file = NULL;
	struct module_index *index;

	/* What follows the bracket is a section, which has no file. */
	if (!release || name[0] != '[' || strcmp(strchr(name, ']') ?: "", "]"))
		return NULL;

	pthread_mutex_lock(&lock);
	for (index = indexes; index && strcmp(index->release, release); )
		index = index->next;
	if (!index) {
		index = module_index__new(release, indexes);
		indexes = index ?: indexes;
	}
	if (index)
		hashmap__find(&index->files, name + 1, &file);
	pthread_mutex_unlock(&lock);

	return file;
}
