// SPDX-License-Identifier: GPL-2.0
/*
 * Showing jiffies as time, by the HZ that a recording states.
 */
#include <string.h>
#include <linux/time64.h>

#include "jiffies.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/sample.h"

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#endif

/* The timeout of a timer:timer_start sample, as time. Prints nothing for other samples. */
int perf_sample__fprintf_jiffies(struct perf_sample *sample __maybe_unused,
				 struct evsel *evsel __maybe_unused,
				 const struct machine *machine __maybe_unused,
				 FILE *fp __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	struct tep_format_field *expires;
	double msec;
	s64 jiffies;

	if (!machine->facts.hz || !sample->raw_data || !evsel->tp_format ||
	    strcmp(evsel->tp_format->name, "timer_start") ||
	    strcmp(evsel->tp_format->system, "timer"))
		return 0;

	expires = evsel__field(evsel, "expires");
	if (!expires)
		return 0;

	jiffies = perf_sample__intval(sample, "expires") - perf_sample__intval(sample, "now");
	if (expires->size == sizeof(s32))
		jiffies = (s32)jiffies;

	msec = (double)jiffies * MSEC_PER_SEC / machine->facts.hz;
	return fprintf(fp, " (%.*f ms)", MSEC_PER_SEC % machine->facts.hz ? 3 : 0, msec);
#else
	return 0;
#endif
}
