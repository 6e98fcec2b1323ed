/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_REPIPE_HEADER_H
#define __PERF_CROSS_ARCH_REPIPE_HEADER_H

#include <stddef.h>
#include "util/header.h"
#include "util/synthetic-events.h"

struct perf_data;

/* The features that came in a pipe, as they came, until a file's header is written. */
struct kept_features {
	struct kept_feature {
		void *data;
		size_t size;
	} feat[HEADER_LAST_FEATURE];
};

int kept_features__add(struct kept_features *kept, struct perf_session *session,
		       union perf_event *event);
void kept_features__exit(struct kept_features *kept);

int perf_session__repipe_header(struct perf_session *session, const struct perf_tool *tool,
				const struct perf_file_section *sections, struct perf_data *output,
				perf_event__handler_t process);

#endif /* __PERF_CROSS_ARCH_REPIPE_HEADER_H */
