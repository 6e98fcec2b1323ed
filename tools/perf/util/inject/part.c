// SPDX-License-Identifier: GPL-2.0
/*
 * perf record: asking the kernel for its facts, and putting them first in each file.
 */
#include <errno.h>

#include "query.h"
#include "util/data.h"
#include "util/evlist.h"
#include "util/record.h"
#include "util/recorder/recorder.h"
#include "util/session.h"

static int opened(void)
{
	struct machine *host = &recorder.session->machines.host;

	if (machine__ask_for_facts(host) == -EACCES && !evlist__exclude_kernel(recorder.evlist))
		machine__warn_offset_refused(host);
	return 0;
}

/* In a pipe, they have to follow the attrs. */
static int describe(enum record_subject subject)
{
	if (subject != (perf_data__is_pipe(recorder.data) ? RECORD_SETUP : RECORD_LEAD))
		return 0;

	return perf_event__synthesize_facts(recorder.tool, recorder__add_record,
					    &recorder.session->machines.host);
}

const struct record_part inject_part = {
	.opened		= opened,
	.describe	= describe,
};
