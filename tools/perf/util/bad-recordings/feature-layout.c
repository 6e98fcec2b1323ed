// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of each feature in a header: to check one before it is read, and
 * to turn one into the other byte order.
 */
#include <byteswap.h>
#include <stdlib.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "feature-layout.h"
#include "report.h"
#include "util/build-id.h"
#include "util/attr-swap.h"
#include "util/data.h"
#include "util/header.h"
#include "util/session.h"

/*
 *   4 8    a u32, a u64
 *   s      a string, after its u32 length
 *   c      a u32 number of CPUs
 *   v V    a u32, a u64 version; the rest is known only for version 1
 *   b      a bitmap, after its u64 number of bits
 *   [...]  repeated, after a u32 count
 *   {...}  repeated, after a u64 count
 *   <...>  repeated for each CPU
 *   ?      older perfs stop here
 */
static const char *const layouts[HEADER_LAST_FEATURE] = {
	[HEADER_HOSTNAME]	= "s",
	[HEADER_OSRELEASE]	= "s",
	[HEADER_VERSION]	= "s",
	[HEADER_ARCH]		= "s",
	[HEADER_NRCPUS]		= "cc",
	[HEADER_CPUDESC]	= "s",
	[HEADER_CPUID]		= "s",
	[HEADER_TOTAL_MEM]	= "8",
	[HEADER_CMDLINE]	= "[s]",
	[HEADER_CPU_TOPOLOGY]	= "[s][s]?<44>?[s]<4>",
	[HEADER_NUMA_TOPOLOGY]	= "[488s]",
	[HEADER_PMU_MAPPINGS]	= "[4s]",
	[HEADER_GROUP_DESC]	= "[s44]",
	[HEADER_AUXTRACE]	= "{88}",
	[HEADER_CACHE]		= "v[4444sss]",
	[HEADER_SAMPLE_TIME]	= "88",
	[HEADER_MEM_TOPOLOGY]	= "V8{88b}",
	[HEADER_CLOCKID]	= "8",
	[HEADER_DIR_FORMAT]	= "8",
	[HEADER_COMPRESSED]	= "44444",
	[HEADER_CPU_PMU_CAPS]	= "[ss]",
	[HEADER_CLOCK_DATA]	= "v488",
	[HEADER_HYBRID_TOPOLOGY] = "[ss]",
	[HEADER_PMU_CAPS]	= "[[ss]s]",
	[HEADER_E_MACHINE]	= "44",
	[HEADER_CLN_SIZE]	= "4",
};

/* What a CPU_MAP record can express. */
#define MAX_CPUS	UINT16_MAX

struct walk {
	char *pos;
	size_t left;
	int nr_cpus;
	bool needs_swap;
	/* Swap each number in place, once it has been read. */
	bool convert;
	/* Once this is set, nothing more is taken and numbers read as 0. */
	bool bad;
};

static void *take(struct walk *w, u64 size)
{
	if (size > w->left)
		w->bad = true;
	if (w->bad)
		return NULL;

	w->left -= size;
	w->pos += size;
	return w->pos - size;
}

static u64 take_number(struct walk *w, size_t size)
{
	bool big_endian = (__BYTE_ORDER == __BIG_ENDIAN) != w->needs_swap;
	u8 *bytes = take(w, size);
	u64 value = 0;

	if (!bytes)
		return 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];

	for (size_t i = 0; w->convert && i < size; i++)
		bytes[big_endian ? i : size - 1 - i] = value >> (8 * i);

	return value;
}

static void take_string(struct walk *w, u64 size)
{
	char *string = take(w, size);

	if (!string || !memchr(string, '\0', size))
		w->bad = true;
}

static const char *end_of_group(const char *layout)
{
	for (int depth = 1; depth; layout++)
		depth += !!strchr("[{<", *layout) - !!strchr("]}>", *layout);

	return layout;
}

static void walk_layout(struct walk *w, const char *layout)
{
	while (*layout && !w->bad) {
		char code = *layout++;
		u64 n;

		switch (code) {
		case '4':
		case '8':
			take_number(w, code - '0');
			break;
		case 's':
			take_string(w, take_number(w, 4));
			break;
		case 'c':
			if (take_number(w, 4) > MAX_CPUS)
				w->bad = true;
			break;
		case 'v':
		case 'V':
			if (take_number(w, code == 'v' ? 4 : 8) != 1)
				return;
			break;
		case 'b':
			n = take_number(w, 8);
			for (n = n / 64 + !!(n % 64); n && !w->bad; n--)
				take_number(w, 8);
			break;
		case '[':
		case '{':
		case '<':
			n = code == '<' ? (u64)w->nr_cpus : take_number(w, code == '[' ? 4 : 8);
			while (n-- && !w->bad)
				walk_layout(w, layout);
			layout = end_of_group(layout);
			break;
		case '?':
			/* Anything shorter is padding. */
			if (w->left < sizeof(u64))
				return;
			break;
		default:	/* The end of a group. */
			return;
		}
	}
}

static void walk_event_desc(struct walk *w)
{
	u64 nr = take_number(w, 4), size = take_number(w, 4);

	if (size < PERF_ATTR_SIZE_VER0 || size % sizeof(u64) || size > w->left)
		w->bad = true;

	while (nr-- && !w->bad) {
		struct perf_event_attr *attr = take(w, size);
		u64 nr_ids = take_number(w, 4);

		if (w->bad)
			return;

		/* Its swap goes by its own idea of its size. */
		if (size < sizeof(*attr) &&
		    size < (w->needs_swap ? bswap_32(attr->size) : attr->size))
			w->bad = true;
		else if (w->convert)
			perf_event_attr__swap_back(attr);

		walk_layout(w, "s");
		while (nr_ids-- && !w->bad)
			take_number(w, 8);
	}
}

static void walk_build_ids(struct walk *w)
{
	while (w->left && !w->bad) {
		struct perf_record_header_build_id *entry = (void *)w->pos;
		u64 misc, size;

		take_number(w, sizeof(entry->header.type));
		misc = take_number(w, sizeof(entry->header.misc));
		size = take_number(w, sizeof(entry->header.size));
		take_number(w, sizeof(entry->pid));
		if (!take(w, sizeof(entry->build_id)))
			return;

		size -= sizeof(*entry);
		if (size > PATH_MAX ||
		    (misc & PERF_RECORD_MISC_BUILD_ID_SIZE && entry->size > BUILD_ID_SIZE))
			w->bad = true;

		take_string(w, size);
	}
}

static bool walk_feature(struct walk *w, u64 feat)
{
	if (feat == HEADER_EVENT_DESC)
		walk_event_desc(w);
	else if (feat == HEADER_BUILD_ID)
		walk_build_ids(w);
	else if (feat < HEADER_LAST_FEATURE && layouts[feat])
		walk_layout(w, layouts[feat]);

	return !w->bad;
}

/* An empty feature fits: it is never read. */
bool perf_header__feature_fits(const struct perf_header *header, u64 feat, void *data, size_t size)
{
	struct walk w = {
		.pos = data,
		.left = size,
		.nr_cpus = header->env.nr_cpus_avail,
		.needs_swap = header->needs_swap,
	};

	return !size || walk_feature(&w, feat);
}

/* From host order to the other one. Fails for a feature whose layout is not known here. */
bool perf_header__swap_back_feature(const struct perf_header *header, int feat, void *data,
				    size_t size)
{
	struct walk w = {
		.pos = data,
		.left = size,
		.nr_cpus = header->env.nr_cpus_avail,
		.convert = true,
	};

	return !size || (walk_feature(&w, feat) && !w.left);
}

/* The caller frees it. */
void *perf_file_section__read(const struct perf_file_section *section, int fd)
{
	void *data = malloc(section->size + 1);

	if (data && preadn(fd, data, section->size, section->offset) != (ssize_t)section->size) {
		free(data);
		return NULL;
	}
	return data;
}

/* If it is not, reports that and keeps everything else from reading it. */
bool perf_header__section_is_sound(struct perf_header *header, int feat,
				   const struct perf_file_section *section)
{
	struct perf_data *data = container_of(header, struct perf_session, header)->data;
	u64 end = data->file.size;
	bool sound = section->offset <= end && section->size <= end - section->offset;

	/* This one is read again to be printed, even if it is empty. */
	if (feat == HEADER_EVENT_DESC && !section->size)
		sound = false;

	if (sound) {
		void *bytes = perf_file_section__read(section, perf_data__fd(data));

		sound = bytes && perf_header__feature_fits(header, feat, bytes, section->size);
		free(bytes);
	}

	if (!sound) {
		damage__report(data->file.path, min(section->offset, end),
			       "feature %d is cut short", feat);
		__set_bit(feat, header->damaged_features);
	}
	return sound;
}
