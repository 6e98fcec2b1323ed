// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the whole profiler to one budget.
 *
 * The kernel holds its samples to a share of the time, and is told what each costs
 * perf to read. perf's looks at the target's threads are spaced to fit another share.
 * Whatever else is spent becomes a debt, which both shares shrink to pay off.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/sizes.h>

#include "budget.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel-fds.h"
#include "util/inject/query.h"
#include "util/overhead/warn.h"
#include "util/periodic.h"

/* Reviews come quickly at first, while nothing is known of what perf's work costs. */
#define FIRST_REVIEW_NS		(10 * NSEC_PER_MSEC)
#define REVIEW_NS		(250 * NSEC_PER_MSEC)
/* A debt is spread over this long, and is forgiven beyond the budget of MOST_DEBT_NS. */
#define HORIZON_NS		(0.5 * NSEC_PER_SEC)
#define MOST_DEBT_NS		(2.0 * NSEC_PER_SEC)
/* Of the budget. A profile with no samples at all would be of no use. */
#define LEAST_SHARE		0.125
/* The same, where the costs that no rate changes are over the budget by themselves. */
#define USEFUL_SHARE		0.5
/* Those come in lumps, such as the switch of a file, so they are averaged over this long. */
#define MEMORY_NS		(8.0 * NSEC_PER_SEC)
#define LEAST_DRAIN		SZ_8K
/* In looks. */
#define MOST_CREDIT		4
/* The budget is not held if two seconds on end cost so much more. */
#define OVER			1.25
/* A recording that hovers about its budget for days must not fill a log. */
#define WARNING_GAP_NS		(600 * NSEC_PER_SEC)

static int set_share(struct budget *budget, double share, struct perf_overhead_query *query)
{
	double per_kib = budget->reader_bytes ? 1024 * budget->reader_ns / budget->reader_bytes : 0;

	*query = (struct perf_overhead_query){
		.size		= sizeof(*query),
		.flags		= PERF_OVERHEAD_SET_BUDGET,
		.budget_ppm	= fmax(round(share * PERF_OVERHEAD_PPM_MAX), 1),
		.interrupt_ns	= budget->interrupt_ns,
		.reader_ns	= fmin(per_kib, PERF_OVERHEAD_INTERRUPT_NS_MAX),
	};
	return ioctl(budget->fd, PERF_EVENT_IOC_OVERHEAD, query);
}

static double whole_share(const struct budget *budget)
{
	return (double)budget->ppm / PERF_OVERHEAD_PPM_MAX;
}

static int open_holder(struct budget *budget)
{
	struct perf_overhead_query query;
	struct perf_event_attr attr = {};

	budget->fd = inject_query__open(&attr, 0, -1);
	budget->opened = budget->fd >= 0;
	if (budget->opened && !set_share(budget, whole_share(budget), &query))
		return 0;

	if (errno == ENOTTY || errno == EOPNOTSUPP)
		pr_err("--max-overhead needs a kernel with CONFIG_PERF_EVENTS_BUDGET\n");
	else
		pr_err("Cannot set a budget: %m\n");
	return -1;
}

static void explain_refusal(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	const char *why = "its PMU samples at a rate that the kernel cannot lower";

	if (evsel__is_aux_event(evsel))
		why = "it has an AUX area";
	else if (!attr->freq && (attr->precise_ip || attr->sample_period == 1))
		why = "its PMU cannot change this fixed period. -F may do instead";

	pr_err("The kernel cannot hold %s to a budget: %s.\n", evsel__name(evsel), why);
}

static int join(struct budget *budget, struct evsel *evsel, int fd,
		const struct overhead_estimate *estimate)
{
	struct perf_overhead_query query = {
		.size		= sizeof(query),
		.flags		= PERF_OVERHEAD_SHARE_BUDGET | PERF_OVERHEAD_MAY_PAUSE,
		.budget_fd	= budget->fd,
		.entry_ns	= estimate->ns[PERF_OVERHEAD_ENTRY],
		.step_ns	= estimate->ns[PERF_OVERHEAD_STEP],
		.skip_ns	= estimate->ns[PERF_OVERHEAD_SKIP],
	};

	/* The kernel knows which tracepoints it can pause, and for whom. */
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT &&
	    !ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query))
		return 0;

	query.flags = PERF_OVERHEAD_SHARE_BUDGET;
	if (!ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query))
		return 0;

	if (errno == EOPNOTSUPP)
		explain_refusal(evsel);
	else
		pr_err("Cannot put %s on the budget: %m\n", evsel__name(evsel));
	return -1;
}

/* Only those that count nothing: an event of --switch-output-event must not miss a hit. */
static int join_side_band(struct budget *budget, struct evlist *side_band)
{
	struct evsel *evsel;

	evlist__for_each_entry(side_band, evsel) {
		for (int i = 0; evsel__is_dummy_event(evsel) && i < evsel__nr_fds(evsel); i++) {
			int fd = evsel__fd_at(evsel, i);

			if (fd >= 0 && join(budget, evsel, fd, &(struct overhead_estimate){}))
				return -1;
		}
	}

	return 0;
}

/* Once the meter has been started. It puts all of the meter's events on the budget. */
int budget__open(struct budget *budget)
{
	struct overhead_meter *meter = budget->meter;
	struct evsel *evsel;

	if (!budget->ppm)
		return 0;

	budget->interrupt_ns =
		meter->estimates.of[OVERHEAD_KIND_PMU].ns[PERF_OVERHEAD_INTERRUPT] ?:
		meter->estimates.of[OVERHEAD_KIND_TIMER].ns[PERF_OVERHEAD_INTERRUPT];
	if (open_holder(budget))
		return -1;

	evlist__for_each_entry(meter->evlist, evsel) {
		for (int i = 0; i < evsel__nr_fds(evsel); i++) {
			int fd = evsel__fd_at(evsel, i);

			if (fd >= 0 && join(budget, evsel, fd, meter->estimate_of[evsel->core.idx]))
				return -1;
		}
	}

	return meter->side_band ? join_side_band(budget, meter->side_band) : 0;
}

u64 budget__begin_drain(const struct budget *budget)
{
	return budget->opened ? clock__ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}

/* The thread has worked on records from the rings since @start, and @bytes of them were new. */
void budget__drained(struct budget *budget, u64 start, size_t bytes)
{
	if (!budget->opened)
		return;

	__sync_fetch_and_add(&budget->drained, clock__ns(CLOCK_THREAD_CPUTIME_ID) - start);
	__sync_fetch_and_add(&budget->drained_bytes, bytes);
}

/* For a reader that comes by now and then anyway: so few bytes cost the same at any rate. */
void budget__drained_ring(struct budget *budget, u64 start, size_t bytes, size_t ring_size)
{
	if (bytes >= min_t(size_t, LEAST_DRAIN, ring_size / 4))
		budget__drained(budget, start, bytes);
}

static struct budget_usage read_usage(struct budget *budget)
{
	u64 own = overhead_meter__own_ns(budget->meter);
	struct perf_overhead_query query = { .size = sizeof(query) };

	ioctl(budget->fd, PERF_EVENT_IOC_OVERHEAD, &query);
	return (struct budget_usage){
		.time		= clock__ns(CLOCK_MONOTONIC),
		.profiled	= query.budget_time,
		.kernel		= query.budget_spent,
		.own		= own,
		.drained	= READ_ONCE(budget->drained),
		.drained_bytes	= READ_ONCE(budget->drained_bytes),
		.looks		= budget->looks.spent,
	};
}

/* After perf's start-up, which is not held against the budget. */
void budget__start(struct budget *budget)
{
	if (!budget->opened)
		return;

	budget->last = read_usage(budget);
	budget->review_gap = FIRST_REVIEW_NS;
	budget->looks.time = budget->last.time;
	budget->looks.rate = whole_share(budget) * OVERHEAD_LEAST_CPUS;
}

/* The earlier of @timeout and the next review, both as poll() takes them. */
int budget__timeout(const struct budget *budget, int timeout)
{
	struct periodic reviews = {
		.interval_ms	= budget->review_gap / NSEC_PER_MSEC,
		.next		= budget->last.time + budget->review_gap,
	};

	return periodic__timeout(&reviews, timeout);
}

static void grant_looks(struct budget *budget, u64 now)
{
	double room = fmax(MOST_CREDIT * budget->looks.cost - budget->looks.credit, 0);
	double grant = fmin(budget->looks.rate * (now - budget->looks.time), room);

	budget->looks.credit += grant;
	budget->looks.granted += grant;
	budget->looks.time = now;
}

/* For how long the next look should be put off before asking again; 0 if it is paid for. */
u64 budget__look_delay(struct budget *budget)
{
	if (!budget->review_gap)
		return 0;

	grant_looks(budget, clock__ns(CLOCK_MONOTONIC));
	if (budget->looks.credit >= budget->looks.needed)
		return 0;

	return 1 + fmin((budget->looks.needed - budget->looks.credit) / budget->looks.rate,
			budget->review_gap);
}

/* A look has taken @ns. They were asked for every @interval. */
void budget__looked(struct budget *budget, u64 ns, u64 interval)
{
	bool first = !budget->looks.interval;

	budget->looks.interval = interval;
	budget->looks.spent += ns;

	/* The first is part of the start-up, and says little of the others. */
	if (first)
		return;

	budget->looks.cost = budget->looks.cost ? (budget->looks.cost + ns) / 2 : ns;
	budget->looks.credit -= ns;
	/* Stretched gaps must not fall into step with the target either. */
	budget->looks.needed = budget->looks.cost * (0.5 + drand48());
}

/* Samples and looks each get at least half of @left, and whatever the other does not use. */
static void share_out(struct budget *budget, double left, double sampling, double cpus)
{
	double wanted = budget->looks.cost ? budget->looks.cost / budget->looks.interval / cpus : 0;
	double assured = fmin(wanted, left / 2);
	struct perf_overhead_query query;

	budget->looks.rate = cpus * fmax(left - sampling, left / 2);
	set_share(budget, left - assured, &query);
}

/* Returns the percentage that was spent, once, when the budget turns out not to hold. */
static double judge(struct budget *budget, double cost, double base, double elapsed)
{
	double share;

	budget->window.cost += cost;
	budget->window.base += base;
	budget->window.elapsed += elapsed;
	if (budget->window.elapsed < NSEC_PER_SEC)
		return 0;

	share = budget->window.cost / budget->window.base;
	budget->window = (typeof(budget->window)){
		.over = share > OVER * whole_share(budget) ? budget->window.over + 1 : 0,
	};
	return budget->window.over == 2 + budget->patience ? 100 * share : 0;
}

/* Would taking no samples and no looks at all hold the budget? */
static bool can_be_held(struct budget *budget, double fixed, double base, double elapsed)
{
	double kept = exp(-elapsed / MEMORY_NS);

	budget->excess = kept * budget->excess + fixed - whole_share(budget) * base;
	return budget->excess <= 0;
}

/* Returns as judge() does. */
static double review(struct budget *budget)
{
	struct budget_usage now = read_usage(budget), *last = &budget->last;
	double elapsed = now.time - last->time, share = whole_share(budget);
	double base = fmax((s64)(now.profiled - last->profiled), OVERHEAD_LEAST_CPUS * elapsed);
	double kernel = now.kernel - last->kernel, drained = now.drained - last->drained;
	double own = (s64)(now.own - last->own - (now.looks - last->looks));
	double cpus = base / elapsed, cost, left, least;

	/* A look is a lump. It counts as its credit comes in, or the rates would swing with it. */
	grant_looks(budget, now.time);
	cost = kernel + own + budget->looks.granted;
	budget->looks.granted = 0;

	budget->debt = fmin(fmax(budget->debt + cost - share * base, 0),
			    share * cpus * MOST_DEBT_NS);
	least = can_be_held(budget, own - drained, base, elapsed) ? LEAST_SHARE : USEFUL_SHARE;
	left = fmax(share - budget->debt / (cpus * HORIZON_NS), share * least);

	if (now.drained_bytes != last->drained_bytes) {
		budget->reader_ns = budget->reader_ns / 2 + drained;
		budget->reader_bytes = budget->reader_bytes / 2 +
				       (now.drained_bytes - last->drained_bytes);
	}

	share_out(budget, left, (kernel + drained) / base, cpus);
	*last = now;
	budget->review_gap = min_t(u64, 2 * budget->review_gap, REVIEW_NS);
	return judge(budget, cost, base, elapsed);
}

/* For an event loop to call on each turn, and within budget__timeout(). */
int budget__poll(struct budget *budget)
{
	struct overhead_meter *meter = budget->meter;
	double excess = budget__timeout(budget, -1) ? 0 : review(budget);
	int err = excess ? overhead_meter__collect(meter) : 0;

	if (excess && !budget->silent && budget->last.time >= budget->next_warning) {
		overhead_table__warn_over_budget(&meter->table, meter->evlist, excess);
		budget->next_warning = budget->last.time + WARNING_GAP_NS;
	}
	return err;
}

void budget__close(struct budget *budget)
{
	if (budget->opened)
		close(budget->fd);
	budget->opened = false;
}
