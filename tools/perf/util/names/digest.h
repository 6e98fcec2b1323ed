/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_DIGEST_H
#define __PERF_NAMES_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct build_id;

int fd__digest(int fd, u64 size, struct build_id *digest);
bool digest__parse(struct build_id *digest, const char *hex);
u64 digest__of_words(const u64 *words, size_t nr);

#endif /* __PERF_NAMES_DIGEST_H */
