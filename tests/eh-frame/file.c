// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for the page cache, and for the worker that builds an index.
 */
#include <stdlib.h>

#include "file.h"

#define STEPS		16384
#define MAX_PAIRS	(1 << 18)

bool file_is_big_endian;

enum perf_stack_end eh_frame_move_window(struct eh_frame_file *file)
{
	struct image *image = (void *)file - offsetof(struct image, file);

	file->start = file->at - file->at % image->page_size;
	file->length = min(image->page_size, image->size - file->start);
	file->bytes = image->bytes + file->start;
	return 0;
}

static struct eh_frame_file *open_file(struct image *image, int steps)
{
	bool has_header = image->size >= sizeof(Elf64_Ehdr);
	struct eh_frame_file *file = &image->file;

	file_is_big_endian = has_header && image->bytes[EI_DATA] == ELFDATA2MSB;
	*file = (struct eh_frame_file){ .size = image->size, .index = image->index, .steps = steps };
	file->machine = has_header ? get_unaligned(&((Elf64_Ehdr *)image->bytes)->e_machine) : 0;
	file->kept[0] = file->machine == EM_S390 ? 11 : file->machine == EM_AARCH64 ? 29 : 6;
	file->kept[1] = file->machine == EM_S390 ? 12 : file->machine == EM_AARCH64 ? 19 : 3;
	return file;
}

static int by_code(const void *a, const void *b)
{
	const struct eh_frame_pair *left = a, *right = b;

	return (left->code > right->code) - (left->code < right->code);
}

static void build_index(struct image *image)
{
	struct eh_frame_index counted, *index;
	u32 room;

	eh_frame_list_pairs(open_file(image, 4 * MAX_PAIRS), &counted, 0);
	room = min(counted.nr, MAX_PAIRS);
	index = calloc(1, sizeof(*index) + room * sizeof(*index->pairs));
	eh_frame_list_pairs(open_file(image, 4 * MAX_PAIRS), index, room);
	index->nr = min(index->nr, room);
	qsort(index->pairs, index->nr, sizeof(*index->pairs), by_code);
	image->index = index;
}

enum perf_stack_end image__find_row(struct image *image, u64 offset, struct eh_frame_row *row)
{
	enum perf_stack_end end = eh_frame_find_row(open_file(image, STEPS), offset, row);

	if (image->file.needs_index) {
		build_index(image);
		end = eh_frame_find_row(open_file(image, STEPS), offset, row);
	}

	image->steps = STEPS - image->file.steps;
	return end;
}
