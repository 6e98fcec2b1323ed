/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk may run in an NMI, and in the middle of any part of the kernel. So it takes
 * no lock, allocates nothing and frees nothing.
 */
#ifndef _KERNEL_EVENTS_EH_FRAME_H
#define _KERNEL_EVENTS_EH_FRAME_H

#include <linux/perf_eh_frame.h>
#include <linux/perf_eh_frame_walk.h>
#include <linux/rcupdate.h>

#include "eh_frame_rule.h"

struct folio;
struct inode;

/* A step is about one instruction of .eh_frame. Looking up a page counts as so many. */
#define EH_FRAME_PAGE_STEPS	8
#define EH_FRAME_SAMPLE_STEPS	16384

/* eh_frame_code.c */
u64 eh_frame_id(const struct inode *inode);
enum perf_stack_end eh_frame_find_code(struct mm_struct *mm, unsigned long addr,
				       struct eh_frame_code *code, struct inode **inode);

/* eh_frame_pages.c */
struct eh_frame_pages {
	struct eh_frame_file file;
	struct address_space *mapping;
	struct folio *folio;
	/* If it is set, the reader may sleep, and reads what is missing from this. */
	struct file *source;
};

bool eh_frame_claim_orphanage(void);
bool eh_frame_put_or_leave(struct folio *folio);
void eh_frame_release_orphanage(void);
void eh_frame_pages_release(struct eh_frame_pages *pages);
enum perf_stack_end eh_frame_read_row(struct eh_frame_walk *walk, unsigned long addr,
				      struct eh_frame_row *row);
bool eh_frame_read_code(struct eh_frame_walk *walk, unsigned long addr, u8 *to, size_t size);

/* eh_frame_numa.c */
bool eh_frame_read_hidden(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size);

/* eh_frame_fetch.c */
void eh_frame_fetch(struct eh_frame_walk *walk, const struct inode *inode, unsigned long addr,
		    const struct eh_frame_file *file);
bool eh_frame_fetch_wait(u64 id, unsigned long deadline);

/* eh_frame_index.c */
const struct eh_frame_index *eh_frame_index_of(u64 id);
void eh_frame_index_build(struct file *source, u16 machine);
void eh_frame_index_allow(bool allow);

/* eh_frame_walk.c. The struct is too large to clear for each sample. */
static inline void eh_frame_walk_init(struct eh_frame_walk *walk, struct task_struct *task,
				      struct mm_struct *mm, struct pt_regs *regs)
{
	walk->task = task;
	walk->mm = mm;
	walk->regs = regs;
	walk->read = NULL;
	walk->signal_regs = 0;
	walk->guessed = NULL;
	walk->descents = 0;
	walk->awaits = 0;
	walk->steps = EH_FRAME_SAMPLE_STEPS;
	walk->nr_code = 0;
}

enum perf_stack_end eh_frame_walk(struct eh_frame_walk *walk);

/* eh_frame.c. Without a cache, no event wants walks any more. */
extern struct eh_frame_cache __rcu *eh_frame_cache;

#endif /* _KERNEL_EVENTS_EH_FRAME_H */
