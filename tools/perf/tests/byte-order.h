/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_BYTE_ORDER_H
#define __PERF_TESTS_BYTE_ORDER_H

#include <linux/kernel.h>
#include <linux/list.h>
#include <perf/event.h>

/*
 * A record is spelt as its fields: 1, 2, 4 or 8 for a number of that many bytes,
 * with =N if its value matters; sN for a string and bN for other bytes.
 */
struct row {
	u32 type;
	const char *fields;
	u16 misc;
};

/* The trailer of a record from the kernel. */
#define ID		" 8 8"
#define ROW(name, ...)	{ .type = PERF_RECORD_##name, .fields = __VA_ARGS__ }
#define ENVELOPE(type)	"8=0x10000 8=0 4=" #type " 2 "

struct row_table {
	const struct row *rows;
	size_t nr;
	struct list_head node;
};

extern struct list_head row_tables;

/* Has the test go through this array too. It is used once in a file. */
#define CHECK_ROWS(array)								\
	static void __attribute__((__constructor__)) add_rows(void)			\
	{										\
		static struct row_table table = { .rows = array, .nr = ARRAY_SIZE(array) }; \
											\
		list_add_tail(&table.node, &row_tables);				\
	}

#endif /* __PERF_TESTS_BYTE_ORDER_H */
