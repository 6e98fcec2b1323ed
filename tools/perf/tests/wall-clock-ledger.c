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
#define THREADS	500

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

/* A look finds the threads in another order than the ledger keeps them in. */
static int check_order(struct evsel *evsel)
{
	struct perf_event_header other = { .type = PERF_RECORD_EXIT, .size = sizeof(other) };
	struct wall_output out = { .evsel = evsel };
	int samples = 0, early = 0;
	struct wall_ledger ledger;
	u64 time = 0;

	wall_ledger__init(&ledger, &out);
	for (int i = 1; i <= THREADS; i++) {
		struct perf_record_wait wait = {
			.pid		= TID,
			.tid		= i,
			.flags		= PERF_WAIT_ON_CPU,
			.time		= BIRTH + i,
			.running	= i,
		};

		wall_ledger__fork(&ledger, TID, i, BIRTH);
		wall_ledger__see(&ledger, &wait, NULL, false);
	}
	wall_ledger__settle(&ledger, true);
	wall_output__record(&out, &other, sizeof(other));

	for_each_record(event, out.buffer, out.used - sizeof(other)) {
		const struct timer_sample *sample = (void *)event;

		samples += sample->period == sample->tid;
		early += sample->time < time;
		time = sample->time;
	}
	free(out.buffer);

	pr_debug("%d samples, %d of them older than the one before\n", samples, early);
	return samples != THREADS || early;
}

static int test__wall_clock_ledger(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	u64 id = 1;
	struct evsel evsel = {
		.core.id = &id,
		.core.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
					 PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW |
					 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT,
	};

	for (int drain = 10; drain < 2 * PHASE; drain += 30) {
		for (int late = drain; late <= 2 * PHASE; late += 30)
			TEST_ASSERT_VAL("a function has the time of the other",
					!check_shares(&evsel, drain, late));
	}

	TEST_ASSERT_VAL("the samples are not in the order of time", !check_order(&evsel));
	return TEST_OK;
}

DEFINE_SUITE("Wall-clock ledger", wall_clock_ledger);
