// SPDX-License-Identifier: GPL-2.0
/*
 * Sorted tables for the programs that have .eh_frame but no .eh_frame_hdr, as static ones do.
 */
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "eh_frame.h"

#define NR_TABLES	64
/* In one table, and in all. The oldest tables make room. */
#define MAX_PAIRS	(SZ_2M / sizeof(struct eh_frame_pair))
#define MAX_ALL_PAIRS	(4 * MAX_PAIRS)

struct table {
	struct llist_node replaced;
	u64 id;
	struct eh_frame_index index;
};

static DEFINE_MUTEX(tables_lock);
static struct table __rcu *tables[NR_TABLES];
static unsigned int next_table, all_pairs;
static bool tables_allowed;
static LLIST_HEAD(replaced_tables);

const struct eh_frame_index *eh_frame_index_of(u64 id)
{
	for (int i = 0; i < NR_TABLES; i++) {
		const struct table *table = rcu_dereference(tables[i]);

		if (table && table->id == id)
			return &table->index;
	}

	return NULL;
}

static void replace_table(unsigned int i, struct table *table)
{
	struct table *old = rcu_replace_pointer(tables[i], table, lockdep_is_held(&tables_lock));

	if (table)
		all_pairs += table->index.nr;
	if (old) {
		all_pairs -= old->index.nr;
		llist_add(&old->replaced, &replaced_tables);
	}
}

/* kvfree_rcu() would let hundreds of them wait, beyond any limit. */
static void free_replaced(void)
{
	struct llist_node *first = llist_del_all(&replaced_tables);
	struct table *table, *next;

	lockdep_assert_held(&tables_lock);

	if (first)
		synchronize_rcu();
	llist_for_each_entry_safe(table, next, first, replaced)
		kvfree(table);
}

void eh_frame_index_allow(bool allow)
{
	guard(mutex)(&tables_lock);
	tables_allowed = allow;
	for (int i = 0; !allow && i < NR_TABLES; i++)
		replace_table(i, NULL);
	free_replaced();
}

static void add_table(struct table *table)
{
	guard(mutex)(&tables_lock);
	if (!tables_allowed) {
		kvfree(table);
		return;
	}

	for (unsigned int i = next_table; all_pairs + table->index.nr > MAX_ALL_PAIRS; i++)
		replace_table(i % NR_TABLES, NULL);

	replace_table(next_table, table);
	next_table = (next_table + 1) % NR_TABLES;
	free_replaced();
}

static int by_code(const void *a, const void *b)
{
	const struct eh_frame_pair *left = a, *right = b;

	return (left->code > right->code) - (left->code < right->code);
}

static enum perf_stack_end list_pairs(struct file *source, u16 machine,
				      struct eh_frame_index *index, u32 room)
{
	struct eh_frame_pages pages = {
		.file.size	= i_size_read(file_inode(source)),
		.file.steps	= 4 * MAX_PAIRS,
		.file.machine	= machine,
		.mapping	= source->f_mapping,
		.source		= source,
	};

	eh_frame_list_pairs(&pages.file, index, room);
	eh_frame_pages_release(&pages);
	return pages.file.error;
}

/* A file that is damaged or too large keeps as much of a table as it has got. */
void eh_frame_index_build(struct file *source, u16 machine)
{
	u64 id = eh_frame_id(file_inode(source));
	struct eh_frame_index counted;
	struct table *table;
	u32 room;

	if (list_pairs(source, machine, &counted, 0) == PERF_STACK_NOT_READ)
		return;

	room = min_t(u32, counted.nr, MAX_PAIRS);
	table = kvzalloc(struct_size(table, index.pairs, room), GFP_KERNEL | __GFP_NOWARN);
	if (!table)
		return;

	table->id = id;
	if (list_pairs(source, machine, &table->index, room) == PERF_STACK_NOT_READ) {
		kvfree(table);
		return;
	}

	table->index.nr = min(table->index.nr, room);
	sort(table->index.pairs, table->index.nr, sizeof(*table->index.pairs), by_code, NULL);
	add_table(table);
}
