// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file from the page cache. The task's page tables would not do, since
 * a program that throws no exception never touches its .eh_frame.
 */
#include <linux/cleanup.h>
#include <linux/irq_work.h>
#include <linux/pagemap.h>
#include <linux/percpu.h>
#include <linux/shmem_fs.h>

#include "eh_frame.h"

/*
 * If a file is truncated while a walk has one of its folios, the walk has the last reference,
 * and may be in no place to free it. So a reader first claims this place to leave it in.
 */
struct orphanage {
	struct irq_work work;
	struct folio *folio;
	atomic_t claimed;
};

static void free_orphan(struct irq_work *work)
{
	struct orphanage *home = container_of(work, struct orphanage, work);

	folio_put(xchg(&home->folio, NULL));
	atomic_set_release(&home->claimed, 0);
}

static DEFINE_PER_CPU(struct orphanage, orphanage) = { .work = IRQ_WORK_INIT(free_orphan) };

bool eh_frame_claim_orphanage(void)
{
	lockdep_assert_preemption_disabled();

	return !atomic_xchg(this_cpu_ptr(&orphanage.claimed), 1);
}

/* Returns false if the folio has been left, after which no other may be taken. */
bool eh_frame_put_or_leave(struct folio *folio)
{
	if (atomic_add_unless(&folio->_refcount, -1, 1))
		return true;

	this_cpu_write(orphanage.folio, folio);
	return false;
}

void eh_frame_release_orphanage(void)
{
	struct orphanage *home = this_cpu_ptr(&orphanage);

	if (home->folio)
		irq_work_queue(&home->work);
	else
		atomic_set_release(&home->claimed, 0);
}

static bool put_folio(struct eh_frame_pages *pages)
{
	struct folio *folio = pages->folio;

	pages->folio = NULL;
	pages->file.length = 0;
	if (folio && pages->source)
		folio_put(folio);

	return !folio || pages->source || eh_frame_put_or_leave(folio);
}

void eh_frame_pages_release(struct eh_frame_pages *pages)
{
	put_folio(pages);
	if (!pages->source && pages->mapping)
		eh_frame_release_orphanage();
}

/*
 * filemap_get_folio() would drop a reference that it has taken in vain, which may be the last.
 * It would also wait for a writer of the tree, whom this walk may have interrupted.
 */
static enum perf_stack_end find_folio(struct eh_frame_pages *pages, pgoff_t index)
{
	XA_STATE(place, &pages->mapping->i_pages, index);
	struct folio *folio = xas_load(&place);

	if (!folio || xa_is_value(folio))
		return PERF_STACK_NOT_READ;
	if (xa_is_internal(folio) || !folio_try_get(folio))
		return PERF_STACK_BUSY;

	pages->folio = folio;
	if (READ_ONCE(folio->mapping) != pages->mapping ||
	    index - folio->index >= folio_nr_pages(folio))
		return PERF_STACK_BUSY;

	return folio_test_uptodate(folio) ? 0 : PERF_STACK_NOT_READ;
}

static enum perf_stack_end read_folio(struct eh_frame_pages *pages, pgoff_t index)
{
	struct folio *folio = ERR_PTR(-EINVAL);

	cond_resched();
	if (shmem_mapping(pages->mapping)) {
		folio = shmem_read_folio(pages->mapping, index);
	} else if (pages->mapping->a_ops->read_folio) {
		filemap_invalidate_lock_shared(pages->mapping);
		folio = read_mapping_folio(pages->mapping, index, pages->source);
		filemap_invalidate_unlock_shared(pages->mapping);
	}

	pages->folio = IS_ERR(folio) ? NULL : folio;
	return pages->folio ? 0 : PERF_STACK_NOT_READ;
}

enum perf_stack_end eh_frame_move_window(struct eh_frame_file *file)
{
	struct eh_frame_pages *pages = container_of(file, struct eh_frame_pages, file);
	pgoff_t index = file->at >> PAGE_SHIFT;
	enum perf_stack_end error;
	struct page *page;

	file->steps -= EH_FRAME_PAGE_STEPS;
	if (!pages->mapping || !put_folio(pages))
		return PERF_STACK_BUSY;

	error = pages->source ? read_folio(pages, index) : find_folio(pages, index);
	if (error)
		return error;

	page = folio_file_page(pages->folio, index);
	if (PageHWPoison(page))
		return PERF_STACK_BAD_RULE;

	file->bytes = page_address(page);
	file->start = round_down(file->at, PAGE_SIZE);
	file->length = min_t(u64, PAGE_SIZE, file->size - file->start);
	return 0;
}

/* Has the mapping at @addr still the file that the walk has found there, at the same offset? */
static bool is_still_mapped(struct eh_frame_walk *walk, unsigned long addr, struct inode **inode)
{
	struct eh_frame_code now;

	return !eh_frame_find_code(walk->mm, addr, &now, inode) && now.id == walk->code->id &&
	       now.to_offset == walk->code->to_offset;
}

/* For the walk's present mapping. The caller holds RCU's read lock, and stays on its CPU. */
static bool open_pages(struct eh_frame_pages *pages, struct eh_frame_walk *walk, unsigned long addr,
		       struct inode **inode)
{
	struct eh_frame_file *file = &pages->file;

	if (walk->steps < 0 || !is_still_mapped(walk, addr, inode))
		return false;

	*pages = (struct eh_frame_pages){
		.file.steps	= walk->steps,
		.file.machine	= walk->abi->machine,
		.file.kept	= { walk->abi->kept[0], walk->abi->kept[1] },
	};

	if (!*inode) {
		file->bytes = walk->code->image;
		file->length = walk->code->size;
		file->size = walk->code->size;
		return true;
	}

	file->size = i_size_read(*inode);
	pages->mapping = &(*inode)->i_data;
	return eh_frame_claim_orphanage();
}

/* Only a file that has stayed mapped is sure to have been the same one throughout. */
static enum perf_stack_end close_pages(struct eh_frame_pages *pages, struct eh_frame_walk *walk,
				       unsigned long addr)
{
	struct inode *inode;

	eh_frame_pages_release(pages);
	walk->steps = pages->file.steps;
	if (!is_still_mapped(walk, addr, &inode))
		return PERF_STACK_BUSY;

	if (pages->file.error == PERF_STACK_NOT_READ && inode)
		eh_frame_fetch(walk, inode, addr, &pages->file);
	return pages->file.error;
}

enum perf_stack_end eh_frame_read_row(struct eh_frame_walk *walk, unsigned long addr,
				      struct eh_frame_row *row)
{
	u64 offset = addr + walk->code->to_offset;
	struct eh_frame_pages pages;
	struct inode *inode;

	guard(rcu)();
	guard(preempt)();
	if (!open_pages(&pages, walk, addr, &inode))
		return PERF_STACK_BUSY;

	eh_frame_find_row(&pages.file, offset, row);
	pages.file.index = pages.file.needs_index ? eh_frame_index_of(walk->code->id) : NULL;
	if (pages.file.index) {
		pages.file.needs_index = false;
		pages.file.error = 0;
		eh_frame_find_row(&pages.file, offset, row);
	}

	return close_pages(&pages, walk, addr);
}

/* For code that the task has not run since it was forked, or has yet to run. */
bool eh_frame_read_code(struct eh_frame_walk *walk, unsigned long addr, u8 *to, size_t size)
{
	struct eh_frame_pages pages;
	struct inode *inode;

	guard(rcu)();
	guard(preempt)();
	if (!open_pages(&pages, walk, addr, &inode))
		return false;

	eh_frame_copy(&pages.file, addr + walk->code->to_offset, to, size);
	return !close_pages(&pages, walk, addr);
}

/**
 * eh_frame_read_by_page_table - a &eh_frame_walk.read for current, where get_user() cannot work
 * @walk: the walk
 * @addr: an address in current, which need not be valid
 * @to: receives the bytes
 * @size: how many
 *
 * Return: whether all of them were in memory.
 */
bool eh_frame_read_by_page_table(struct eh_frame_walk *walk, unsigned long addr, void *to,
				 size_t size)
{
	struct page *page;

	guard(preempt)();
	if (!eh_frame_claim_orphanage())
		return false;

	while (size && get_user_page_fast_only(addr & PAGE_MASK, 0, &page)) {
		size_t part = min(size, PAGE_SIZE - offset_in_page(addr));

		memcpy(to, page_address(page) + offset_in_page(addr), part);
		addr += part;
		to += part;
		size -= part;
		if (!eh_frame_put_or_leave(page_folio(page)))
			break;
	}

	eh_frame_release_orphanage();
	return !size;
}
