// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the arithmetic behind perf's cost accounting and budgets.
 */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/sched/clock.h>

#include "budget_control.h"

#define ONE		PERF_SCALE_ONE
#define PERCENT		(PERF_OVERHEAD_PPM_MAX / 100)

/* Runs a span with up to @depth levels inside it, and returns the time charged to all of them. */
static u64 run_span(struct kunit *test, struct rnd_state *random, u64 *now, u64 *charged, int depth)
{
	u64 mark = perf_cost_mark(*now, *charged), own = 0, inner = 0, ns;

	for (int i = 0; i < 3; i++) {
		ns = prandom_u32_state(random) % 1000;
		*now += ns;
		own += ns;
		if (depth && prandom_u32_state(random) % 2)
			inner += run_span(test, random, now, charged, depth - 1);
	}

	ns = perf_cost_since(mark, *now, *charged, 0);
	KUNIT_EXPECT_EQ(test, ns, own);
	*charged += ns;
	return inner + ns;
}

static void nested_spans_get_their_own_time(struct kunit *test)
{
	/* Close enough to the top for the clock to wrap. */
	u64 now = -100000ULL, charged = 12345;
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int i = 0; i < 100; i++) {
		u64 start = now, total = run_span(test, &random, &now, &charged, 4);

		KUNIT_EXPECT_EQ(test, total, now - start);
	}
}

static void span_is_never_negative_and_mark_never_off(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, perf_cost_since(perf_cost_mark(1000, 0), 1100, 500, 0), 0);
	KUNIT_EXPECT_EQ(test, perf_cost_since(perf_cost_mark(1000, 0), 1100, 0, 7), 107);
	KUNIT_EXPECT_NE(test, perf_cost_mark(1000, 1000), 0);
}

static void shares_add_up(struct kunit *test)
{
	for (u32 nr = 1; nr < 20; nr++) {
		u64 sum = 0;

		for (u32 i = 0; i < nr; i++)
			sum += perf_cost_part(1009, nr, i);
		KUNIT_EXPECT_EQ(test, sum, 1009);
	}
}

#define TOTAL(cost, type)	(&(cost)->totals[PERF_OVERHEAD_##type])

/* As s390's cpum_sf and Intel's PEBS deliver them. */
static void buffered_overflows_share_one_interrupt_and_the_drivers_time(struct kunit *test)
{
	struct perf_event_cost *costs = kunit_kcalloc(test, 2, sizeof(*costs), GFP_KERNEL);
	struct perf_event *events = kunit_kcalloc(test, 2, sizeof(*events), GFP_KERNEL);
	struct perf_overhead overhead = {};
	unsigned long flags;
	u64 mark, end;

	KUNIT_ASSERT_TRUE(test, costs && events);
	for (int i = 0; i < 2; i++) {
		costs[i].overhead = &overhead;
		events[i].cost = &costs[i];
	}

	local_irq_save(flags);
	mark = perf_cost_begin_handler();
	/* A guest on a busy host may have calibrated its delays wrongly. */
	end = sched_clock() + 4 * NSEC_PER_MSEC;
	for (int i = 0; i < 100 && sched_clock() < end; i++)
		mdelay(1);
	for (int i = 0; i < 20; i++)
		perf_cost_end_interrupt(perf_cost_begin(), &events[i % 2], NULL);
	perf_cost_end_handler(mark);
	/* This one comes from a driver that does not time itself. */
	perf_cost_end_interrupt(perf_cost_begin(), &events[0], NULL);
	local_irq_restore(flags);

	KUNIT_EXPECT_EQ(test, atomic64_read(&TOTAL(&costs[0], INTERRUPT)->count), 2);
	KUNIT_EXPECT_EQ(test, atomic64_read(&TOTAL(&costs[1], INTERRUPT)->count), 0);
	for (int i = 0; i < 2; i++)
		KUNIT_EXPECT_GT(test, atomic64_read(&TOTAL(&costs[i], SAMPLE)->ns), 1900000);
}

/* After a window in which 10000 ns were earned. */
static u32 scale_after(u32 scale, u64 sampling, u64 fixed)
{
	struct perf_window window = { 2000000, sampling, fixed };

	return perf_window_scale(&window, scale, PERCENT / 2);
}

static void scale_follows_the_overspend(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, scale_after(ONE, 5000, 0), ONE);
	KUNIT_EXPECT_EQ(test, scale_after(ONE, 35000, 0), 7 * ONE / 2);
	KUNIT_EXPECT_EQ(test, scale_after(6 * ONE, 10000, 0), 6 * ONE);
	KUNIT_EXPECT_EQ(test, scale_after(6 * ONE, 5000, 0), 3 * ONE);
	KUNIT_EXPECT_EQ(test, scale_after(64 * ONE, 0, 0), 16 * ONE);
	KUNIT_EXPECT_EQ(test, scale_after(2 * ONE, 90000000, 0), 16 * ONE);
}

static void fixed_cost_takes_up_to_half(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, scale_after(ONE, 16000, 2000), 2 * ONE);
	KUNIT_EXPECT_EQ(test, scale_after(ONE, 10000, 5000), 2 * ONE);
	KUNIT_EXPECT_EQ(test, scale_after(ONE, 10000, 900000), 2 * ONE);
}

static void one_dear_sample_ends_no_window(struct kunit *test)
{
	u64 quantum = perf_window_quantum(PERCENT);

	KUNIT_EXPECT_FALSE(test, perf_window_is_spent(3 * quantum, 4 * quantum, quantum));
	KUNIT_EXPECT_TRUE(test, perf_window_is_spent(3 * quantum, 30 * quantum, quantum));
	KUNIT_EXPECT_FALSE(test, perf_window_is_spent(quantum / 2, 30 * quantum, quantum));
}

static void extremes_do_not_overflow(struct kunit *test)
{
	struct perf_window burst = { 0, U64_MAX, U64_MAX }, idle = { S64_MAX, 1, 0 };

	KUNIT_EXPECT_EQ(test, perf_window_scale(&burst, PERF_SCALE_MAX, 1), PERF_SCALE_MAX);
	KUNIT_EXPECT_EQ(test, perf_window_scale(&idle, ONE, PERF_OVERHEAD_PPM_MAX), ONE);
	KUNIT_EXPECT_EQ(test, perf_scale_period(1000, 5 * ONE / 2), 2500);
	KUNIT_EXPECT_GT(test, (s64)perf_scale_period(S64_MAX / 2, PERF_SCALE_MAX), 0);
}

/* A 20 kHz timer whose samples cost between 1 and 9 microseconds, for 10 seconds. */
static void noisy_cost_is_held_to_the_budget(struct kunit *test)
{
	static const u32 budgets[] = { PERCENT / 10, PERCENT, 5 * PERCENT };
	struct rnd_state random;

	prandom_seed_state(&random, 2);
	for (int i = 0; i < ARRAY_SIZE(budgets); i++) {
		u64 time = 0, cost = 0, earned = budgets[i] * 10000ULL;
		struct perf_window window = {};
		u32 scale = ONE;

		while (time < 10ULL * NSEC_PER_SEC) {
			window.profiled += perf_scale_period(50000, scale);
			window.sampling += 1000 + prandom_u32_state(&random) % 8000;
			if (window.sampling < perf_window_quantum(budgets[i]) &&
			    window.profiled < perf_window_length(budgets[i]))
				continue;

			scale = perf_window_scale(&window, scale, budgets[i]);
			time += window.profiled;
			cost += window.sampling;
			window = (struct perf_window){};
		}

		KUNIT_EXPECT_GT(test, 10 * cost, 9 * earned);
		KUNIT_EXPECT_LT(test, 10 * cost, 11 * earned);
	}
}

static struct kunit_case perf_overhead_cases[] = {
	KUNIT_CASE(nested_spans_get_their_own_time),
	KUNIT_CASE(span_is_never_negative_and_mark_never_off),
	KUNIT_CASE(shares_add_up),
	KUNIT_CASE(buffered_overflows_share_one_interrupt_and_the_drivers_time),
	KUNIT_CASE(scale_follows_the_overspend),
	KUNIT_CASE(fixed_cost_takes_up_to_half),
	KUNIT_CASE(one_dear_sample_ends_no_window),
	KUNIT_CASE(extremes_do_not_overflow),
	KUNIT_CASE(noisy_cost_is_held_to_the_budget),
	{}
};

static struct kunit_suite perf_overhead_suite = {
	.name		= "perf_overhead",
	.test_cases	= perf_overhead_cases,
};

kunit_test_suite(perf_overhead_suite);
MODULE_DESCRIPTION("KUnit tests of perf's cost accounting and budgets");
MODULE_IMPORT_NS("EXPORTED_FOR_KUNIT_TESTING");
MODULE_LICENSE("GPL");
