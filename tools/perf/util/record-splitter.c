// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "event.h"
#include "record-splitter.h"

/* A header never wraps, as all sizes are multiples of its own. */
void record_splitter__feed(struct record_splitter *splitter, void *piece, size_t size,
			   void (*fn)(union perf_event *event, void *data), void *data)
{
	while (size) {
		union perf_event *event = splitter->torn_size ? splitter->torn : piece;
		size_t part = min(size, event->header.size - splitter->torn_size);

		if (part < event->header.size) {
			memcpy((void *)splitter->torn + splitter->torn_size, piece, part);
			splitter->torn_size += part;
		}

		if (part == event->header.size || splitter->torn_size == event->header.size) {
			fn(event, data);
			splitter->torn_size = 0;
		}

		piece += part;
		size -= part;
	}
}
