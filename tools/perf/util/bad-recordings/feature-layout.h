/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_FEATURE_LAYOUT_H
#define __PERF_BAD_RECORDINGS_FEATURE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct perf_file_section;
struct perf_header;

bool perf_header__feature_fits(const struct perf_header *header, u64 feat, void *data, size_t size);
bool perf_header__section_is_sound(struct perf_header *header, int feat,
				   const struct perf_file_section *section);
bool perf_header__swap_back_feature(const struct perf_header *header, int feat, void *data,
				    size_t size);

void *perf_file_section__read(const struct perf_file_section *section, int fd);

#endif /* __PERF_BAD_RECORDINGS_FEATURE_LAYOUT_H */
