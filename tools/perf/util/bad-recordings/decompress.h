/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BAD_RECORDINGS_DECOMPRESS_H
#define __PERF_BAD_RECORDINGS_DECOMPRESS_H

#include <stddef.h>

struct decomp;
struct zstd_data;

int decomp__fill(struct decomp **decomp, struct zstd_data *zstd, void *src, size_t src_size);

#endif /* __PERF_BAD_RECORDINGS_DECOMPRESS_H */
