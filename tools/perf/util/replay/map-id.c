// SPDX-License-Identifier: GPL-2.0
/*
 * Reading PERF_RECORD_MAP_ID records, and keeping each until its MMAP arrives.
 */
#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/err.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "map-id.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/session.h"

/* The ids for one address, oldest first. */
struct map_id_queue {
	u64 start;
	struct list_head ids;
};

struct map_id {
	struct list_head node;
	struct build_id bid;
};

/* An address need not fit in a key, so a key points to one. */
static size_t hash_start(long start, void *ctx __maybe_unused)
{
	return *(u64 *)start;
}

static bool same_start(long a, long b, void *ctx __maybe_unused)
{
	return *(u64 *)a == *(u64 *)b;
}

static struct map_id_queue *find_queue(struct machine *machine, u64 start)
{
	struct map_id_queue *queue;

	return machine->map_ids && hashmap__find(machine->map_ids, &start, &queue) ? queue : NULL;
}

static struct map_id_queue *add_queue(struct machine *machine, u64 start)
{
	struct hashmap *queues = machine->map_ids ?: hashmap__new(hash_start, same_start, NULL);
	struct map_id_queue *queue = IS_ERR(queues) ? NULL : malloc(sizeof(*queue));

	machine->map_ids = IS_ERR(queues) ? NULL : queues;
	if (queue) {
		queue->start = start;
		INIT_LIST_HEAD(&queue->ids);
		if (hashmap__add(queues, &queue->start, queue))
			zfree(&queue);
	}

	return queue;
}

int perf_event__map_id_swap(union perf_event *event, bool sample_id_all __maybe_unused)
{
	if (event->header.size >= sizeof(event->map_id))
		event->map_id.start = bswap_64(event->map_id.start);
	return 0;
}

int perf_event__process_map_id(const struct perf_tool *tool __maybe_unused,
			       struct perf_session *session, union perf_event *event)
{
	const struct perf_record_map_id *record = &event->map_id;
	struct machine *machine = &session->machines.host;
	char text[SBUILD_ID_SIZE];
	struct map_id_queue *queue;
	struct map_id *id;

	if (event->header.size < sizeof(*record) || record->build_id_size > BUILD_ID_SIZE)
		return -EINVAL;

	queue = find_queue(machine, record->start) ?: add_queue(machine, record->start);
	id = queue ? zalloc(sizeof(*id)) : NULL;
	if (!id)
		return -ENOMEM;

	build_id__init(&id->bid, record->build_id, record->build_id_size);
	list_add_tail(&id->node, &queue->ids);

	if (dump_trace) {
		build_id__snprintf(&id->bid, text, sizeof(text));
		printf(": %#" PRIx64 " <%s>\n", (u64)record->start, text);
	}
	return 0;
}

bool machine__expects_module_at(struct machine *machine, const union perf_event *mmap)
{
	struct map_id_queue *queue = find_queue(machine, mmap->mmap.start);

	return queue && !list_empty(&queue->ids) &&
	       is_kernel_module(mmap->mmap.filename, PERF_RECORD_MISC_KERNEL);
}

/*
 * False if the map at @start has no id, and so was made from /proc. A map without a
 * @time comes straight after its id, and overtakes those that wait to be sorted.
 */
bool machine__take_map_id(struct machine *machine, u64 start, u64 time, struct build_id *bid)
{
	struct map_id_queue *queue = find_queue(machine, start);
	struct map_id *id;

	if (!queue || list_empty(&queue->ids))
		return false;

	id = list_entry(time ? queue->ids.next : queue->ids.prev, struct map_id, node);
	*bid = id->bid;
	list_del(&id->node);
	free(id);
	return true;
}

void machine__forget_map_ids(struct machine *machine)
{
	struct hashmap_entry *entry;
	struct map_id *id, *next;
	size_t bucket;

	if (!machine->map_ids)
		return;

	hashmap__for_each_entry(machine->map_ids, entry, bucket) {
		struct map_id_queue *queue = entry->pvalue;

		list_for_each_entry_safe(id, next, &queue->ids, node)
			free(id);
		free(queue);
	}

	hashmap__free(machine->map_ids);
	machine->map_ids = NULL;
}
