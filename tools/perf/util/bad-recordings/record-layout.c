// SPDX-License-Identifier: GPL-2.0
/*
 * What a record of each type has to hold, for the code that reads it to stay
 * within it.
 */
#include <byteswap.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "newer-perf.h"
#include "record-layout.h"
#include "util/build-id.h"
#include "util/attr-swap.h"
#include "util/event.h"

/* The header is in host order. The rest is too, unless @needs_swap. */
struct walk {
	union perf_event *event;
	bool needs_swap;
	/* Swap each count in place, once it has been read. */
	bool swap_counts;
};

static bool holds(const struct walk *w, const void *start, u64 nr, size_t size)
{
	size_t offset = start - (void *)w->event;

	return offset <= w->event->header.size && nr <= (w->event->header.size - offset) / size;
}

/* No name is longer than a path, and tools copy names into buffers of that size. */
static bool holds_string(const struct walk *w, const void *start)
{
	size_t left = (void *)w->event + w->event->header.size - start;

	return holds(w, start, 1, 1) && memchr(start, '\0', min_t(size_t, left, PATH_MAX));
}

static u64 read_count(const struct walk *w, void *field, size_t size)
{
	union { u16 v16; u32 v32; u64 v64; } raw, swapped, *value;

	memcpy(&raw, field, size);
	if (size == sizeof(u16))
		swapped.v16 = bswap_16(raw.v16);
	else if (size == sizeof(u32))
		swapped.v32 = bswap_32(raw.v32);
	else
		swapped.v64 = bswap_64(raw.v64);

	if (w->swap_counts)
		memcpy(field, &swapped, size);

	value = w->needs_swap ? &swapped : &raw;
	return size == sizeof(u16) ? value->v16 : size == sizeof(u32) ? value->v32 : value->v64;
}

/* A field that decides the layout of others. Each is to be read once. */
#define count(w, field)		read_count(w, &(field), sizeof(field))
#define holds_array(w, array, nr)	holds(w, array, nr, sizeof((array)[0]))

static bool check_mmap2(const struct walk *w, union perf_event *event)
{
	return holds_string(w, event->mmap2.filename) &&
	       (!(event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
		event->mmap2.build_id_size <= BUILD_ID_SIZE);
}

static bool check_build_id(const struct walk *w, union perf_event *event)
{
	return holds_string(w, event->build_id.filename) &&
	       (!(event->header.misc & PERF_RECORD_MISC_BUILD_ID_SIZE) ||
		event->build_id.size <= BUILD_ID_SIZE);
}

static bool check_namespaces(const struct walk *w, union perf_event *event)
{
	u64 nr = count(w, event->namespaces.nr_namespaces);

	return holds_array(w, event->namespaces.link_info, nr);
}

static bool check_text_poke(const struct walk *w, union perf_event *event)
{
	u64 len = count(w, event->text_poke.old_len) + count(w, event->text_poke.new_len);

	return holds_array(w, event->text_poke.bytes, len);
}

static bool check_attr(const struct walk *w, union perf_event *event)
{
	u64 size = count(w, event->attr.attr.size);

	if (w->swap_counts)
		swap_precise_ip(&event->attr.attr);

	return size >= PERF_ATTR_SIZE_VER0 && !(size % sizeof(u64)) &&
	       holds(w, &event->attr.attr, size, 1);
}

static bool check_auxtrace(const struct walk *w, union perf_event *event)
{
	/* The trace follows the record, and its size is returned as a signed number. */
	return count(w, event->auxtrace.size) <= INT64_MAX;
}

static bool check_auxtrace_error(const struct walk *w, union perf_event *event)
{
	struct perf_record_auxtrace_error *error = &event->auxtrace_error;
	u64 format = count(w, error->fmt);

	/* The first format had its message where the time is now. */
	if (!format)
		return holds_string(w, &error->time);

	return holds_string(w, error->msg) && (format == 1 || holds(w, error, 1, sizeof(*error)));
}

static bool check_thread_map(const struct walk *w, union perf_event *event)
{
	return holds_array(w, event->thread_map.entries, count(w, event->thread_map.nr));
}

/* @map is a struct perf_record_cpu_map_data, whose packed members have no usable address. */
static bool holds_cpus(const struct walk *w, void *map)
{
	const size_t mask64 = offsetof(struct perf_record_cpu_map_data, mask64_data.mask);
	u16 *words = map;
	u64 nr, size;

	if (!holds_array(w, words, 2))
		return false;

	switch (count(w, words[0])) {
	case PERF_CPU_MAP__CPUS:
		return holds_array(w, &words[2], count(w, words[1]));
	case PERF_CPU_MAP__MASK:
		if (!holds_array(w, words, 3))
			return false;

		nr = count(w, words[1]);
		size = count(w, words[2]);
		return (size == sizeof(u32) && holds(w, &words[3], nr, size)) ||
		       (size == sizeof(u64) && holds(w, map + mask64, nr, size));
	case PERF_CPU_MAP__RANGE_CPUS:
		return holds_array(w, words, 4) && count(w, words[2]) <= count(w, words[3]) &&
		       *(u8 *)&words[1] <= 1;
	default:
		return false;
	}
}

static bool check_cpu_map(const struct walk *w, union perf_event *event)
{
	return holds_cpus(w, &event->header + 1);
}

static bool check_stat_config(const struct walk *w, union perf_event *event)
{
	return holds_array(w, event->stat_config.data, count(w, event->stat_config.nr));
}

static bool check_event_update(const struct walk *w, union perf_event *event)
{
	void *value = event->event_update.unit;

	switch (count(w, event->event_update.type)) {
	case PERF_EVENT_UPDATE__UNIT:
	case PERF_EVENT_UPDATE__NAME:
		return holds_string(w, value);
	case PERF_EVENT_UPDATE__SCALE:
		return holds(w, value, 1, sizeof(double));
	case PERF_EVENT_UPDATE__CPUS:
		return holds_cpus(w, value);
	default:
		return true;
	}
}

static bool check_time_conv(const struct walk *w, union perf_event *event)
{
	return !event_contains(event->time_conv, time_cycles) ||
	       holds(w, event, 1, sizeof(event->time_conv));
}

static bool check_compressed2(const struct walk *w, union perf_event *event)
{
	return holds_array(w, event->pack2.data, count(w, event->pack2.data_size));
}

static bool check_callchain(const struct walk *w, union perf_event *event)
{
	return holds_array(w, event->callchain_deferred.ips,
			   count(w, event->callchain_deferred.nr));
}

static bool check_bpf_metadata(const struct walk *w, union perf_event *event)
{
	return holds_array(w, event->bpf_metadata.entries,
			   count(w, event->bpf_metadata.nr_entries));
}

struct layout {
	/* Of the part that is always there. */
	u16 size;
	/* A string follows that part. */
	bool string;
	/* Some perf has written this type without padding it to 8 bytes. */
	bool unpadded;
	bool (*check)(const struct walk *w, union perf_event *event);
};

#define WHOLE(name)	.size = sizeof(struct perf_record_##name)
#define UP_TO(field)	.size = offsetof(union perf_event, field)

/* A type without an entry needs only its header. */
static const struct layout layouts[PERF_RECORD_HEADER_MAX] = {
	[PERF_RECORD_MMAP]		= { UP_TO(mmap.filename), .string = true },
	[PERF_RECORD_LOST]		= { WHOLE(lost) },
	[PERF_RECORD_COMM]		= { UP_TO(comm.comm), .string = true },
	[PERF_RECORD_EXIT]		= { WHOLE(fork) },
	[PERF_RECORD_THROTTLE]		= { WHOLE(throttle) },
	[PERF_RECORD_UNTHROTTLE]	= { WHOLE(throttle) },
	[PERF_RECORD_FORK]		= { WHOLE(fork) },
	[PERF_RECORD_READ]		= { UP_TO(read.time_enabled) },
	[PERF_RECORD_MMAP2]		= { UP_TO(mmap2.filename), .check = check_mmap2 },
	[PERF_RECORD_AUX]		= { WHOLE(aux) },
	[PERF_RECORD_ITRACE_START]	= { WHOLE(itrace_start) },
	[PERF_RECORD_LOST_SAMPLES]	= { WHOLE(lost_samples) },
	[PERF_RECORD_SWITCH_CPU_WIDE]	= { WHOLE(switch) },
	[PERF_RECORD_NAMESPACES]	= { WHOLE(namespaces), .check = check_namespaces },
	[PERF_RECORD_KSYMBOL]		= { UP_TO(ksymbol.name), .string = true },
	[PERF_RECORD_BPF_EVENT]		= { WHOLE(bpf_event) },
	[PERF_RECORD_CGROUP]		= { UP_TO(cgroup.path), .string = true },
	[PERF_RECORD_TEXT_POKE]		= { UP_TO(text_poke.bytes), .check = check_text_poke },
	[PERF_RECORD_AUX_OUTPUT_HW_ID]	= { WHOLE(aux_output_hw_id) },
	[PERF_RECORD_CALLCHAIN_DEFERRED] = { WHOLE(callchain_deferred), .check = check_callchain },

	[PERF_RECORD_HEADER_ATTR]	= { UP_TO(attr.attr.config2), .check = check_attr },
	[PERF_RECORD_HEADER_EVENT_TYPE]	= { UP_TO(event_type.event_type.name), .unpadded = true },
	[PERF_RECORD_HEADER_TRACING_DATA] = { UP_TO(tracing_data.pad), .unpadded = true },
	[PERF_RECORD_HEADER_BUILD_ID]	= { WHOLE(header_build_id), .check = check_build_id,
					    .unpadded = true },
	[PERF_RECORD_ID_INDEX]		= { WHOLE(id_index) },
	[PERF_RECORD_AUXTRACE_INFO]	= { WHOLE(auxtrace_info) },
	[PERF_RECORD_AUXTRACE]		= { WHOLE(auxtrace), .check = check_auxtrace },
	[PERF_RECORD_AUXTRACE_ERROR]	= { UP_TO(auxtrace_error.time),
					    .check = check_auxtrace_error },
	[PERF_RECORD_THREAD_MAP]	= { WHOLE(thread_map), .check = check_thread_map },
	[PERF_RECORD_CPU_MAP]		= { .check = check_cpu_map, .unpadded = true },
	[PERF_RECORD_STAT_CONFIG]	= { WHOLE(stat_config), .check = check_stat_config },
	[PERF_RECORD_STAT]		= { WHOLE(stat) },
	[PERF_RECORD_STAT_ROUND]	= { WHOLE(stat_round) },
	[PERF_RECORD_EVENT_UPDATE]	= { UP_TO(event_update.unit), .check = check_event_update,
					    .unpadded = true },
	[PERF_RECORD_TIME_CONV]		= { UP_TO(time_conv.time_cycles),
					    .check = check_time_conv },
	[PERF_RECORD_HEADER_FEATURE]	= { WHOLE(header_feature), .unpadded = true },
	[PERF_RECORD_COMPRESSED]	= { .unpadded = true },
	[PERF_RECORD_COMPRESSED2]	= { WHOLE(compressed2), .check = check_compressed2,
					    .unpadded = true },
	[PERF_RECORD_BPF_METADATA]	= { WHOLE(bpf_metadata), .check = check_bpf_metadata },
};

static const char *walk_record(const struct walk *w)
{
	union perf_event *event = w->event;
	const struct layout *layout;

	if (!perf_event__is_known(event->header.type))
		return NULL;

	layout = &layouts[event->header.type];
	if (event->header.size < layout->size)
		return "is too short for its type";
	if (event->header.size % sizeof(u64) && !perf_event__may_be_unpadded(event->header.type))
		return "has an impossible size";
	if (layout->string && !holds_string(w, (void *)event + layout->size))
		return "has a name without an end";
	if (layout->check && !layout->check(w, event))
		return "is too short for its contents";

	return NULL;
}

/* What is wrong with @event, or NULL. Its header has been swapped; the rest has not. */
const char *perf_event__check(union perf_event *event, bool needs_swap)
{
	return walk_record(&(struct walk){ .event = event, .needs_swap = needs_swap });
}

/*
 * The byte swaps go one way: each swaps a count and then relies on it. To use
 * one on a record in host order, call this before it and again after it.
 */
void perf_event__swap_counts(union perf_event *event)
{
	walk_record(&(struct walk){ .event = event, .swap_counts = true });
}

bool perf_event__may_be_unpadded(u32 type)
{
	return !perf_event__is_known(type) || layouts[type].unpadded;
}

/* Other perfs write too long a list of threads as far as the low 16 bits of its size go. */
bool perf_event__is_wrapped_thread_map(const union perf_event *event, bool needs_swap)
{
	const struct perf_record_thread_map *map = &event->thread_map;
	u64 size;

	if (map->header.type != PERF_RECORD_THREAD_MAP || map->header.size < sizeof(*map))
		return map->header.type == PERF_RECORD_THREAD_MAP;

	size = sizeof(*map) + (needs_swap ? bswap_64(map->nr) : map->nr) * sizeof(*map->entries);
	return size > UINT16_MAX && (u16)size == map->header.size;
}

/* Whether a record of @type belongs to some event. */
bool perf_event__needs_attr(u32 type)
{
	return (type < PERF_RECORD_USER_TYPE_START && perf_event__is_known(type)) ||
	       type == PERF_RECORD_EVENT_UPDATE || type == PERF_RECORD_STAT ||
	       type == PERF_RECORD_STAT_ROUND;
}
