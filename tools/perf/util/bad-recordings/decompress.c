// SPDX-License-Identifier: GPL-2.0
/*
 * Decompressing a record into a buffer that grows as needed.
 */
#include <sys/mman.h>

#include "decompress.h"
#include "util/compress.h"
#include "util/session.h"

/* Appends all that @src expands to. @decomp may move. */
int decomp__fill(struct decomp **decomp, struct zstd_data *zstd, void *src, size_t src_size)
{
	for (;;) {
		struct decomp *d = *decomp;
		size_t used, room = d->mmap_len - sizeof(*d) - d->size;
		ssize_t n;

		n = zstd_decompress_stream(zstd, src, src_size, d->data + d->size, room, &used);
		if (n < 0)
			return -1;

		src += used;
		src_size -= used;
		d->size += n;
		if ((size_t)n < room)
			return 0;

		d = mremap(d, d->mmap_len, 2 * d->mmap_len, MREMAP_MAYMOVE);
		if (d == MAP_FAILED)
			return -1;

		d->mmap_len *= 2;
		*decomp = d;
	}
}
