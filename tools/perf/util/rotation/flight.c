// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --overwrite: keeping what names the samples that are still in the rings.
 *
 * That is a head from before the oldest of them, and all side-band since. It is held in
 * memory, in two legs. When the newer has grown as large as the rings, another begins
 * with a fresh head. The older is then dropped, and with it the samples of its time.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <internal/lib.h>
#include <linux/capability.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "flight.h"
#include "head.h"
#include "util/cap.h"
#include "util/cpumap.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/wall-clock/state.h"

/* Of one ring at a time. A storm is to cost no more than it must until it is dumped. */
#define MAX_PEEK	SZ_256K

static bool asks_to_overwrite(struct evsel *evsel)
{
	struct evsel_config_term *term = evsel__get_config_term(evsel, OVERWRITE);

	return term && term->val.overwrite;
}

/* One ring of the default size is all that a user may lock for free, and there will be two. */
static void fit_two_rings(struct record_opts *opts)
{
	size_t ring = evlist__mmap_size(UINT_MAX);
	struct rlimit locked;

	if (opts->mmap_pages != UINT_MAX || perf_cap__capable(CAP_IPC_LOCK) ||
	    getrlimit(RLIMIT_MEMLOCK, &locked))
		return;

	if (2 * ring * cpu__max_present_cpu().cpu > locked.rlim_cur)
		opts->mmap_pages = max_t(size_t, (ring / page_size - 1) / 2, 1);
}

/* Before the tracking event is chosen. */
void flight_recorder__configure(struct flight_recorder *flight, struct evlist *evlist,
				struct record_opts *opts)
{
	bool wanted = opts->overwrite;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		wanted |= asks_to_overwrite(evsel);

	if (!wanted || !file_head__possible())
		return;

	*flight = (struct flight_recorder){
		.on		= true,
		.evlist		= evlist,
		.older.records	= STRBUF_INIT,
		.newer.records	= STRBUF_INIT,
	};
	opts->tail_synthesize = false;
	fit_two_rings(opts);
}

/* Once the rings are mapped. If anything else is written as it comes, so is the side-band. */
int flight_recorder__start(struct flight_recorder *flight, struct record_opts *opts, bool pipe)
{
	struct evsel *evsel;

	if (!flight->on || pipe || opts->nr_cblocks || opts->full_auxtrace || opts->threads_spec)
		return 0;

	evlist__for_each_entry(flight->evlist, evsel) {
		if (!evsel->core.attr.write_backward && !evsel__is_dummy_event(evsel) &&
		    !(opts->overwrite && evsel__is_wall_clock(evsel)))
			return 0;
	}

	flight->marks = calloc(evlist__core(flight->evlist)->nr_mmaps, sizeof(*flight->marks));
	flight->holds = flight->marks;
	return flight->marks ? 0 : -ENOMEM;
}

int flight_recorder__hold(struct flight_recorder *flight, void *records, size_t size)
{
	return strbuf_add(&flight->newer.records, records, size);
}

/* For the first leg, whose head is held as it is written. */
void flight_recorder__end_head(struct flight_recorder *flight)
{
	flight->newer.head_size = flight->newer.records.len;
}

/* No leg is shorter than its head, which bounds what the heads cost. */
bool flight_recorder__leg_is_over(const struct flight_recorder *flight)
{
	const struct flight_leg *leg = &flight->newer;
	const struct perf_evlist *rings;

	if (!flight->holds)
		return false;

	rings = evlist__core(flight->evlist);
	return leg->records.len - leg->head_size >
	       max(leg->head_size, rings->mmap_len * rings->nr_mmaps);
}

/* Takes @head. */
void flight_recorder__next_leg(struct flight_recorder *flight, struct strbuf *head)
{
	struct evlist *evlist = flight->evlist;

	for (int i = 0; evlist__overwrite_mmap(evlist) && i < evlist__core(evlist)->nr_mmaps; i++) {
		struct perf_mmap *ring = &evlist__overwrite_mmap(evlist)[i].core;

		if (!ring->base)
			continue;

		/* A ring is read back as far as this. */
		if (flight->older.records.len)
			ring->prev = flight->marks[i];
		flight->marks[i] = perf_mmap__read_head(ring);
	}

	strbuf_release(&flight->older.records);
	flight->older = flight->newer;
	flight->newer = (struct flight_leg){ *head, head->len };
	*head = (struct strbuf)STRBUF_INIT;
}

/* A ring goes on being written, over its oldest end. What it may have reached is left out. */
static void peek_at(struct perf_mmap *ring, u64 *seen, void *copy, flight_peek_fn fn, void *data)
{
	u64 head = perf_mmap__read_head(ring), room = ring->mask + 1, start = head & ring->mask;
	u64 most = min_t(u64, room, MAX_PEEK), size = min(*seen - head, most);
	u64 first = min(size, room - start), since;
	union perf_event *event = copy;

	memcpy(copy, ring->base + page_size + start, first);
	memcpy(copy + first, ring->base + page_size, size - first);
	since = head - perf_mmap__read_head(ring);
	size = since < room ? min(size, room - since) : 0;
	*seen = head;

	while (size >= sizeof(event->header) && event->header.size &&
	       event->header.size <= size && !(event->header.size % sizeof(u64))) {
		if (event->header.type == PERF_RECORD_SAMPLE)
			fn(event, data);
		size -= event->header.size;
		event = (void *)event + event->header.size;
	}
}

/* Shows @fn the samples that have come since the last call. They stay in their rings. */
void flight_recorder__peek(struct flight_recorder *flight, flight_peek_fn fn, void *data)
{
	struct mmap *rings = flight->on ? evlist__overwrite_mmap(flight->evlist) : NULL;
	int nr = rings ? evlist__core(flight->evlist)->nr_mmaps : 0;

	if (rings && !flight->seen)
		flight->seen = calloc(1, nr * sizeof(*flight->seen) + MAX_PEEK);

	for (int i = 0; flight->seen && i < nr; i++) {
		if (rings[i].core.base)
			peek_at(&rings[i].core, &flight->seen[i], flight->seen + nr, fn, data);
	}
}

/* What is compressed may grow. Readers give each piece as much room as a ring has. */
static int write_body(const struct flight_leg *leg, struct mmap *scratch,
		      const struct perf_tool *tool, flight_write_fn write)
{
	size_t piece = (scratch->core.mask + 1) / 2;
	int err = 0;

	for (size_t at = leg->head_size; !err && at < leg->records.len; at += piece)
		err = write(tool, scratch, leg->records.buf + at,
			    min(piece, leg->records.len - at));

	return err;
}

/* Writes all that is held, and forgets it. The first head serves for both legs. */
int flight_recorder__dump(struct flight_recorder *flight, const struct perf_tool *tool,
			  flight_write_fn write)
{
	struct flight_leg *first = flight->older.records.len ? &flight->older : &flight->newer;
	struct mmap scratch = {};
	int err;

	if (!flight->holds)
		return 0;

	scratch.core.mask = evlist__core(flight->evlist)->mmap_len - page_size - 1;
	scratch.data = malloc(mmap__mmap_len(&scratch));
	if (!scratch.data)
		return -ENOMEM;

	flight->holds = false;
	err = write(tool, NULL, first->records.buf, first->head_size) ?:
	      write_body(&flight->older, &scratch, tool, write) ?:
	      write_body(&flight->newer, &scratch, tool, write);
	flight->holds = true;

	free(scratch.data);
	strbuf_release(&flight->older.records);
	strbuf_release(&flight->newer.records);
	return err;
}

void flight_recorder__exit(struct flight_recorder *flight)
{
	strbuf_release(&flight->older.records);
	strbuf_release(&flight->newer.records);
	zfree(&flight->marks);
	zfree(&flight->seen);
}
