// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an ELF file, whose rules the kernel's rule finder is asked for.
 */
#include <assert.h>
#include <stdlib.h>

#include "../eh-frame/file.h"

#define MAX_ROWS	256
/* One instruction may overdraw its budget, by the bytes of its numbers. */
#define MAX_STEPS	(16384 + 256)

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* With small pages, many numbers lie across two. */
	struct image image = { .bytes = data, .size = size, .page_size = size & 1 ? 4096 : 16 };
	struct eh_frame_row row, again;
	u64 at = 0;

	for (int i = 0; i < MAX_ROWS && at < size; i++) {
		bool found = !image__find_row(&image, at, &row);

		assert(image.steps <= MAX_STEPS);
		assert(!found || (row.start <= at && at < row.end));
		if (found && !row.rule.missing) {
			assert(row.rule.cfa.reg < EH_FRAME_REGS || row.rule.cfa.reg == EH_FRAME_NO_REG);
			image__find_row(&image, row.end - 1, &again);
		}

		at = found && row.end - at > 1 ? row.end : at + 1 + size / MAX_ROWS;
	}

	free(image.index);
	return 0;
}
