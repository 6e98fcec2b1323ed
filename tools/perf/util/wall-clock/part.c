// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --wall-clock: the option, and the event that it adds.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "record.h"
#include "state.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/replay/abilities.h"
#include "util/sleeping/state.h"
#include "util/strlist.h"
#include "util/util.h"

#define DEFAULT_INTERVAL	"10"
/* The timer's mean period, as a share of the interval. Its samples are cheaper than looks. */
#define TIMER_SHARE		0.6
/* In intervals. Hardly a thread that lives longer is missed by every look. */
#define YOUTH			10

struct wall_clock record_wall;
static struct wall_clock * const wall = &record_wall;

static int parse(const struct option *opt, const char *text, int unset)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.exclude_idle	= 1,
	};

	/* perf script reads the options only to find where they end. */
	if (!recorder.evlist)
		return 0;

	if (unset || wall->evsel) {
		pr_err("--wall-clock can be given once, and not taken back\n");
		return -1;
	}

	/* Made now, so that -G can name its cgroup. */
	wall->evsel = evsel__new(&attr);
	if (!wall->evsel)
		return -1;

	evlist__add(recorder.evlist, wall->evsel);
	wall->evsel->no_aux_samples = true;
	wall->evsel->name = strdup(WALL_CLOCK_EVENT);
	INIT_LIST_HEAD(&wall->news);
	wall_ledger__init(&wall->ledger, &wall->out);
	return wall->evsel->name ?
	       periodic__parse(&wall->period, opt->long_name, text ?: DEFAULT_INTERVAL) : -1;
}

static bool has_sleeping_stacks(void)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorder.evlist, evsel) {
		if (evsel__is_sleeping(evsel))
			return true;
	}

	return false;
}

static int take(void *records, size_t size)
{
	return wall_clock__take(wall, records, size);
}

static int configure(void)
{
	struct record_opts *opts = recorder.opts;
	const char *other = NULL;

	if (!wall->evsel)
		return 0;

	if (opts->nr_cblocks)
		other = "--aio";
	else if (opts->threads_spec)
		other = "--threads";
	else if (opts->target.cpu_list)
		other = "-C, as a thread's time is not that of any CPU";
	else if (has_sleeping_stacks())
		other = "--sleeping-stacks, whose samples it has already";
	else if (!opts->sample_time)
		other = "--no-timestamp";

	if (other) {
		pr_err("--wall-clock cannot go with %s\n", other);
		return -EINVAL;
	}

	opts->sample_identifier = true;
	opts->sample_time_set = true;
	recorder.wants_all_build_ids = true;
	recorder.rounds = ROUNDS_BY_PART;
	recorder.output.filter = take;
	return 0;
}

static int add_threads(void)
{
	return wall_clock__add_descendants(wall, recorder.opts);
}

/* They come with the EXIT records of a software event. */
static void ask_for_last_figures(void)
{
	struct evsel *evsel = evlist__get_tracking_event(recorder.evlist);

	if (evsel->core.attr.type != PERF_TYPE_SOFTWARE)
		evsel = wall->evsel;
	evsel->core.attr.task = 1;
	evsel->core.attr.config1 |= PERF_WAITS_AT_EXIT;
}

static int prepare(void)
{
	struct record_opts *opts = recorder.opts;
	struct perf_event_attr *attr;
	int refusal;

	if (!wall->evsel)
		return 0;

	refusal = kernel__refuses_frames(KERNEL_WAITS_FRAMES, KERNEL_WAITS);
	if (refusal == -EOPNOTSUPP) {
		pr_err("--wall-clock needs a kernel with CONFIG_PERF_EVENTS_WAITS\n");
		return refusal;
	}
	if (refusal && !quiet && !opts->all_user && !opts->user_callchains)
		pr_warning("The stacks will lack kernel frames, which need CAP_SYS_ADMIN and kernel.kptr_restrict < 2.\n");

	sleeping_stacks__limit_fields(wall->evsel, opts);
	attr = &wall->evsel->core.attr;
	attr->sample_type |= PERF_SAMPLE_RAW;
	wall->wakers = !kernel__refuses(KERNEL_WAKERS);
	attr->sample_period = wall->period.interval_ms * NSEC_PER_MSEC * TIMER_SHARE;
	attr->config1 |= PERF_WAITS_RANDOM_PERIODS;
	ask_for_last_figures();
	attr->exclude_kernel |= refusal && !perf_event_paranoid_check(1);
	attr->exclude_callchain_kernel |= refusal || attr->exclude_kernel;

	/* Each tick needs the timer's samples since the last. */
	attr->write_backward = 0;

	wall->ledger.youth = (u64)YOUTH * wall->period.interval_ms * NSEC_PER_MSEC;
	wall->out.evsel = wall->evsel;
	return 0;
}

static int after_drain(enum record_occasion occasion)
{
	int result = wall_clock__tick(wall, occasion);

	if (occasion == RECORD_END)
		sleeping_gaps__warn(&wall->gaps);
	return result > 0 ? recorder__end_round() : result;
}

static u64 due(void)
{
	return wall->due;
}

static void free_memory(void)
{
	free(wall->out.buffer);
	strlist__delete(wall->ledger.cgroups);
}

static const struct option options[] = {
	OPT_CALLBACK_OPTARG(0, "wall-clock", NULL, NULL, "ms",
			    "account for all of each thread's time, looking this often", parse),
	OPT_END()
};

const struct record_part wall_clock_part = {
	.options	= options,
	.configure	= configure,
	.add_threads	= add_threads,
	.prepare	= prepare,
	.after_drain	= after_drain,
	.due		= due,
	.exit		= free_memory,
};
