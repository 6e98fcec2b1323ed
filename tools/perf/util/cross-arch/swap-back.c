// SPDX-License-Identifier: GPL-2.0
/*
 * From host order back to that of a recording which had to be swapped.
 */
#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/bitmap.h>
#include <linux/bitops.h>

#include "util/attr-swap.h"
#include "swap-back.h"
#include "util/bad-recordings/feature-layout.h"
#include "util/branch.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/memswap.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/util.h"

/* Two u32s of the other byte order, after they have been swapped as one u64. */
static u64 swapped_pair(u32 first, u32 second)
{
	union u64_swap pair = { .val32 = { bswap_32(first), bswap_32(second) } };

	return bswap_64(pair.val64);
}

/* Swapping the flags only moves bits, so find where each one went. */
static u64 swap_back_branch_flags(u64 flags)
{
	static u64 moved_to[64];
	u64 before = 0;

	for (int bit = 0; bit < 64; bit++) {
		if (!moved_to[bit])
			moved_to[bit] = evsel__bitfield_swap_branch_flags(1ULL << bit);
		if (flags & moved_to[bit])
			before |= 1ULL << bit;
	}
	return before;
}

static void unparse_ids(struct evsel *evsel, union perf_event *event,
			const struct perf_sample *sample)
{
	u64 before_cpu = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			 PERF_SAMPLE_STREAM_ID;
	u64 type = evsel->core.attr.sample_type;
	__u64 *words = event->sample.array;

	if (event->header.type == PERF_RECORD_SAMPLE) {
		words += hweight64(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
		before_cpu |= PERF_SAMPLE_ADDR;
	} else if (evsel->core.attr.sample_id_all) {
		words = (void *)event + evsel__event_size(evsel, event) - evsel__id_hdr_size(evsel);
	} else {
		return;
	}

	if (type & PERF_SAMPLE_TID)
		words[0] = swapped_pair(sample->pid, sample->tid);
	if (type & PERF_SAMPLE_CPU)
		words[hweight64(type & before_cpu)] = swapped_pair(sample->cpu, 0);
}

/*
 * The session swaps a sample as so many u64s, and evsel__parse_sample() then
 * mends some of its parts in place. One that was synthesized is in host order
 * throughout. Either way, leave @copy as it would be between those two steps.
 * @copy has the contents of @event, into which @sample points, and may be it.
 */
void evsel__unparse_sample(struct evsel *evsel, union perf_event *copy,
			   const union perf_event *event, const struct perf_sample *sample)
{
	ptrdiff_t shift = (void *)copy - (void *)event;

	if (!evsel->needs_swap)
		return;

	unparse_ids(evsel, copy, sample);
	if (event->header.type != PERF_RECORD_SAMPLE)
		return;

	if (sample->raw_data) {
		u32 *size = sample->raw_data + shift - sizeof(*size);

		*size = bswap_32(sample->raw_size);
		mem_bswap_64(size, sample->raw_size);
	}

	if (sample->branch_stack) {
		struct branch_stack *stack = (void *)sample->branch_stack + shift;
		struct branch_entry *entry = sample->no_hw_idx ? (void *)&stack->hw_idx :
								 stack->entries;

		for (u64 i = 0; i < stack->nr; i++)
			entry[i].flags.value = swap_back_branch_flags(entry[i].flags.value);
	}

	if (sample->aux_sample.size)
		mem_bswap_64(sample->aux_sample.data + shift, sample->aux_sample.size);
}

/*
 * The bytes of @event in the order of the recording that @evlist is from, valid
 * until the next call. For a kernel record, @sample is what it was parsed to or
 * synthesized from.
 */
void *evlist__as_recorded(struct evlist *evlist, union perf_event *event,
			  const struct perf_sample *sample)
{
	static u64 buf[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
	union perf_event *copy = (void *)buf;

	if (!evlist__env(evlist) || !evlist__env(evlist)->other_byte_order)
		return event;

	memcpy(copy, event, event->header.size);
	if (sample && event->header.type < PERF_RECORD_MAX) {
		struct evsel *evsel = evlist__event2evsel(evlist, event);

		if (evsel)
			evsel__unparse_sample(evsel, copy, event, sample);
	}

	perf_event__swap_back(copy, evlist__nr_entries(evlist) && evlist__sample_id_all(evlist));
	return copy;
}

/* Writes @data, which perf_file_section__read() gave, back to where it was and frees it. */
static bool put_back(const struct perf_file_section *section, int fd, void *data)
{
	bool ok = pwrite(fd, data, section->size, section->offset) == (ssize_t)section->size;

	free(data);
	return ok;
}

static bool swap_back_words(const struct perf_file_section *section, int fd)
{
	void *words = perf_file_section__read(section, fd);

	if (!words)
		return false;

	mem_bswap_64(words, section->size);
	return put_back(section, fd, words);
}

static bool swap_back_attrs(const struct perf_file_section *section, int fd)
{
	struct {
		struct perf_event_attr attr;
		struct perf_file_section ids;
	} *attrs = perf_file_section__read(section, fd);
	bool ok = true;

	if (!attrs)
		return false;

	for (size_t i = 0; ok && i < section->size / sizeof(*attrs); i++) {
		ok = swap_back_words(&attrs[i].ids, fd);
		mem_bswap_64(&attrs[i].ids, sizeof(attrs[i].ids));
		perf_event_attr__swap_back(&attrs[i].attr);
	}
	return put_back(section, fd, attrs) && ok;
}

static bool swap_back_feature(const struct perf_header *header, int feat,
			      const struct perf_file_section *section, int fd)
{
	void *data = perf_file_section__read(section, fd);
	bool ok;

	if (!data)
		return false;

	ok = perf_header__swap_back_feature(header, feat, data, section->size);
	return put_back(section, fd, data) && ok;
}

static bool swap_back_features(const struct perf_header *header, int fd,
			       const unsigned long *copied)
{
	struct perf_file_section *sections, *next, table = {
		.offset = header->feat_offset,
		.size = bitmap_weight(header->adds_features, HEADER_FEAT_BITS) * sizeof(table),
	};
	bool ok = true;
	int feat;

	sections = perf_file_section__read(&table, fd);
	if (!sections)
		return false;

	next = sections;
	for_each_set_bit(feat, header->adds_features, HEADER_FEAT_BITS) {
		if (ok && !test_bit(feat, copied))
			ok = swap_back_feature(header, feat, next, fd);
		next++;
	}

	free(sections);
	return ok && swap_back_words(&table, fd);
}

/*
 * Turns the header that has just been written to @fd. The features in @copied
 * are straight from the input, and so in its order already.
 */
int perf_header__swap_back_file(const struct perf_header *header, int fd,
				const unsigned long *copied)
{
	struct perf_file_header file;
	struct perf_file_section start = { .size = sizeof(file) };

	if (preadn(fd, &file, sizeof(file), 0) == sizeof(file) &&
	    swap_back_attrs(&file.attrs, fd) && swap_back_features(header, fd, copied) &&
	    swap_back_words(&start, fd))
		return 0;

	pr_err("Failed to write the header in the recording's byte order\n");
	return -EIO;
}

int perf_header__write_swapped_pipe(int fd)
{
	struct perf_pipe_file_header header = { .size = bswap_64(sizeof(header)) };

	memcpy(&header.magic, host_is_bigendian() ? "PERFILE2" : "2ELIFREP", sizeof(header.magic));
	return writen(fd, &header, sizeof(header)) == sizeof(header) ? 0 : -errno;
}
