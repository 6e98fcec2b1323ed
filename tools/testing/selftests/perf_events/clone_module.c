// SPDX-License-Identifier: GPL-2.0
/*
 * clone_module busy_b.ko FOLDER COUNT: writes m00001.ko and so on. In each, the
 * module's name, the names of its functions and its build id are its own.
 */
#include <elf.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME		"busy_b"
#define NAME_LEN	(sizeof(NAME) - 1)

static char image[4 << 20];

int main(int argc, char **argv)
{
	const struct {
		Elf32_Nhdr header;
		char owner[4];
	} note = { { 4, 20, NT_GNU_BUILD_ID }, "GNU" };
	char name[16], old[16] = NAME, path[PATH_MAX], *id, *at;
	FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
	size_t size = file ? fread(image, 1, sizeof(image), file) : 0;

	id = memmem(image, size, &note, sizeof(note));
	if (!id || size == sizeof(image) || atoi(argv[3]) > 99999)
		errx(2, "usage: clone_module busy_b.ko FOLDER COUNT");

	for (int i = 1; i <= atoi(argv[3]); i++) {
		snprintf(name, sizeof(name), "m%05d", i);
		for (at = image; (at = memmem(at, image + size - at, old, NAME_LEN)); at++)
			memcpy(at, name, NAME_LEN);
		memcpy(id + sizeof(note), &i, sizeof(i));
		memcpy(old, name, NAME_LEN);

		snprintf(path, sizeof(path), "%s/%s.ko", argv[2], name);
		file = fopen(path, "w");
		if (!file || fwrite(image, size, 1, file) != 1 || fclose(file))
			err(1, "%s", path);
	}

	return 0;
}
