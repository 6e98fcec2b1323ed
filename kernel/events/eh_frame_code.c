// SPDX-License-Identifier: GPL-2.0
/*
 * Which file an address of a process is in, without a lock.
 *
 * A trylock would fail for every sample in mmap() or fork(), and could not be released in
 * an NMI. Instead a mapping is copied under RCU, and believed if it is found again unchanged.
 * The maple tree unlinks a node before it marks it dead, so a lookup that has interrupted
 * a writer does not spin.
 *
 * A split or a merge moves a mapping's start and its offset together, and so changes no
 * address's place in the file. A walk that falls between those two stores gets another
 * address's rule for one step. The cache is keyed by offset, and stays right.
 */
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/random.h>

#include "eh_frame.h"

struct vma_copy {
	struct vm_area_struct *vma;
	unsigned long start, end, pgoff;
	struct file *file;
	struct inode *inode;
	bool anonymous;
};

/* Ids choose slots of the cache, whose timing must say nothing of the addresses in them. */
static u64 secret __ro_after_init;

static int __init choose_secret(void)
{
	secret = get_random_u64();
	return 0;
}
late_initcall(choose_secret);

static u64 mix(u64 id, u64 word)
{
	id = (id ^ word) * GOLDEN_RATIO_64;
	return id ^ id >> 32;
}

/* Another file at the same inode, or other contents in the same file, get another id. */
u64 eh_frame_id(const struct inode *inode)
{
	u64 id = mix(secret, (unsigned long)inode ^ (u64)inode->i_generation << 32);

	id = mix(mix(id, inode->i_ino), i_size_read(inode));
	return mix(mix(id, inode_get_ctime_sec(inode)), inode_get_ctime_nsec(inode)) | 1;
}

static __always_inline bool copy_vma(struct mm_struct *mm, unsigned long addr,
				     struct vma_copy *copy)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);

	/* The caller looks again if anybody may have changed it. */
	if (!vma || !(data_race(vma->vm_flags) & VM_EXEC))
		return false;

	copy->vma = vma;
	copy->start = READ_ONCE(vma->vm_start);
	copy->end = READ_ONCE(vma->vm_end);
	copy->pgoff = READ_ONCE(vma->vm_pgoff);
	copy->anonymous = !READ_ONCE(vma->vm_ops);
	/* Files stay files for a grace period. */
	copy->file = READ_ONCE(vma->vm_file);
	copy->inode = copy->file ? READ_ONCE(copy->file->f_inode) : NULL;
	return true;
}

static bool is_unchanged(struct mm_struct *mm, unsigned long addr, const struct vma_copy *copy)
{
	struct vma_copy now;

	/* All that was read since the copy was made is read before this one. */
	smp_rmb();
	return copy_vma(mm, addr, &now) && now.vma == copy->vma && now.start == copy->start &&
	       now.end == copy->end && now.pgoff == copy->pgoff && now.file == copy->file &&
	       now.inode == copy->inode;
}

/*
 * Fills in @code for the whole executable mapping at @addr. Sets @inode if it has rules in the page
 * cache. That is not pinned: it can be read for as long as the caller holds RCU's read lock.
 */
enum perf_stack_end eh_frame_find_code(struct mm_struct *mm, unsigned long addr,
				       struct eh_frame_code *code, struct inode **inode)
{
	unsigned int writes = raw_read_seqcount(&mm->mm_lock_seq);
	struct vma_copy copy;
	size_t size;

	lockdep_assert_in_rcu_read_lock();

	if (!copy_vma(mm, addr, &copy))
		return PERF_STACK_NO_CODE;

	/* Mostly nobody has had the lock for writing, and one look is enough. */
	if (((writes & 1 || read_seqcount_retry(&mm->mm_lock_seq, writes)) &&
	     !is_unchanged(mm, addr, &copy)) || addr < copy.start || addr >= copy.end)
		return PERF_STACK_BUSY;

	*inode = NULL;
	*code = (struct eh_frame_code){ .start = copy.start, .size = copy.end - copy.start };
	if (!copy.inode) {
		const void *image = perf_eh_frame_vdso(mm, copy.start, &size);

		/* A process remembers where its vdso was, after other code has taken its place. */
		if (image && !copy.anonymous && code->size <= size) {
			code->image = image;
			code->to_offset = -code->start;
			code->id = mix(secret, (unsigned long)image) | 1;
		}
		return 0;
	}

	if (!S_ISREG(copy.inode->i_mode) || IS_DAX(copy.inode))
		return 0;

	*inode = copy.inode;
	code->to_offset = ((u64)copy.pgoff << PAGE_SHIFT) - copy.start;
	code->id = eh_frame_id(copy.inode);
	return 0;
}

/**
 * perf_eh_frame_vdso - the kernel's own copy of a vdso
 * @mm: a process
 * @start: where it has an executable mapping without a file
 * @size: receives the size of the copy
 *
 * Return: NULL if that is not its vdso.
 */
const void * __weak perf_eh_frame_vdso(struct mm_struct *mm, unsigned long start, size_t *size)
{
	return NULL;
}
