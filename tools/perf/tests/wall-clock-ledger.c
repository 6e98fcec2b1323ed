// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "debug.h"
#include "event.h"
#include "evsel.h"
#include "tests.h"
#include "util/recorder/splitter.h"
#include "util/wall-clock/ledger.h"

#define TID	7
#define BIRTH	NSEC_PER_SEC
/* The thread never stops. It spends so many milliseconds in one function, and then in another. */
#define PHASE	100

struct timer_sample {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time, period, frames, raw, weight;
};

/* The sample that ends millisecond @ms of its life. */
static int read_sample(struct wall_ledger *ledger, int ms)
{
	struct timer_sample sample = {
		.header	= { .type = PERF_RECORD_SAMPLE, .size = sizeof(sample) },
		.ip	= ms > PHASE,
		.pid	= TID,
		.tid	= TID,
		.time	= BIRTH + ms * NSEC_PER_MSEC,
		.period	= NSEC_PER_MSEC,
	};
	struct wall_record *record = malloc(sizeof(*record) + sizeof(sample));

	TEST_ASSERT_VAL("no memory", record);
	record->time = sample.time;
	memcpy(record->event, &sample, sizeof(sample));
	wall_ledger__timer_sample(ledger, record);
	return TEST_OK;
}

static void look(struct wall_ledger *ledger, int ms)
{
	struct perf_record_wait wait = {
		.pid		= TID,
		.tid		= TID,
		.flags		= PERF_WAIT_ON_CPU,
		.time		= BIRTH + ms * NSEC_PER_MSEC,
		.running	= ms * NSEC_PER_MSEC,
	};

	wall_ledger__see(ledger, &wait, NULL, false);
}

/* The rings are first read at @drain, but the look that follows gets to the thread at @late. */
static int check_shares(struct evsel *evsel, int drain, int late)
{
	struct wall_output out = { .evsel = evsel };
	struct wall_ledger ledger;
	u64 spent[2] = {};
	int err = 0;

	wall_ledger__init(&ledger, &out);
	wall_ledger__fork(&ledger, TID, TID, BIRTH);
	for (int ms = 1; ms <= 2 * PHASE; ms++) {
		err |= read_sample(&ledger, ms);
		if (ms == drain)
			look(&ledger, late);
	}
	look(&ledger, 2 * PHASE);
	wall_ledger__settle(&ledger, true);

	for_each_record(event, out.buffer, out.used) {
		const struct timer_sample *sample = (void *)event;

		spent[sample->ip] += sample->period;
	}
	free(out.buffer);

	pr_debug("Read at %d ms, seen at %d ms: %.1f ms and %.1f ms\n", drain, late,
		 spent[0] / 1e6, spent[1] / 1e6);
	return err || spent[0] != PHASE * NSEC_PER_MSEC || spent[1] != spent[0];
}

static int test__wall_clock_ledger(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	struct evsel evsel = {
		.core.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
					 PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW |
					 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT,
	};

	for (int drain = 10; drain < 2 * PHASE; drain += 30) {
		for (int late = drain; late <= 2 * PHASE; late += 30)
			TEST_ASSERT_VAL("a function has the time of the other",
					!check_shares(&evsel, drain, late));
	}

	return TEST_OK;
}

DEFINE_SUITE("Wall-clock time after a late look", wall_clock_ledger);
