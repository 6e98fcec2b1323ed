// SPDX-License-Identifier: GPL-2.0
/*
 * The digest of a file's contents, which is in recordings and so can never change.
 *
 * Like a build id, it tells files apart but does not stand up to forgery. A cryptographic
 * hash would cost many times what copying the file does.
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "digest.h"
#include "util/build-id.h"

#define LANES	4
#define BLOCK	(LANES * sizeof(u64))

/* Each step can be undone, so two files that differ in only one word never have the same lanes. */
static u64 stir(u64 lane, u64 word)
{
	lane = (lane ^ word) * 0x9e3779b97f4a7c15ULL;
	lane = (lane ^ lane >> 32) * 0x9e3779b97f4a7c15ULL;
	return lane ^ lane >> 29;
}

/* Of the first @size bytes. It has the form of a build id, so that the cache can go by it. */
int fd__digest(int fd, u64 size, struct build_id *digest)
{
	u64 words[SZ_64K / sizeof(u64)], lanes[LANES] = { 1, 2, 3, 4 };

	for (u64 at = 0; at < size; at += sizeof(words)) {
		size_t length = min_t(u64, size - at, sizeof(words));
		ssize_t got = pread(fd, words, length, at);

		if (got != (ssize_t)length)
			return got < 0 ? -errno : -ENODATA;

		memset((char *)words + length, 0, -length % BLOCK);
		for (u64 *word = words; (char *)word < (char *)words + length; word += LANES) {
			for (int i = 0; i < LANES; i++)
				lanes[i] = stir(lanes[i], le64toh(word[i]));
		}
	}

	for (int i = 0; i < 2 * LANES; i++)
		lanes[i % LANES] = stir(lanes[i % LANES], lanes[(i + LANES - 1) % LANES] + size);
	for (int i = 0; i < LANES; i++)
		lanes[i] = htole64(lanes[i]);

	build_id__init(digest, (u8 *)lanes, BUILD_ID_SIZE);
	return 0;
}

bool digest__parse(struct build_id *digest, const char *hex)
{
	struct build_id parsed = { .size = BUILD_ID_SIZE };

	if (strspn(hex, "0123456789abcdef") != 2 * BUILD_ID_SIZE)
		return false;

	for (int i = 0; i < BUILD_ID_SIZE; i++) {
		char byte[] = { hex[2 * i], hex[2 * i + 1], '\0' };

		parsed.data[i] = strtoul(byte, NULL, 16);
	}
	*digest = parsed;
	return true;
}

u64 digest__of_words(const u64 *words, size_t nr)
{
	u64 lane = 1;

	while (nr--)
		lane = stir(lane, *words++);
	return lane;
}
