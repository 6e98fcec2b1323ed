// SPDX-License-Identifier: GPL-2.0
/*
 * Making the default event one that can be held to a budget. It asks for cycles, as precisely
 * as possible. That leads to IBS on AMD and to cpum_sf on s390, which keep their own rates.
 */
#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "budget.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/record.h"

#define MOST_PRECISE	3

enum verdict { CANNOT_OPEN, NO_BUDGET, TAKES_BUDGET };

static enum verdict try_precision(struct perf_event_attr attr, int precise_ip)
{
	struct perf_overhead_query query = {
		.size		= sizeof(query),
		.flags		= PERF_OVERHEAD_SET_BUDGET,
		.budget_ppm	= PERF_OVERHEAD_PPM_MAX,
	};
	bool refused;
	int fd;

	attr.precise_ip = precise_ip;
	fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return CANNOT_OPEN;

	refused = ioctl(fd, PERF_EVENT_IOC_OVERHEAD, &query) && errno == EOPNOTSUPP;
	close(fd);
	return refused ? NO_BUDGET : TAKES_BUDGET;
}

/* Takes less precision if that helps, and otherwise the clock of a machine without a PMU. */
void budget__fit_event(struct evsel *evsel, struct record_opts *opts)
{
	struct evsel_config_term *term = evsel__get_config_term(evsel, PERIOD);
	u64 period = term ? term->val.period : opts->user_interval;
	struct perf_event_attr attr = evsel->core.attr;
	bool refused = false;
	char unused[128];

	if (!evsel->precise_max)
		return;

	attr.size = sizeof(attr);
	attr.disabled = 1;
	attr.sample_type = PERF_SAMPLE_PERIOD;
	attr.freq = period == ULLONG_MAX;
	attr.sample_period = attr.freq ? 100 : period;
	attr.exclude_kernel |= !perf_event_paranoid_check(1);

	for (int precise_ip = MOST_PRECISE; precise_ip >= 0; precise_ip--) {
		enum verdict verdict = try_precision(attr, precise_ip);

		refused |= verdict == NO_BUDGET;
		if (verdict != TAKES_BUDGET)
			continue;

		if (refused) {
			pr_debug("A budget allows %s a precision of %d\n", evsel__name(evsel),
				 precise_ip);
			evsel->precise_max = false;
			evsel->core.attr.precise_ip = precise_ip;
		}
		return;
	}

	if (refused && evsel__fallback(evsel, &opts->target, ENOENT, unused, sizeof(unused)))
		pr_warning("Sampling %s, as this machine's cycles cannot be held to a budget.\n",
			   evsel__name(evsel));
}
