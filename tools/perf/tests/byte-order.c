// SPDX-License-Identifier: GPL-2.0
/*
 * Every record type and every field of the attr has a byte swap, and it can be
 * undone. A type or field that is added without a row fails the test.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "byte-order.h"
#include "data.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "session.h"
#include "tests.h"
#include "util.h"
#include "util/bad-recordings/newer-perf.h"
#include "util/attr-swap.h"
#include "util/cross-arch/swap-back.h"

LIST_HEAD(row_tables);

static const struct row rows[] = {
	ROW(MMAP, "4 4 8 8 8 s16" ID),
	ROW(LOST, "8 8" ID),
	ROW(COMM, "4 4 s8" ID),
	ROW(EXIT, "4 4 4 4 8" ID),
	ROW(THROTTLE, "8 8 8" ID),
	ROW(UNTHROTTLE, "8 8 8" ID),
	ROW(FORK, "4 4 4 4 8" ID),
	ROW(READ, "4 4 8" ID),
	ROW(READ, "4 4 8 8 8 8 8 8 8" ID),
	ROW(SAMPLE, "8 8"),
	ROW(MMAP2, "4 4 8 8 8 4 4 8 8 4 4 s24" ID),
	ROW(MMAP2, "4 4 8 8 8 1=20 b23 4 4 s8" ID, .misc = PERF_RECORD_MISC_MMAP_BUILD_ID),
	ROW(AUX, "8 8 8" ID),
	ROW(ITRACE_START, "4 4" ID),
	ROW(LOST_SAMPLES, "8" ID),
	ROW(SWITCH, ID),
	ROW(SWITCH_CPU_WIDE, "4 4" ID),
	ROW(NAMESPACES, "4 4 8=2 8 8 8 8" ID),
	ROW(KSYMBOL, "8 4 2 2 s16" ID),
	ROW(BPF_EVENT, "2 2 4 b8" ID),
	ROW(CGROUP, "8 s8" ID),
	ROW(TEXT_POKE, "8 2=5 2=5 b12" ID),
	ROW(AUX_OUTPUT_HW_ID, "8" ID),
	ROW(CALLCHAIN_DEFERRED, "8 8=2 8 8" ID),
	ROW(HEADER_ATTR, "4 4=64 8 8 8 8 8=0 4 4 8" ID),
	ROW(HEADER_EVENT_TYPE, "8 s64"),
	ROW(HEADER_TRACING_DATA, "4 4=0"),
	ROW(HEADER_BUILD_ID, "4 b24 s12"),
	ROW(FINISHED_ROUND, ""),
	ROW(ID_INDEX, "8=1 8 8 8 8"),
	ROW(AUXTRACE_INFO, "4 4=0 8 8"),
	ROW(AUXTRACE, "8=4096 8 8 4 4 4 4=0"),
	ROW(AUXTRACE_ERROR, "4 4 4 4 4 4=0 8 s16"),
	ROW(AUXTRACE_ERROR, "4 4 4 4 4 4=2 8 8 s64 4 4"),
	ROW(THREAD_MAP, "8=2 8 s16 8 s16"),
	ROW(CPU_MAP, "2=0 2=2 2 2"),
	ROW(CPU_MAP, "2=1 2=2 2=4 4 4 b2"),
	ROW(CPU_MAP, "2=1 2=1 2=8 b4 8 b6"),
	ROW(CPU_MAP, "2=2 1=0 1=0 2=1 2=300"),
	ROW(STAT_CONFIG, "8=3 8 8 8 8 8 8"),
	ROW(STAT, "8 4 4 8 8 8"),
	ROW(STAT_ROUND, "8 8"),
	ROW(EVENT_UPDATE, "8=0 8 s8"),
	ROW(EVENT_UPDATE, "8=1 8 8"),
	ROW(EVENT_UPDATE, "8=2 8 s16"),
	ROW(EVENT_UPDATE, "8=3 8 2=0 2=2 2 2"),
	ROW(TIME_CONV, "8 8 8"),
	ROW(TIME_CONV, "8 8 8 8 8 1 1 b6"),
	ROW(HEADER_FEATURE, "8 b12"),
	ROW(COMPRESSED, "b13"),
	ROW(FINISHED_INIT, ""),
	ROW(COMPRESSED2, "8=13 b16"),
	ROW(BPF_METADATA, "s512 8=1 s64 s256"),
	/* These two are read only in the byte order that they were written in. */
	ROW(SCHEDSTAT_CPU, "b16"),
	ROW(SCHEDSTAT_DOMAIN, "b16"),
};

CHECK_ROWS(rows)

/* Each of these claims more than it has. */
static const struct row damaged[] = {
	ROW(MMAP, "4 4 8 8 8 b16"),
	ROW(COMM, "4 4 s8 b4"),
	ROW(FORK, "4 4"),
	ROW(MMAP2, "4 4 8 8 8 1=21 b23 4 4 s8" ID, .misc = PERF_RECORD_MISC_MMAP_BUILD_ID),
	ROW(NAMESPACES, "4 4 8=0x1000000000000000 8 8"),
	ROW(TEXT_POKE, "8 2=5 2=500 b12"),
	ROW(HEADER_ATTR, "4 4=136 8 8 8 8 8=0 4 4 8"),
	ROW(AUXTRACE_ERROR, "4 4 4 4 4 4=2 8 8 s16"),
	ROW(THREAD_MAP, "8=2 8 s16"),
	ROW(CPU_MAP, "2=0 2=3 2 2"),
	ROW(CPU_MAP, "2=1 2=2 2=8 b4 8 b6"),
	ROW(CPU_MAP, "2=2 1=0 1=0 2=9 2=1"),
	ROW(STAT_CONFIG, "8=3 8 8"),
	ROW(EVENT_UPDATE, "8=1 8"),
	ROW(EVENT_UPDATE, "8=2 8 b8"),
	ROW(HEADER_FEATURE, ""),
	ROW(COMPRESSED2, "8=17 b16"),
};

static void put_number(u8 *at, size_t size, u64 value, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = value >> (8 * i);
}

/* No two bytes of a field are alike unless it has a given value. Returns the size. */
static size_t spell(const struct row *row, void *record, bool swapped)
{
	bool big_endian = host_is_bigendian() != swapped;
	size_t size = sizeof(struct perf_event_header);
	char *pos = (char *)row->fields;
	u8 *bytes = record;

	while (*(pos += strspn(pos, " "))) {
		char kind = *pos == 's' || *pos == 'b' ? *pos++ : 0;
		size_t len = strtoul(pos, &pos, 10);
		u64 value = 0x0807060504030201ULL * (size % 29 + 1);

		if (*pos == '=')
			value = strtoull(pos + 1, &pos, 0);

		if (!kind)
			put_number(bytes + size, len, value, big_endian);
		for (size_t i = 0; kind && i < len; i++)
			bytes[size + i] = kind == 's' && i == len - 1 ? 0 : 'A' + i;
		size += len;
	}

	put_number(bytes, 4, row->type, big_endian);
	put_number(bytes + 4, 2, row->misc, big_endian);
	put_number(bytes + 6, 2, size, big_endian);
	return size;
}

/* The least of a session that can read one record of the other byte order. */
struct reader {
	struct perf_session session;
	struct perf_data data;
	FILE *file;
	union perf_event recorded, event;
	size_t size;
};

static int reader__init(struct reader *reader, u64 sample_type)
{
	struct perf_event_attr attr = { .sample_type = sample_type, .sample_id_all = 1 };
	struct perf_session *session = &reader->session;
	struct evsel *evsel;

	memset(reader, 0, sizeof(*reader));
	reader->file = tmpfile();
	session->evlist = evlist__new();
	evsel = evsel__new(&attr);
	TEST_ASSERT_VAL("cannot set up", reader->file && session->evlist && evsel);

	evsel->needs_swap = true;
	evlist__add(session->evlist, evsel);
	evlist__set_session(session->evlist, session);
	session->header.needs_swap = true;
	session->header.env.other_byte_order = true;
	session->data = &reader->data;
	reader->data.file.fd = fileno(reader->file);
	return 0;
}

static void reader__exit(struct reader *reader)
{
	evlist__put(reader->session.evlist);
	fclose(reader->file);
}

static int reader__read(struct reader *reader, const struct row *row, struct perf_sample *sample)
{
	union perf_event *event;

	reader->size = spell(row, &reader->recorded, true);
	if (pwrite(reader->data.file.fd, &reader->recorded, reader->size, 0) < 0)
		return -1;

	return perf_session__peek_event(&reader->session, 0, &reader->event, sizeof(reader->event),
					&event, sample);
}

static bool reader__restores(struct reader *reader, struct perf_sample *sample)
{
	return !memcmp(evlist__as_recorded(reader->session.evlist, &reader->event, sample),
		       &reader->recorded, reader->size);
}

static int row_failed(const struct row *row, const char *how)
{
	pr_err("%s \"%s\" %s\n", perf_event__name(row->type), row->fields, how);
	return TEST_FAIL;
}

static int test_table(struct reader *reader, const struct row_table *table, bool *covered)
{
	union perf_event native;
	int ret = TEST_OK;

	for (const struct row *row = table->rows; row < table->rows + table->nr; row++) {
		covered[row->type] = true;
		spell(row, &native, false);

		if (reader__read(reader, row, NULL))
			ret = row_failed(row, "is refused");
		else if (memcmp(&reader->event, &native, reader->size))
			ret = row_failed(row, "is not swapped right");
		else if (!reader__restores(reader, NULL))
			ret = row_failed(row, "is not swapped back right");
	}
	return ret;
}

static int test_records(struct reader *reader)
{
	bool covered[PERF_RECORD_HEADER_MAX] = {};
	struct row_table *table;
	int ret = TEST_OK;

	list_for_each_entry(table, &row_tables, node)
		ret |= test_table(reader, table, covered);

	for (u32 type = 1; type < PERF_RECORD_HEADER_MAX; type++) {
		if ((type < PERF_RECORD_MAX || perf_event__is_known(type)) && !covered[type]) {
			pr_err("Record type %u has no row\n", type);
			ret = TEST_FAIL;
		}
	}

	for (const struct row *row = damaged; row < damaged + ARRAY_SIZE(damaged); row++) {
		if (!reader__read(reader, row, NULL))
			ret = row_failed(row, "is accepted");
	}
	return ret;
}

#define TASK		" 4=11 4=12 4=3 4=0 "
#define MIXED_SAMPLE	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW | \
			 PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_AUX)

/* The parts of a sample, and of a sample_id, that are not u64s. */
static int test_samples(struct reader *reader)
{
	struct row mixed = ROW(SAMPLE, "8" TASK "4=12 b12 8=1 8 8 8 8=0x7000600000005 8=8 b8");
	struct row task = ROW(SWITCH, TASK);
	struct perf_sample sample;

	TEST_ASSERT_VAL("sample refused", !reader__read(reader, &mixed, &sample));
	TEST_ASSERT_VAL("wrong task", sample.pid == 11 && sample.tid == 12 && sample.cpu == 3);
	TEST_ASSERT_VAL("wrong raw data", !memcmp(sample.raw_data, "ABCDEFGHIJKL", 12));
	TEST_ASSERT_VAL("wrong weights", sample.weight == 5 && sample.ins_lat == 6 &&
			sample.weight3 == 7);
	TEST_ASSERT_VAL("wrong AUX data", !memcmp(sample.aux_sample.data, "ABCDEFGH", 8));
	TEST_ASSERT_VAL("sample not swapped back", reader__restores(reader, &sample));

	TEST_ASSERT_VAL("switch refused", !reader__read(reader, &task, &sample));
	TEST_ASSERT_VAL("wrong task", sample.pid == 11 && sample.tid == 12 && sample.cpu == 3);
	TEST_ASSERT_VAL("switch not swapped back", reader__restores(reader, &sample));
	return TEST_OK;
}

#define FIELD(name, size) { #name, offsetof(struct perf_event_attr, name), size }
#define FLAGS_OFFSET	(offsetof(struct perf_event_attr, read_format) + sizeof(u64))

static const struct attr_field {
	const char *name;
	size_t offset, size;
} attr_fields[] = {
	FIELD(type, 4),
	FIELD(size, 4),
	FIELD(config, 8),
	FIELD(sample_period, 8),
	FIELD(sample_type, 8),
	FIELD(read_format, 8),
	{ "__flags", FLAGS_OFFSET, 8 },
	FIELD(wakeup_events, 4),
	FIELD(bp_type, 4),
	FIELD(config1, 8),
	FIELD(config2, 8),
	FIELD(branch_sample_type, 8),
	FIELD(sample_regs_user, 8),
	FIELD(sample_stack_user, 4),
	FIELD(clockid, 4),
	FIELD(sample_regs_intr, 8),
	FIELD(aux_watermark, 4),
	FIELD(sample_max_stack, 2),
	FIELD(__reserved_2, 2),
	FIELD(aux_sample_size, 4),
	{ "__aux_flags", offsetof(struct perf_event_attr, aux_action), 4 },
	FIELD(sig_data, 8),
	FIELD(config3, 8),
	FIELD(config4, 8),
};

/* Bit fields are laid out from the least significant bit on one side, the most on the other. */
static void put_flag(struct perf_event_attr *attr, int position, bool big_endian)
{
	((u8 *)attr)[FLAGS_OFFSET + position / 8] |= big_endian ? 0x80 >> position % 8 :
								  1 << position % 8;
}

static bool attr_swaps(struct perf_event_attr native, struct perf_event_attr other)
{
	struct perf_event_attr attr;

	native.size = sizeof(attr);
	put_number((u8 *)&other.size, sizeof(other.size), sizeof(attr), !host_is_bigendian());

	attr = other;
	perf_event__attr_swap(&attr);
	if (memcmp(&attr, &native, sizeof(attr)))
		return false;

	perf_event_attr__swap_back(&attr);
	return !memcmp(&attr, &other, sizeof(attr));
}

static int test_attr(void)
{
	const int precise_ip = 15;
	bool big_endian = host_is_bigendian();
	size_t covered = 0;
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(attr_fields); i++) {
		const struct attr_field *field = &attr_fields[i];
		struct perf_event_attr native = {}, other = {};

		covered += field->size;
		if (field->name[0] == '_')
			continue;

		put_number((u8 *)&native + field->offset, field->size, 0x0102, big_endian);
		put_number((u8 *)&other + field->offset, field->size, 0x0102, !big_endian);
		if (!attr_swaps(native, other)) {
			pr_err("perf_event_attr.%s is not swapped right\n", field->name);
			ret = TEST_FAIL;
		}
	}
	TEST_ASSERT_VAL("perf_event_attr has a field without a row",
			covered == sizeof(struct perf_event_attr));

	for (int flag = 0; flag < 64; flag++) {
		struct perf_event_attr native = {}, other = {};
		bool wide = flag == precise_ip || flag == precise_ip + 1;

		put_flag(&native, flag, big_endian);
		/* A wide field starts with its low bit on one side, its high bit on the other. */
		put_flag(&other, wide ? 2 * precise_ip + 1 - flag : flag, !big_endian);
		if (!attr_swaps(native, other)) {
			pr_err("Flag %d of perf_event_attr is not swapped right\n", flag);
			ret = TEST_FAIL;
		}
	}
	return ret;
}

static int with_reader(u64 sample_type, int (*test)(struct reader *reader))
{
	struct reader reader;
	int ret;

	if (reader__init(&reader, sample_type))
		return TEST_FAIL;

	ret = test(&reader);
	reader__exit(&reader);
	return ret;
}

static int test__byte_order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return test_attr() | with_reader(PERF_SAMPLE_TIME | PERF_SAMPLE_ID, test_records) |
	       with_reader(MIXED_SAMPLE, test_samples);
}

DEFINE_SUITE("Byte order of records and attrs", byte_order);
