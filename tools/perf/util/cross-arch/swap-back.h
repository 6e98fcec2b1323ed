/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CROSS_ARCH_SWAP_BACK_H
#define __PERF_CROSS_ARCH_SWAP_BACK_H

struct evlist;
struct evsel;
struct perf_header;
struct perf_sample;
union perf_event;

void evsel__unparse_sample(struct evsel *evsel, union perf_event *copy,
			   const union perf_event *event, const struct perf_sample *sample);
void *evlist__as_recorded(struct evlist *evlist, union perf_event *event,
			  const struct perf_sample *sample);

int perf_header__swap_back_file(const struct perf_header *header, int fd,
				const unsigned long *copied);
int perf_header__write_swapped_pipe(int fd);

#endif /* __PERF_CROSS_ARCH_SWAP_BACK_H */
