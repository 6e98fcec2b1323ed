/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_NAMES_STORE_H
#define __PERF_NAMES_STORE_H

#include <stdbool.h>
#include <linux/types.h>

struct build_id;
struct nsinfo;

/* How much may be copied for one output file, and how much has been. Processes share it. */
struct store_room {
	u64 limit, taken;
};

void store__make_way(const char *build_id, const char *file);

bool store__has(const struct build_id *digest, u64 size);
bool store__recall(u64 key, struct build_id *digest);
void store__remember(u64 key, const struct build_id *digest);
int store__append(int copy, int fd, u64 size, struct store_room *room);
int store__copy(int fd, u64 size, struct store_room *room, char *partial);
int store__add(const char *partial, const char *path, const struct build_id *digest);
void store__add_by_build_id(const char *file, const struct build_id *bid, const char *path,
			    bool at_path, struct nsinfo *nsi);
void store__sweep(void);

#endif /* __PERF_NAMES_STORE_H */
