// SPDX-License-Identifier: GPL-2.0
/*
 * A quick look at a recording: which events it has, and which time it covers. A session
 * would take a hundred times as long, and a folder has thousands of files.
 */
#include <byteswap.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "member.h"
#include "util/event.h"
#include "util/memswap.h"
#include "util/names/digest.h"
#include "util/session.h"
#include "util/time-of-day/anchor.h"

#define MAX_EVENTS	4096
/* The first anchor is among the few records that lead a file. */
#define LEAD_SIZE	512

struct peek {
	struct folder_member *member;
	struct perf_file_header file;
	struct perf_header header;
	int fd;
};

static bool read_words(struct peek *peek, u64 offset, void *words, size_t size)
{
	if (pread(peek->fd, words, size, offset) != (ssize_t)size)
		return false;

	if (peek->header.needs_swap)
		mem_bswap_64(words, size);
	return true;
}

/* All that decides what a sample counts, and how any record is laid out. */
static u64 add_event(const struct peek *peek, const struct perf_event_attr *attr)
{
	u64 words[] = {
		peek->member->events, peek->header.needs_swap, attr->type, attr->config,
		attr->sample_type, attr->read_format, attr->sample_id_all, attr->write_backward,
		attr->branch_sample_type, attr->sample_regs_user, attr->sample_regs_intr,
	};

	return digest__of_words(words, ARRAY_SIZE(words));
}

static bool read_events(struct peek *peek)
{
	u64 nr = peek->file.attr_size ? peek->file.attrs.size / peek->file.attr_size : 0;
	size_t size = peek->file.attr_size - sizeof(struct perf_file_section);

	for (u64 i = 0; i < nr && nr <= MAX_EVENTS; i++) {
		u64 offset = peek->file.attrs.offset + i * peek->file.attr_size;
		struct perf_event_attr attr = {};
		struct perf_file_section ids;

		if (pread(peek->fd, &attr, min(size, sizeof(attr)), offset) < PERF_ATTR_SIZE_VER0)
			return false;
		if (peek->header.needs_swap)
			perf_event__attr_swap(&attr);
		if (attr.write_backward && read_words(peek, offset + size, &ids, sizeof(ids)))
			read_words(peek, ids.offset, &peek->member->flight, sizeof(u64));

		peek->member->events = add_event(peek, &attr);
	}

	return nr && nr <= MAX_EVENTS;
}

static bool find_feature(struct peek *peek, int feature, struct perf_file_section *section)
{
	u64 before = 0;

	for (int i = 0; i < feature; i++)
		before += perf_header__has_feat(&peek->header, i);

	return !peek->member->unfinished && perf_header__has_feat(&peek->header, feature) &&
	       read_words(peek, peek->header.feat_offset + before * sizeof(*section), section,
			  sizeof(*section));
}

static bool read_feature(struct peek *peek, int feature, u64 *words, size_t size)
{
	struct perf_file_section section;

	return find_feature(peek, feature, &section) && section.size >= size &&
	       read_words(peek, section.offset, words, size);
}

static bool read_first_anchor(struct peek *peek, struct tod_anchor *anchor)
{
	u64 lead[LEAD_SIZE / sizeof(u64)];
	ssize_t size = pread(peek->fd, lead, sizeof(lead), peek->file.data.offset);
	union perf_event *event = (void *)lead;

	while (size >= (ssize_t)sizeof(struct tod_record)) {
		if (peek->header.needs_swap) {
			perf_event_header__bswap(&event->header);
			event->event_update.type = bswap_64(event->event_update.type);
		}
		if (tod_record__read(event, anchor))
			return true;
		if (event->header.size < 2 * sizeof(u64) || event->header.size % sizeof(u64))
			break;

		size -= event->header.size;
		event = (void *)event + min_t(size_t, event->header.size, sizeof(lead));
	}

	return false;
}

static void read_times(struct peek *peek, const struct stat *info)
{
	struct folder_member *member = peek->member;
	struct { u64 version_and_id, tod, time; } clock;
	bool has_clock = read_feature(peek, HEADER_CLOCK_DATA, (u64 *)&clock, sizeof(clock));
	struct tod_anchor first;
	u64 samples[2];

	if (read_first_anchor(peek, &first)) {
		member->boot = first.boot;
		member->from = first.tod;
		member->to = has_clock ? first.tod + clock.time - first.time :
			     member->live_fd >= 0 ? ULLONG_MAX :
			     max_t(u64, first.tod, (u64)(info->st_mtime + 1) * NSEC_PER_SEC);

		/* If the clock was set meanwhile, it has times by both settings. */
		if (has_clock) {
			member->from = min(member->from, clock.tod - (clock.time - first.time));
			member->to = max(member->to, clock.tod);
		}
	} else if (has_clock) {
		/* As stock perf writes it, with -k. */
		bool known = read_feature(peek, HEADER_SAMPLE_TIME, samples, sizeof(samples)) &&
			     samples[1];

		member->from = clock.tod + (known ? samples[0] - clock.time : 0);
		member->to = known ? clock.tod + samples[1] - clock.time : ULLONG_MAX;
	}
}

/* Fills in all but its path and its @live_fd. */
void folder_member__peek(struct folder_member *member, int fd)
{
	struct peek peek = { .member = member, .fd = fd };
	struct stat info = {};
	u64 start[2];

	fstat(fd, &info);
	member->device = info.st_dev;
	member->inode = info.st_ino;
	if (!read_words(&peek, 0, start, sizeof(start)) || !is_perf_magic(start[0])) {
		member->fault = "it is not a recording";
	} else if (start[1] == sizeof(start) || bswap_64(start[1]) == sizeof(start)) {
		member->fault = "it was recorded to a pipe, and can only be read alone";
	} else if (info.st_size < (off_t)sizeof(peek.file) ||
		   perf_file_header__read(&peek.file, &peek.header, fd) || !read_events(&peek)) {
		member->fault = "its header is damaged";
	} else {
		member->unfinished = !peek.file.data.size;
		member->empty = (u64)info.st_size <= peek.file.data.offset;
		find_feature(&peek, HEADER_BUILD_ID, &member->build_ids);
		read_times(&peek, &info);
	}
}
