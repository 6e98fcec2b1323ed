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

#include "head.h"
#include "util/cap.h"
#include "util/cpumap.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/sleeping/record.h"
#include "util/sleeping/state.h"
#include "util/wall-clock/state.h"

/* Of one ring at a time. A storm is to cost no more than it must until it is dumped. */
#define MAX_PEEK	SZ_256K

/* A head, and all that perf would have written after it. */
struct flight_leg {
	struct strbuf records;
	size_t head_size;
};

static struct {
	/* Some ring is overwritten, and the side-band has another. */
	bool on;
	struct flight_leg older, newer;
	/* Where each overwritten ring was when @newer began, and when the first leg did. */
	struct { u64 newer, first; } *marks;
	/* Where each was at the last peek. Room for the next follows them. */
	u64 *seen;
} flight;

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

static int configure(void)
{
	bool wanted = recorder.opts->overwrite;
	struct evsel *evsel;

	evlist__for_each_entry(recorder.evlist, evsel)
		wanted |= asks_to_overwrite(evsel);

	flight.on = wanted && file_head__possible();
	if (!flight.on)
		return 0;

	/* Readers sort within rounds, and what was overwritable is older than any of them. */
	recorder.rounds = ROUNDS_NEVER;
	recorder.tracks_apart = true;
	recorder.renews_head = true;
	recorder.opts->tail_synthesize = false;
	fit_two_rings(recorder.opts);
	return 0;
}

/* Nothing goes to the file until a dump. But if anything else has to, so does the side-band. */
static int ready(void)
{
	struct record_opts *opts = recorder.opts;
	struct evsel *evsel;

	if (!flight.on || perf_data__is_pipe(recorder.data) || opts->nr_cblocks ||
	    opts->full_auxtrace || opts->threads_spec)
		return 0;

	evlist__for_each_entry(recorder.evlist, evsel) {
		if (!evsel->core.attr.write_backward && !evsel__is_dummy_event(evsel) &&
		    !(opts->overwrite && evsel__is_wall_clock(evsel)))
			return 0;
	}

	flight.marks = calloc(evlist__core(recorder.evlist)->nr_mmaps, sizeof(*flight.marks));
	if (!flight.marks)
		return -ENOMEM;

	recorder.output.hold = &flight.newer.records;
	return 0;
}

/* The head of the first leg has been held as it was written. */
static void started(void)
{
	flight.newer.head_size = flight.newer.records.len;
}

/* A ring goes on being written, over its oldest end. What it may have reached is left out. */
static void peek_at(struct perf_mmap *ring, u64 *seen, void *copy)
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
			recorder__tell(see, event, event->header.size, true);
		size -= event->header.size;
		event = (void *)event + event->header.size;
	}
}

/* Shows the parts the samples that have come since the last call. They stay in their rings. */
static void peek(void)
{
	struct mmap *rings = flight.on ? evlist__overwrite_mmap(recorder.evlist) : NULL;
	int nr = rings && recorder.patience_ms ? evlist__core(recorder.evlist)->nr_mmaps : 0;

	if (nr && !flight.seen)
		flight.seen = calloc(1, nr * sizeof(*flight.seen) + MAX_PEEK);

	for (int i = 0; flight.seen && i < nr; i++) {
		if (rings[i].core.base)
			peek_at(&rings[i].core, &flight.seen[i], flight.seen + nr);
	}
}

static int before_drain(enum record_occasion occasion)
{
	if (occasion == RECORD_TURN)
		peek();
	return 0;
}

/* No leg is shorter than its head, which bounds what the heads cost. */
static bool leg_is_over(void)
{
	const struct perf_evlist *rings = evlist__core(recorder.evlist);
	const struct flight_leg *leg = &flight.newer;

	return leg->records.len - leg->head_size >
	       max(leg->head_size, rings->mmap_len * rings->nr_mmaps);
}

static int after_drain(enum record_occasion occasion)
{
	int err;

	/* Rings that are empty have been read for a dump, which is about to follow. */
	if (occasion != RECORD_TURN || !recorder.output.hold || !leg_is_over() ||
	    evlist__bkw_mmap_state(recorder.evlist) == BKW_MMAP_EMPTY)
		return 0;

	err = file_head__take() ?: recorder__call(after_drain, RECORD_END_OF_FILE);
	peek();
	return err ?: recorder__call(start_file, /*leg=*/true);
}

/* What came while the head was taken is from before it. */
static int before_switch(void)
{
	int err;

	if (!flight.on)
		return 0;

	evlist__toggle_bkw_mmap(recorder.evlist, BKW_MMAP_DATA_PENDING);
	err = recorder.ops->read_rings(recorder.tool, /*overwritable=*/true);
	evlist__toggle_bkw_mmap(recorder.evlist, BKW_MMAP_RUNNING);
	return err;
}

static int write_body(const struct flight_leg *leg)
{
	if (!leg->records.len)
		return 0;

	return recorder__pack(leg->records.buf + leg->head_size, leg->records.len - leg->head_size);
}

/* A ring that is overwritten loses records only while it is being dumped. */
static bool is_no_pause(union perf_event *event, void *data __maybe_unused)
{
	struct evsel *evsel = event->header.type == PERF_RECORD_LOST ?
			      evlist__id2evsel(recorder.evlist, event->lost.id) : NULL;

	return !evsel || !evsel->core.attr.write_backward;
}

/* The next dump reads the rings anew, and takes a snapshot of its own. */
static bool is_for_next_dump(union perf_event *event, void *data __maybe_unused)
{
	struct evsel *evsel = event->header.type == PERF_RECORD_SAMPLE ?
			      evlist__event2evsel(recorder.evlist, event) : NULL;
	u64 before_period = evsel ? evsel->core.attr.sample_type & BEFORE_PERIOD : 0;

	if (evsel && evsel__is_sleeping(evsel))
		return event->sample.array[hweight64(before_period)] > 1;

	return !evsel || !evsel->core.attr.write_backward;
}

static void filter_body(struct flight_leg *leg, bool (*keeps)(union perf_event *event, void *data))
{
	leg->records.len = leg->head_size + replay__filter(leg->records.buf + leg->head_size,
							   leg->records.len - leg->head_size, keeps,
							   NULL);
}

/* Writes all that is held. The first head serves for both legs. */
static int dump(void)
{
	struct flight_leg *first = flight.older.records.len ? &flight.older : &flight.newer;
	int err;

	if (!recorder.output.hold)
		return 0;

	recorder.output.hold = NULL;
	filter_body(&flight.newer, is_no_pause);
	err = recorder__write(first->records.buf, first->head_size) ?:
	      write_body(&flight.older) ?: write_body(&flight.newer);
	filter_body(&flight.newer, is_for_next_dump);
	recorder.output.hold = &flight.newer.records;
	return err;
}

/* Takes the output's head. After a dump, the legs go on as they were. */
static int next_leg(bool leg)
{
	struct strbuf *head = &recorder.output.head;
	struct evlist *evlist = recorder.evlist;

	if (!recorder.output.hold)
		return 0;

	for (int i = 0; evlist__overwrite_mmap(evlist) && i < evlist__core(evlist)->nr_mmaps; i++) {
		struct perf_mmap *ring = &evlist__overwrite_mmap(evlist)[i].core;

		if (!ring->base)
			continue;

		if (leg) {
			flight.marks[i].first = flight.marks[i].newer;
			flight.marks[i].newer = perf_mmap__read_head(ring);
		}
		/* A ring is read back as far as this. */
		ring->prev = flight.marks[i].first;
	}

	if (!leg) {
		strbuf_release(head);
		return 0;
	}

	strbuf_release(&flight.older.records);
	flight.older = flight.newer;
	flight.newer = (struct flight_leg){ *head, head->len };
	*head = (struct strbuf)STRBUF_INIT;
	return 0;
}

static void free_legs(void)
{
	strbuf_release(&flight.older.records);
	strbuf_release(&flight.newer.records);
	zfree(&flight.marks);
	zfree(&flight.seen);
}

const struct record_part flight_part = {
	.configure	= configure,
	.ready		= ready,
	.started	= started,
	.before_drain	= before_drain,
	.after_drain	= after_drain,
	.before_switch	= before_switch,
	.end_file	= dump,
	.start_file	= next_leg,
	.exit		= free_legs,
};
