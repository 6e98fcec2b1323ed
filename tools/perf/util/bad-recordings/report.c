// SPDX-License-Identifier: GPL-2.0
/*
 * Reporting that a recording is truncated or damaged.
 *
 * Damage is not returned as an error, since a command that sees one prints
 * nothing. It is reported here, and becomes the exit status once the command
 * has shown what there was to read.
 */
#include <stdarg.h>
#include <stdio.h>

#include "newer-perf.h"
#include "report.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/header.h"
#include "util/session.h"

/* One fault can spoil every record after it. */
#define MAX_REPORTS	5

static u64 nr_reports;
static bool noted, excused;

void damage__report(const char *path, unsigned long long offset, const char *fmt, ...)
{
	char fault[256];
	va_list args;

	if (excused)
		return;

	if (++nr_reports > MAX_REPORTS && verbose <= 0) {
		if (nr_reports == MAX_REPORTS + 1)
			pr_err("There is more damage, which -v lists.\n");
		return;
	}

	va_start(args, fmt);
	vsnprintf(fault, sizeof(fault), fmt, args);
	va_end(args);

	pr_err("%s: %s at offset %#llx (%llu): %s\n", path,
	       is_from_simpleperf ? "not in perf's own format" : "truncated or damaged",
	       offset, offset, fault);
}

/* For input that was left out, which the caller has explained. */
void damage__note(void)
{
	noted = true;
}

/* While a file is read that is still being written. */
void damage__excuse(bool excuse)
{
	excused = excuse;
}

bool damage__found(void)
{
	return nr_reports || noted;
}

/* @path and @offset are those that the session passes along with a record. */
void perf_session__bad_record(struct perf_session *session, const char *path, u64 offset,
			      const char *fault)
{
	/* In a pipe, it counts from the first record. */
	if (session->data && perf_data__is_pipe(session->data)) {
		offset += sizeof(struct perf_pipe_file_header);
		path = session->data->path;
	}

	damage__report(path ?: "-", offset, "the record %s", fault);
}
