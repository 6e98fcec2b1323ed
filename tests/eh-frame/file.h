/* SPDX-License-Identifier: GPL-2.0 */
#include "eh_frame_rule.h"

/* An ELF file in memory, as the rule finder would meet it in the page cache. */
struct image {
	const u8 *bytes;
	size_t size;
	/* How much of it is seen at a time. */
	size_t page_size;
	struct eh_frame_index *index;
	/* Of the last search. */
	struct eh_frame_file file;
	int steps;
};

enum perf_stack_end image__find_row(struct image *image, u64 offset, struct eh_frame_row *row);
