// SPDX-License-Identifier: GPL-2.0
/*
 * Putting together the record that lies across the end of a ring.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "splitter.h"

static size_t size_at(const void *record)
{
	return ((const struct perf_event_header *)record)->size;
}

/* Gives @take whole records. A header never wraps, as all sizes are multiples of its own. */
int record_splitter__feed(struct record_splitter *splitter, void *piece, size_t size,
			  int (*take)(void *records, size_t size))
{
	size_t start = 0, end;
	int err = 0;

	if (splitter->torn_size) {
		start = min(size, size_at(splitter->torn) - splitter->torn_size);
		memcpy((void *)splitter->torn + splitter->torn_size, piece, start);
		splitter->torn_size += start;
		if (splitter->torn_size < size_at(splitter->torn))
			return 0;

		err = take(splitter->torn, splitter->torn_size);
	}

	for (end = start; end < size && size_at(piece + end) <= size - end; )
		end += size_at(piece + end);

	splitter->torn_size = size - end;
	memcpy(splitter->torn, piece + end, size - end);
	return err ?: take(piece + start, end - start);
}
