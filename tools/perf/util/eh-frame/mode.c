// SPDX-License-Identifier: GPL-2.0
/*
 * --call-graph eh_frame: the kernel finds the user frames by each program's .eh_frame.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <linux/kernel.h>
#include <linux/perf_eh_frame.h>

#include "mode.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/printable.h"
#include "util/replay/abilities.h"
#include "util/util.h"

/* Asking takes an event of its own, and several options may want to know. */
bool eh_frame__available(void)
{
	static int available = -1;

	if (available < 0)
		available = kernel__knows_ioctl(PERF_EVENT_IOC_EH_FRAME);
	return available;
}

/* @frames is what follows the comma, if anything does. */
int eh_frame__parse(struct callchain_param *param, const char *frames)
{
	char *end;
	long most;

	param->record_mode = CALLCHAIN_EH_FRAME;
	if (!frames)
		return 0;

	most = strtol(frames, &end, 10);
	if (*end || most <= 0) {
		pr_err("callchain: '%s' is not a number of frames\n", printable(frames));
		return -EINVAL;
	}

	if (most < sysctl__max_stack())
		param->max_stack = most;
	else if (most > sysctl__max_stack())
		pr_warning("callchain: kernel.perf_event_max_stack allows only %d frames\n",
			   sysctl__max_stack());
	return 0;
}

/* For each descriptor of an event, before it has a ring. Returns as ioctl() does. */
int eh_frame__ask(struct evsel *evsel, int fd)
{
	int err;

	if (!evsel->eh_frame || !evsel__has_callchain(evsel) ||
	    !ioctl(fd, PERF_EVENT_IOC_EH_FRAME, 0))
		return 0;

	err = errno;
	if (err == ENOTTY || err == EOPNOTSUPP)
		pr_err("--call-graph eh_frame needs a kernel with CONFIG_PERF_EVENTS_EH_FRAME, on x86_64, s390x or arm64\n");
	errno = err;
	return -1;
}

/* Stating the kernel's limit in the attr tells readers how deep the callchains may be. */
void eh_frame__configure(struct evsel *evsel, const struct callchain_param *param)
{
	evsel->eh_frame = param->record_mode == CALLCHAIN_EH_FRAME;
	if (evsel->eh_frame && !param->max_stack)
		evsel->core.attr.sample_max_stack = min(sysctl__max_stack(), USHRT_MAX);
}

static bool reader_has_no_limit;

/* For a reader's --max-stack, which is MAX_STACK_UNSET if that was not given. */
int eh_frame__settle_max_stack(int given)
{
	reader_has_no_limit = given == MAX_STACK_UNSET;
	return reader_has_no_limit ? PERF_MAX_STACK_DEPTH : given;
}

/* How many of the frames that the kernel has given @evsel are to be read. */
int eh_frame__max_stack(const struct evsel *evsel, int max_stack)
{
	return reader_has_no_limit ? max_t(int, max_stack, evsel->core.attr.sample_max_stack) :
				     max_stack;
}
